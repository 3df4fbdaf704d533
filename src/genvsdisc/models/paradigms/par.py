"""Pseudo-autoregressive, label last: p(x, y) = p(x) p(y | x).

    [start] text [separator] [label]

`par` exposes the logits of the label tokens after the separator. `par_kpass` exposes
log p(x, y) for every label. Its K sequences differ in their last token only, so one pass
gives all K sums.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from genvsdisc.data.rows import Answers, Floats, Row
from genvsdisc.models.kernels.packing import Batch, Example
from genvsdisc.models.paradigms.base import join, query, sum_by_sequence
from genvsdisc.models.paradigms.causal import Causal, next_tokens
from genvsdisc.store.specs.training import ExtractSpec


class Model(Causal):
    def _framed(self, row: Row, label: int) -> Example:
        ids = self.vocabulary
        sequence = join(ids.start, row.tokens, ids.separator, ids.labels[label])
        return next_tokens(sequence, self.recipe.label_weight)

    def example(self, row: Row, rng: np.random.Generator) -> Example:
        return self._framed(row, row.label)

    def classify(self, rows: Sequence[Row]) -> Floats:
        ids = self.vocabulary
        prefixes = [query(join(ids.start, row.tokens, ids.separator), -1) for row in rows]
        return self.evaluate(prefixes, lambda batch: self.decoder.label_logits(batch, ids.labels))

    def _both(self, batch: Batch) -> Tensor:
        """The logits of both scorings, (B, 2, K), computed from sequences that end in label 0."""
        losses, logits = self.decoder.losses_and_label_logits(batch, self.vocabulary.labels)
        logits = logits.double()
        # log p(x, y) = log p(x, 0) + z[y] - z[0]
        joint = -sum_by_sequence(losses, batch)[:, None] + logits - logits[:, :1]
        return torch.stack([logits, joint], dim=1)

    def scores(self, rows: Sequence[Row], spec: ExtractSpec) -> dict[str, Answers]:
        both = self.evaluate([self._framed(row, 0) for row in rows], self._both)
        prediction = both[:, 0].argmax(1)
        n_tokens = np.array([len(row.tokens) + 2 for row in rows])  # text, separator, label
        return {
            "par": Answers(both[:, 0], prediction),
            "par_kpass": Answers(both[:, 1], prediction, n_tokens),
        }
