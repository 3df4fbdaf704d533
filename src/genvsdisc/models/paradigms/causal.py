"""What `ar` and `par` share: a causal language model, trained to predict each next token."""

import numpy as np
from torch import Tensor

from genvsdisc.data.rows import Ints, Vocabulary
from genvsdisc.models.backbones.general import LanguageModel
from genvsdisc.models.backbones.gpt2 import Decoder
from genvsdisc.models.kernels.packing import Batch, Example
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.models.published import Published
from genvsdisc.store.specs.training import Architecture, Recipe


def next_tokens(sequence: Ints, last_weight: float = 1.0) -> Example:
    """Every token but the first is a target, and the last is never an input."""
    count = len(sequence) - 1
    weights = np.ones(count)
    weights[-1] = last_weight
    return Example(sequence[:-1], np.arange(count), sequence[1:], weights, mass=count)


class Causal(Paradigm):
    def __init__(self, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__(recipe, vocabulary)
        self.decoder: Decoder | LanguageModel
        if isinstance(shape, Published):
            self.decoder = LanguageModel(shape, recipe, vocabulary, "causal")
        else:
            self.decoder = Decoder(shape, recipe, vocabulary)

    def loss(self, batch: Batch) -> Tensor:
        return self.decoder.loss(batch)
