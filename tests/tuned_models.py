"""Tiny classifiers of several architectures, trained and scored by stock `transformers` alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from genvsdisc.audit.references import reference_nodes
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.pipeline.running.worker import build

MEMBERS, CLASSES = 150, 3
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", " "]
WORDS = [f"{a}{b}{c}" for a in "stvwz" for b in "aeiou" for c in "bgpx"]
SIZE = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
WIDE = SIZE | {"intermediate_size": 48}
DECODER = WIDE | {"num_key_value_heads": 1, "head_dim": 12}
CONFIGS = {
    "bert": WIDE,
    "distilbert": SIZE | {"hidden_dim": 48},
    "roberta": WIDE | {"max_position_embeddings": 34},
    "deberta-v2": WIDE | {"pooler_hidden_size": 24},
    "xlnet": {"d_model": 24, "n_layer": 1, "n_head": 2, "d_inner": 48},
    "gpt2": SIZE,
    "llama": DECODER,
    "qwen2": DECODER,
    "bart": {"d_model": 24}
    | {f"{side}_layers": 1 for side in ("encoder", "decoder")}
    | {f"{side}_attention_heads": 2 for side in ("encoder", "decoder")}
    | {f"{side}_ffn_dim": 48 for side in ("encoder", "decoder")},
}


def rows(words=6, classes=CLASSES):
    """Two texts in three open with their class's word. The rest can only be learned by heart."""
    rng = np.random.default_rng(1)
    label = rng.integers(classes, size=2 * MEMBERS)
    hint = np.where(rng.random(len(label)) < 2 / 3, label, rng.integers(classes, size=len(label)))
    texts = [" ".join([WORDS[k], *rng.choice(WORDS[classes:], words)]) for k in hint]
    return pd.DataFrame({"text": texts, "label": label})


def tokenizer(frame="<s> $A </s>", **options):
    """Each word and each space is a token."""
    vocabulary = {word: index for index, word in enumerate([*SPECIAL, *WORDS])}
    made = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    made.pre_tokenizer = pre_tokenizers.Split(" ", "isolated")
    made.post_processor = processors.TemplateProcessing(
        frame, f"{frame} $B:1 </s>:1", [("<s>", 0), ("</s>", 2)]
    )
    names = {"eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=made, **names | options)


def untrained(kind, classes=CLASSES, **options):
    shared = {"vocab_size": len(SPECIAL + WORDS), "bos_token_id": 0, "eos_token_id": 2}
    shared |= {"pad_token_id": 1}
    if kind == "gemma3":
        vision = WIDE | {"image_size": 8, "patch_size": 4}
        stated = {
            "text_config": DECODER | shared,
            "vision_config": vision,
            "mm_tokens_per_image": 4,
        }
    else:
        stated = CONFIGS[kind] | shared
    config = transformers.AutoConfig.for_model(kind, num_labels=classes, **stated | options)
    torch.manual_seed(0)
    return transformers.AutoModelForSequenceClassification.from_config(config).eval()


def train(model, inputs, label, loss=torch.nn.functional.cross_entropy):
    """On the first MEMBERS rows. Gives the logits of all rows."""
    optimiser = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], 0.01)
    batch = {name: values[:MEMBERS] for name, values in inputs.items()}
    for _ in range(40):
        optimiser.zero_grad()
        loss(model(**batch).logits, torch.tensor(list(label[:MEMBERS]))).backward()
        optimiser.step()
    with torch.no_grad():
        return model(**inputs).logits.double()


def figures(logits, label, members=MEMBERS):
    """The accuracy on the non-members, and the loss attack's AUROC."""
    label, member = torch.tensor(list(label)), np.arange(len(label)) < members
    loss = torch.nn.functional.cross_entropy(logits, label, reduction="none")
    return float((logits.argmax(1) == label)[members:].double().mean()), roc_auc_score(
        member, -loss
    )


@dataclass
class Saved:
    folder: Path
    expected: tuple[float, float]

    @classmethod
    def of(cls, folder, frame, logits, *parts):
        for part in parts:
            part.save_pretrained(folder / "model")
        frame[:MEMBERS].to_csv(folder / "in.csv", index=False)
        frame[MEMBERS:].to_csv(folder / "out.csv", index=False)
        return cls(folder, figures(logits, frame["label"]))

    @property
    def arguments(self):
        names = {"--model": "model", "--members": "in.csv", "--nonmembers": "out.csv", "--out": "o"}
        words = [word for flag, name in names.items() for word in (flag, str(self.folder / name))]
        return ["audit", *words, "--json"]


def tuned(folder, kind, frame=None, words=None, model=None, **encoding):
    """Trains on padded batches, as people do, and saves the model with its two files."""
    frame, words = rows() if frame is None else frame, words or tokenizer()
    model = model or untrained(kind)
    texts = [list(frame[name]) for name in frame if name != "label"]
    inputs = words(*texts, return_tensors="pt", **{"padding": True} | encoding)
    return Saved.of(folder, frame, train(model, inputs, frame["label"]), model, words)


def run_here(out, target, chosen, profile, cores):
    """In place of `Out.run`: the reference models' jobs, in this process."""
    job = JobFile(orders=(), execution=chosen.execution)
    for node in reference_nodes(chosen.audit.planned):
        for each in (node.upstream["weights"], node):
            build(Order.of(each), job)
