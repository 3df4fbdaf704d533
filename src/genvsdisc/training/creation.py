"""From a model's spec to the model: as training starts it, or as it is stored."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

from genvsdisc.data.origin import tokenizer_in
from genvsdisc.data.rows import Vocabulary
from genvsdisc.models.paradigms import build
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.models.paradigms.worded import worded
from genvsdisc.models.pretrained import Misfit, answers_as_stock, load_pretrained, shapes_of
from genvsdisc.store.folders import WEIGHTS, Task
from genvsdisc.store.specs.training import Architecture, TrainSpec
from genvsdisc.training.defences import adapted, group_prompt
from genvsdisc.training.state import weights_of


def seed_of(spec: TrainSpec) -> int:
    """The seed of the initial weights and the batch order.

    A reference model gets one of its own, because an attacker would not know the target's.
    """
    if spec.reference is None:
        return spec.seed
    return int(np.random.SeedSequence([spec.seed, spec.reference]).generate_state(1)[0])


def class_names(spec: TrainSpec, classes: int) -> list[str]:
    """A class with no name goes by its number."""
    names = spec.class_names or [f"class {label}" for label in range(classes)]
    return [name.replace("_", " ") for name in names]


def _completed(
    model: Paradigm, spec: TrainSpec, tokenizer: Tokenizer, groups: Mapping[int, str]
) -> Paradigm:
    """With its recipe's prompt and adapter."""
    recipe, names = spec.recipe, class_names(spec, model.vocabulary.classes)

    def prompts(template: str) -> list[list[int]]:
        texts = (template.replace("{}", name) for name in names)
        return [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]

    if recipe.prefix:
        return adapted(model, prompts(recipe.prefix.prompt))
    if recipe.group_prompt:
        model = group_prompt.prompted(model, tokenizer, names, groups)
    elif recipe.prompt:
        model = worded(model, prompts(recipe.prompt))
    return adapted(model)


def stored_model(spec: TrainSpec, folder: Path, vocabulary: Vocabulary) -> Paradigm:
    """With the kept weights. Their names tell which path they were trained on."""
    weights = weights_of(load_file(folder / WEIGHTS), None)
    general = any(".stock." in name for name in weights)
    shape = shapes_of(spec.paradigm, spec.architecture, folder)[-1 if general else 0]
    model = build(spec.paradigm, shape, spec.recipe, vocabulary)
    if spec.recipe.group_prompt:
        model = adapted(group_prompt.Model(model, weights["group_prompts"]))
    elif spec.recipe.prompt:
        model = _completed(model, spec, Tokenizer.from_str(tokenizer_in(folder)), {})
    else:  # its folder may be from a release that kept no tokenizer there
        model = adapted(model)
    model.load_state_dict(weights)
    return model.eval()


def pretrained_model(
    spec: TrainSpec, folder: Path, tokenizer: Tokenizer, vocabulary: Vocabulary
) -> Paradigm:
    """On our tuned backbone only if that gives the stock model's logits."""

    def started(shape: Architecture) -> Paradigm:
        torch.manual_seed(seed_of(spec))
        model = build(spec.paradigm, shape, spec.recipe, vocabulary)
        load_pretrained(model, folder, tokenizer, spec.class_names)
        return model

    *tuned, general = shapes_of(spec.paradigm, spec.architecture, folder)
    for shape in tuned:
        with suppress(Misfit):
            if answers_as_stock(model := started(shape), folder):
                return model
    return started(general)


def new_model(
    spec: TrainSpec, task: Task, vocabulary: Vocabulary, groups: Mapping[int, str] = {}
) -> Paradigm:
    """`groups` names those of the training rows, for a recipe that prompts with them."""
    tokenizer = Tokenizer.from_file(str(task.upstream["tokens"] / "tokenizer.json"))
    if weights := task.upstream.get("weights"):
        # Extraction needs it too, and may not have that folder.
        shutil.copyfile(weights / "config.json", task.output / "config.json")
        model = pretrained_model(spec, weights, tokenizer, vocabulary)
    else:
        torch.manual_seed(seed_of(spec))
        model = build(spec.paradigm, spec.architecture, spec.recipe, vocabulary)
    if spec.recipe.frozen_embeddings:
        model.backbone.get_input_embeddings().requires_grad_(False)
    model = _completed(model, spec, tokenizer, groups)
    model.limit_tokens(task.execution.batch_tokens)
    return model
