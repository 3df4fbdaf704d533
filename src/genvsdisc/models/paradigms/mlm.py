"""Masked language model: BERT fills in a share of the text, and always the label.

    [start] text [separator] [label]

The class logits are those of the label tokens, with the label alone masked.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from genvsdisc.data.rows import Floats, Ints, Row, Vocabulary
from genvsdisc.models.backbones.bert import MaskedEncoder
from genvsdisc.models.backbones.general import LanguageModel
from genvsdisc.models.kernels.packing import Batch, Example
from genvsdisc.models.paradigms.base import Paradigm, join, query
from genvsdisc.models.published import Published
from genvsdisc.store.specs.training import Architecture, Recipe


class Model(Paradigm):
    def __init__(self, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__(recipe, vocabulary)
        assert recipe.mask_rate is not None
        self.mask_rate = recipe.mask_rate
        self.encoder: MaskedEncoder | LanguageModel
        if isinstance(shape, Published):
            self.encoder = LanguageModel(shape, recipe, vocabulary, "masked")
        else:
            self.encoder = MaskedEncoder(shape, recipe, vocabulary)

    def _framed(self, row: Row) -> Ints:
        ids = self.vocabulary
        return join(ids.start, row.tokens, ids.separator, ids.mask)

    def example(self, row: Row, rng: np.random.Generator) -> Example:
        tokens = self._framed(row)
        chosen = 1 + np.flatnonzero(rng.random(len(row.tokens)) < self.mask_rate)
        targets = join(tokens[chosen], self.vocabulary.labels[row.label])
        # BERT's rule for a chosen word: 80% masked, 10% replaced at random, 10% left.
        fate = rng.random(len(chosen))
        tokens[chosen[fate < 0.8]] = self.vocabulary.mask
        replaced = chosen[fate >= 0.9]
        tokens[replaced] = rng.integers(self.vocabulary.tokenizer_size, size=len(replaced))
        weights = np.append(np.ones(len(chosen)), self.recipe.label_weight)
        return Example(tokens, join(chosen, len(tokens) - 1), targets, weights, len(targets))

    def loss(self, batch: Batch) -> Tensor:
        return self.encoder.loss(batch)

    def classify(self, rows: Sequence[Row]) -> Floats:
        return self.evaluate(
            [query(self._framed(row), -1) for row in rows],
            lambda batch: self.encoder.label_logits(batch, self.vocabulary.labels),
        )
