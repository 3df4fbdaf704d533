"""Texts as a frozen encoder sees them: the mean of its last states, scaled to a length of 1."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from tokenizers import Tokenizer
from transformers import AutoModel

from genvsdisc.classifiers.tuned import positions
from genvsdisc.data.roles import member_ids
from genvsdisc.data.rows import Floats
from genvsdisc.models.kernels.products import route_products
from genvsdisc.models.pretrained import from_folder, require_body
from genvsdisc.models.published import quietly
from genvsdisc.store.files import replacing
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.training import EmbedSpec
from genvsdisc.training import device as devices

BATCH_TOKENS = 1024
CHUNK = 8192  # texts between two checkpoints


class Embedder:
    def __init__(self, folder: Path, tokenizer: Path, max_length: int, device: str = "auto"):
        with quietly(), torch.random.fork_rng([]):
            model, absent = from_folder(AutoModel, folder)
        require_body(model, absent, folder)
        route_products(model)
        self.model = model.to(devices.choose(device)).eval()
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.enable_truncation(min(max_length, positions(model)))

    @torch.no_grad()
    @devices.fast_arithmetic()
    def embed(self, texts: Sequence[str]) -> Floats:
        """(N, D). Texts of like length share a batch."""
        tokens = [text.ids or [0] for text in self.tokenizer.encode_batch(list(texts))]
        left = sorted(range(len(texts)), key=lambda row: -len(tokens[row]))
        found = np.zeros((len(texts), self.model.config.hidden_size), np.float32)
        while left:
            longest = len(tokens[left[0]])
            size = max(1, BATCH_TOKENS // longest)
            batch, left = left[:size], left[size:]
            padded = [tokens[row] + [0] * (longest - len(tokens[row])) for row in batch]
            lengths = torch.tensor([len(tokens[row]) for row in batch])
            mask = (torch.arange(longest) < lengths[:, None]).to(self.model.device)
            ids = torch.tensor(padded, device=self.model.device)
            states = self.model(input_ids=ids, attention_mask=mask.long())[0]
            sums = (states * mask[..., None]).sum(1)
            found[batch] = torch.nn.functional.normalize(sums).cpu().numpy()
        return found


def run(spec: EmbedSpec, task: Task) -> dict[str, Any]:
    rows = pd.read_parquet(task.upstream["data"] / "rows.parquet")
    if spec.n_train != "full":
        members = member_ids(rows["role"].to_numpy(str), spec.n_train, spec.seed)
        rows = rows[rows["id"].isin(members) | rows["role"].isin(["nonmember", "validation"])]
    tokenizer = task.upstream["tokens"] / "tokenizer.json"
    embedder = Embedder(task.upstream["weights"], tokenizer, spec.max_length, task.execution.device)
    devices.reuse_memory(embedder.model.device)
    saved = []
    for first in range(0, len(rows), CHUNK):
        saved.append(task.scratch / f"from{first}.npy")
        if not saved[-1].exists():
            vectors = embedder.embed(list(rows["text"].iloc[first : first + CHUNK]))
            with replacing(saved[-1]) as path, path.open("wb") as file:
                np.save(file, vectors)
        task.report(min(1, (first + CHUNK) / len(rows)))
    np.save(task.output / "ids.npy", rows["id"].to_numpy())
    np.save(task.output / "embeddings.npy", np.concatenate([np.load(path) for path in saved]))
    return devices.describe(embedder.model.device) | {"rows": len(rows)}
