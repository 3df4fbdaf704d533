"""Small models, settings and projects for the tests."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from genvsdisc import config
from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.papers.registry import GROUPS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.pipeline.running import worker
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import walk
from genvsdisc.store.specs.results import Cell
from genvsdisc.store.specs.training import Architecture

ROOT = Path(__file__).parents[1]
HIGHLIGHT_FILES = [file for artefact in GROUPS["highlights"] for file in artefact.files]
VOCABULARY = Vocabulary(tokenizer_size=20, classes=3, max_length=32)
# A training that lasts long enough to be interrupted.
LONG_TRAINING = {"ar": {"epochs": 20, "patience": None}}
LONG_MODEL = {
    "paradigms": "ar",
    "sizes": "small",
    "n_train": "full",
    "training": json.dumps(LONG_TRAINING),
}


def settings(**overrides):
    return config.resolve([config.read_file(ROOT / "config.yaml"), {"scale": "smoke"} | overrides])


def upgrade_step(name):
    """The settings that CHANGELOG.md gives under this file name."""
    text = (ROOT / "CHANGELOG.md").read_text().partition(f"save this as `{name}`")[2]
    return yaml.safe_load(text.split("```yaml")[1].split("```")[0])


def first_release():
    return upgrade_step("first.yaml")


def cell(**changes):
    usual = {"dataset": "sst5", "paradigm": "ar", "size": "small", "n_train": 32, "seed": 0}
    return Cell(**usual | changes)


def build(node, chosen):
    """Builds a node and all before it in this process, as the workers would."""
    store = Store(chosen.results)
    job = JobFile(orders=(), execution=chosen.execution)
    for needed in walk([node], lambda n: store.has(n.folder)):
        worker.build(Order.of(needed), job)
    return chosen.results / node.folder


def tiny_model(name, vocabulary=VOCABULARY, layers=2, width=16, **recipe):
    import torch

    from genvsdisc.models import paradigms

    torch.manual_seed(0)
    chosen = settings(training={name: {"dropout": 0} | recipe}).training[name]
    shape = Architecture(layers=layers, width=width, heads=2)
    return paradigms.build(name, shape, chosen, vocabulary)


def random_model(name, vocabulary=VOCABULARY, **recipe):
    """No weight is zero or small, so that a wrong index or a missing bias shows."""
    import torch

    model = tiny_model(name, vocabulary, **recipe).eval()
    with torch.no_grad():
        for key, parameter in model.named_parameters():
            wide = key.startswith(("encoder.time", "encoder.modulation"))  # 128 inputs or more
            parameter.add_((0.05 if wide else 0.2) * torch.randn_like(parameter))
    return model


def saved_models(folder):
    """A tiny random BERT and GPT-2, each in a folder as the hub would give it."""
    import torch
    from transformers import BertConfig, BertForPreTraining, GPT2Config, GPT2LMHeadModel

    from genvsdisc.data.tokens import fit_bpe

    tokenizer = fit_bpe(["ba be bi"], 256)
    tokenizer.add_special_tokens(["[CLS]", "[SEP]", "[MASK]", "<|endoftext|>"])
    shape = {"vocab_size": 260, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    models = {
        "bert": BertForPreTraining(BertConfig(intermediate_size=32, **shape)),
        "gpt2": GPT2LMHeadModel(GPT2Config(bos_token_id=259, eos_token_id=259, **shape)),
    }
    for name, model in models.items():
        for parameter in model.parameters():
            torch.nn.init.normal_(parameter)
        model.save_pretrained(folder / name)
        tokenizer.save(str(folder / name / "tokenizer.json"))
    return models


def random_rows(lengths=(5, 0, 17, 1, 9, 29, 8), seed=0):
    rng = np.random.default_rng(seed)
    return [
        Row(index, rng.integers(VOCABULARY.tokenizer_size, size=length), int(rng.integers(3)))
        for index, length in enumerate(lengths)
    ]


def easy_rows(count, seed):
    """Half of the words give the class away."""
    rng = np.random.default_rng(seed)
    rows = []
    for index in range(count):
        label, length = int(rng.integers(3)), rng.integers(6, 12)
        tokens = np.where(rng.random(length) < 0.5, label, rng.integers(3, 20, size=length))
        rows.append(Row(index, tokens, label))
    return rows


def unknown_revision():
    """The error that the hub's library raises for one."""
    from unittest.mock import MagicMock

    from huggingface_hub.errors import RevisionNotFoundError

    return RevisionNotFoundError("404", response=MagicMock())


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


@dataclass
class Project:
    """A copy of the workflow, run by the real Snakemake at smoke scale, with no network."""

    root: Path
    python: Path | str = sys.executable

    @classmethod
    def create(cls, root, python=sys.executable):
        shutil.copytree(ROOT / "workflow", root / "workflow")
        for entry in ROOT.iterdir():
            if entry.is_symlink() or entry.name in ("Snakefile", "config.yaml"):
                shutil.copy(entry, root, follow_symlinks=False)
        return cls(root, python)

    def own_copy_of_the_package(self):
        """Gives its folder. From now on this project runs that copy, which a test may edit."""
        (self.root / "results/snapshot").mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "results/snapshot/claims.csv", self.root / "results/snapshot")
        return Path(shutil.copytree(ROOT / "src/genvsdisc", self.root / "src/genvsdisc"))

    @property
    def environment(self):
        path = [str(self.root / "src"), *filter(None, [os.environ.get("PYTHONPATH")])]
        return os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONPATH": os.pathsep.join(path)}

    def start(self, *arguments, **values):
        pairs = [f"{key}={value}" for key, value in ({"scale": "smoke"} | values).items()]
        return subprocess.Popen(
            [self.python, "-m", "snakemake", *arguments, "--config", *pairs],
            cwd=self.root,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, ok=True, **values):
        process = self.start(*arguments, **values)
        output, _ = process.communicate(timeout=500)
        assert (process.returncode == 0) == ok, output
        assert "Traceback" not in output, output
        return output

    def stored(self, stage="*", store="results"):
        """Manifests by folder. A folder that was built again has another time in its manifest."""
        paths = (self.root / store).glob(f"{stage}/*/manifest.json")
        return {f"{p.parts[-3]}/{p.parts[-2]}": json.loads(p.read_text()) for p in paths}

    def jobs(self, stage="*"):
        """The log of every job that ever started here."""
        return set(self.root.glob(f"logs/*/{stage}/*.log"))

    def rules_run(self, since=frozenset()):
        """The rules that have run a job, other than the jobs in `since`."""
        return {log.parent.name for log in self.jobs() - since}

    def read(self, name):
        return (self.root / name).read_bytes()


def assert_as_if_uninterrupted(project, tmp_path):
    """Of LONG_MODEL, built for Table 1. Gives the details in its manifest."""
    import pandas as pd

    chosen = settings(results=tmp_path / "uninterrupted", training=LONG_TRAINING)
    node = Graph(chosen).logits(cell(n_train="full"))
    expected = pd.read_parquet(build(node, chosen) / "ar.parquet")
    found = pd.read_parquet(project.root / "results" / node.folder / "ar.parquet")
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    store = Store(project.root / "results")
    assert not any(map(store.damage, store.listed()))
    assert project.read("tables/table1.csv")
    return project.stored("train")[node.upstream["model"].folder]["details"]
