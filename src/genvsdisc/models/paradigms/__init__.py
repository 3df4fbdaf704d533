"""The five classifiers. Each module says how a row is framed, what the loss is, and how
classes are scored; `models.registry` lists them."""

from importlib import import_module

from genvsdisc.data.rows import Vocabulary
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.store.specs.training import Architecture, Recipe


def build(name: str, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary) -> Paradigm:
    """A new model, initialised from torch's global seed."""
    model: Paradigm = import_module(f"{__name__}.{name}").Model(shape, recipe, vocabulary)
    return model
