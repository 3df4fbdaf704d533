"""Discriminative: p(y | x) from a linear head on BERT's first token, or on GPT-2's last.

[start] text [separator]
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from genvsdisc.data.rows import Floats, Row, Vocabulary
from genvsdisc.models.backbones.bert import Encoder
from genvsdisc.models.backbones.general import Classifier
from genvsdisc.models.backbones.gpt2 import Decoder
from genvsdisc.models.kernels.packing import Batch, Example
from genvsdisc.models.paradigms.base import Paradigm, join, query
from genvsdisc.models.published import Published
from genvsdisc.store.specs.training import Architecture, Recipe


class Model(Paradigm):
    def __init__(self, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__(recipe, vocabulary)
        self.causal, self.general = shape.causal, None
        if isinstance(shape, Published):  # it brings its own head
            self.general = Classifier(shape, recipe, vocabulary, "classifier")
            return
        if shape.causal:
            self.decoder = Decoder(shape, recipe, vocabulary)
        else:
            self.encoder = Encoder(shape, recipe, vocabulary, pooler=True)
        self.dropout = nn.Dropout(recipe.dropout)
        self.classifier = nn.Linear(shape.width, vocabulary.classes)
        nn.init.normal_(self.classifier.weight, std=recipe.init_std)
        nn.init.zeros_(self.classifier.bias)

    def example(self, row: Row, rng: np.random.Generator | None = None) -> Example:
        tokens = join(self.vocabulary.start, row.tokens, self.vocabulary.separator)
        return query(tokens, -1 if self.causal else 0, row.label)

    def logits(self, batch: Batch) -> Tensor:
        if self.general is not None:
            return self.general.forward(batch)
        if self.causal:
            states = self.decoder(batch)  # (B, width)
        else:
            assert self.encoder.bert.pooler is not None
            first = self.encoder.encode(batch, torch.zeros_like(batch.tokens))
            states = self.encoder.bert.pooler(first[:, None])
        logits: Tensor = self.classifier(self.dropout(states))
        return logits

    def loss(self, batch: Batch) -> Tensor:
        return (
            F.cross_entropy(self.logits(batch), batch.targets, reduction="none") * batch.weights
        ).sum()

    def classify(self, rows: Sequence[Row]) -> Floats:
        return self.evaluate([self.example(row) for row in rows], self.logits)

    def _mean_states(self, batch: Batch) -> Tensor:
        if self.general is not None:
            states = self.general.states(batch)
        elif self.causal:
            states = self.decoder(batch)
        else:
            states = self.encoder.encode(batch, torch.zeros_like(batch.tokens))
        sums = states.new_zeros(len(batch.lengths), states.shape[1])
        return sums.index_add_(0, batch.sequence, states) / batch.lengths[:, None]

    def embed(self, rows: Sequence[Row]) -> Floats:
        """(N, width): the mean of each text's last states."""
        framed = (self.example(row).tokens for row in rows)
        whole = [Example(ids, np.arange(len(ids)), ids, np.ones(len(ids))) for ids in framed]
        return self.evaluate(whole, self._mean_states)
