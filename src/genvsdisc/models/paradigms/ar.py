"""Autoregressive, label first: log p(x, y) = log p(y) + log p(x | y), in one pass per label.

    [start] [label] text [separator]

With a uniform prior, the score is log p(x | y): the label's own term is left out.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from genvsdisc.data.rows import Answers, Floats, Row
from genvsdisc.models.kernels.packing import Batch, Example
from genvsdisc.models.paradigms.base import join, sum_by_sequence
from genvsdisc.models.paradigms.causal import Causal, next_tokens
from genvsdisc.store.specs.training import ExtractSpec


class Model(Causal):
    @property
    def passes_to_classify(self) -> int:
        return self.vocabulary.classes

    def _framed(self, row: Row, label: int) -> Example:
        ids = self.vocabulary
        return next_tokens(join(ids.start, ids.labels[label], row.tokens, ids.separator))

    def example(self, row: Row, rng: np.random.Generator) -> Example:
        return self._framed(row, row.label)

    def _log_joint(self, batch: Batch) -> Tensor:
        losses = self.decoder.losses(batch)
        if self.recipe.prior == "uniform":
            losses = losses * (batch.positions[batch.where] > 0).float()
        return -sum_by_sequence(losses, batch)

    def _log_joints(self, rows: Sequence[Row], labels: range) -> Floats:
        passes = [self._framed(row, label) for row in rows for label in labels]
        return self.evaluate(passes, self._log_joint).reshape(len(rows), -1)

    def classify(self, rows: Sequence[Row]) -> Floats:
        return self._log_joints(rows, range(self.vocabulary.classes))

    def at_true_label(self, rows: Sequence[Row]) -> Floats:
        """(N,): the logit of each row's own label, in one pass."""
        return self.evaluate([self._framed(row, row.label) for row in rows], self._log_joint)

    def scores(self, rows: Sequence[Row], spec: ExtractSpec) -> dict[str, Answers]:
        return {"ar": self.served(rows)}

    def served(self, rows: Sequence[Row]) -> Answers:
        logits = self.classify(rows)
        # The separator is always scored, and the label is scored if its prior is learned.
        framing = 2 if self.recipe.prior == "learned" else 1
        n_tokens = np.array([len(row.tokens) + framing for row in rows])
        return Answers(logits, logits.argmax(1), n_tokens)
