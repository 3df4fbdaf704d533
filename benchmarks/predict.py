"""`genvsdisc predict` against stock `transformers`, on an export of `pretrained` or of `frozen`.

    python benchmarks/predict.py MODEL texts.csv

Each runs in a process of its own, on one thread. The stock script sorts the texts by length and
pads batches of 32, as a careful user would.
"""

import os
import resource
import subprocess
import sys

STOCK = """
import sys, pathlib, pandas as pd, torch
from transformers import AutoModel, AutoModelForSequenceClassification, PreTrainedTokenizerFast
folder, kind = pathlib.Path(sys.argv[1]), AutoModelForSequenceClassification
if (folder / "encoder").exists():
    folder, kind = folder / "encoder", AutoModel
file = str(folder / "tokenizer.json")
tokenizer = PreTrainedTokenizerFast(tokenizer_file=file, pad_token="[PAD]")
model, texts = kind.from_pretrained(folder), sorted(pd.read_csv(sys.argv[2])["text"], key=len)
cut = {"padding": True, "truncation": True, "max_length": 128, "return_tensors": "pt"}
with torch.no_grad():
    for first in range(0, len(texts), 32):
        model(**tokenizer(texts[first : first + 32], **cut))
"""


def cpu_seconds(*arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    ours = cpu_seconds("-m", "genvsdisc", "predict", *sys.argv[1:])
    stock = cpu_seconds("-c", STOCK, *sys.argv[1:])
    print(f"predict {ours:.1f} s, stock {stock:.1f} s, ratio {ours / stock:.2f}")
