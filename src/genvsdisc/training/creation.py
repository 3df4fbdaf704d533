"""From a model's spec to the model: as training starts it, or ready for its stored weights."""

import shutil
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from genvsdisc.data.rows import Vocabulary
from genvsdisc.models.paradigms import build
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.models.pretrained import load_pretrained, shape_of
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.training import TrainSpec
from genvsdisc.training.defences import adapted


def seed_of(spec: TrainSpec) -> int:
    """The seed of the initial weights and the batch order.

    A reference model gets one of its own, because an attacker would not know the target's.
    """
    if spec.reference is None:
        return spec.seed
    return int(np.random.SeedSequence([spec.seed, spec.reference]).generate_state(1)[0])


def _built(spec: TrainSpec, folder: Path, vocabulary: Vocabulary) -> Paradigm:
    shape = shape_of(spec.paradigm, spec.architecture, folder)
    return build(spec.paradigm, shape, spec.recipe, vocabulary)


def _prompts(spec: TrainSpec, tokenizer: Tokenizer, classes: int) -> list[list[int]]:
    """The tokens that each class's prefix starts from. A class with no name goes by its number."""
    if spec.recipe.prefix is None:
        return []
    names = spec.class_names or [f"class {label}" for label in range(classes)]
    texts = (spec.recipe.prefix.prompt.replace("{}", name.replace("_", " ")) for name in names)
    return [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]


def empty_model(spec: TrainSpec, folder: Path, vocabulary: Vocabulary) -> Paradigm:
    """It has the shape of the weights that are stored in the folder."""
    return adapted(_built(spec, folder, vocabulary))


def new_model(spec: TrainSpec, task: Task, vocabulary: Vocabulary) -> Paradigm:
    torch.manual_seed(seed_of(spec))
    if "weights" in task.upstream:  # extraction needs it too, and may not have that folder
        shutil.copyfile(task.upstream["weights"] / "config.json", task.output / "config.json")
    model = _built(spec, task.output, vocabulary)
    tokenizer = Tokenizer.from_file(str(task.upstream["tokens"] / "tokenizer.json"))
    if "weights" in task.upstream:
        load_pretrained(model, task.upstream["weights"], tokenizer, spec.class_names)
    model = adapted(model, _prompts(spec, tokenizer, vocabulary.classes))
    model.limit_tokens(task.execution.batch_tokens)
    return model
