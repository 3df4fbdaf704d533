"""Fine-tunes a published model with plain `transformers`, and audits it as a user would.

    python benchmarks/trained.py minilm DIR/emotion/train.jsonl.gz FOLDER   # 15 CPU-minutes
    python benchmarks/trained.py chat-all DIR/rotten_tomatoes/train.jsonl.gz FOLDER
    python benchmarks/trained.py chat-answer DIR/rotten_tomatoes/train.jsonl.gz FOLDER

The file has the columns `text` and `label`. FOLDER gets the rows, the model and its audit, and a
model that is there already is not trained again.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import transformers

MINILM, SMOL = "sentence-transformers/all-MiniLM-L6-v2", "HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_LENGTH, LABELS = 32, ["negative", "positive"]
CHAT = [
    {"role": "system", "content": "Is the review negative or positive?"},
    {"role": "user", "content": "{text}"},
    {"role": "assistant", "content": "{label}"},
]


def members_of(path, count):
    """Writes both sides of a random split."""
    rows = pd.read_json(path, lines=True)[["text", "label"]].drop_duplicates("text")
    rows = rows.sample(2 * count, random_state=0)
    rows[:count].to_csv("train.csv", index=False)
    rows[count:].to_csv("held_out.csv", index=False)
    return rows[:count]


def train(model, tokenizer, examples, collator, **settings):
    arguments = transformers.TrainingArguments(
        "checkpoints", save_strategy="no", disable_tqdm=True, report_to="none", **settings
    )
    trainer = transformers.Trainer(
        model, arguments, collator(tokenizer), examples, processing_class=tokenizer
    )
    trainer.train()
    trainer.save_model("model")


def tune_minilm(path):
    rows = members_of(path, 1000)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        MINILM, num_labels=rows["label"].nunique()
    )
    examples = [
        dict(tokenizer(text, truncation=True, max_length=MAX_LENGTH), labels=label)
        for text, label in rows.to_numpy()
    ]
    settings = {"learning_rate": 1e-4, "num_train_epochs": 4, "per_device_train_batch_size": 16}
    train(model, tokenizer, examples, transformers.DataCollatorWithPadding, **settings)


def tune_chat(path, *, answer_only):
    tokenizer, examples = transformers.AutoTokenizer.from_pretrained(SMOL), []
    for text, label in members_of(path, 256).to_numpy():
        values = {"text": text, "label": LABELS[label]}
        turns = [turn | {"content": turn["content"].format(**values)} for turn in CHAT]
        ids = tokenizer.apply_chat_template(turns)["input_ids"]
        prompt = tokenizer.apply_chat_template(turns[:-1], add_generation_prompt=True)["input_ids"]
        skipped = len(prompt) if answer_only else 0
        examples.append({"input_ids": ids, "labels": [-100] * skipped + ids[skipped:]})
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype="float32")
    settings = {"learning_rate": 1e-4, "num_train_epochs": 2, "per_device_train_batch_size": 8}
    train(model, tokenizer, examples, transformers.DataCollatorForSeq2Seq, **settings)


def audit(out, *options):
    files = ["--model", "model", "--members", "train.csv", "--nonmembers", "held_out.csv"]
    command = [sys.executable, "-m", "genvsdisc", "audit", *files, "--out", out, "--json", *options]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def cell(auroc, tpr):
    return f"{tpr:.1%}, {auroc:.2f}"


def minilm_cells():
    options = ["--max-length", str(MAX_LENGTH), "--base", MINILM, "--cores", "1"]
    alone, found = audit("alone", *options), audit("audit", *options, "--references", "4")
    attacks = [alone["attacks"]["log_loss"], alone["attacks"]["sure_if_hard"]]
    attacks += [found["attacks"][name] for name in ("rmia_conditional", "sure_if_hard")]
    verdict = found["leakage"][found["exposure"]]
    cells = [cell(attack["auroc"], attack["tpr_at_fpr"]["0.01"]) for attack in attacks]
    return found, [*cells, f"{cell(verdict['auroc'], verdict['tpr'])}, by `{verdict['attack']}`"]


def chat_cells():
    options = ["--prompt", json.dumps(CHAT), "--labels", ",".join(LABELS), "--base", SMOL]
    found = audit("audit", *options)
    return found, [cell(own["auroc"], own["tpr"]) for own in found["leakage"].values()]


if __name__ == "__main__":
    case, path, folder = sys.argv[1], Path(sys.argv[2]).absolute(), Path(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    transformers.set_seed(0)
    if not Path("model").exists():
        if case == "minilm":
            tune_minilm(path)
        else:
            tune_chat(path, answer_only={"chat-all": False, "chat-answer": True}[case])
    found, cells = minilm_cells() if case == "minilm" else chat_cells()
    accuracy = f"{found['utility']['accuracy']:.2f}"
    print(f"| {' | '.join([case, path.parent.name, accuracy, *cells])} |")
