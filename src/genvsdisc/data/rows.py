"""Tokenised rows, as every paradigm receives them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

FRAME_TOKENS = 3  # start, separator and label: the most that a paradigm adds to a text
LEAST_TERM_ROWS = 5  # a vocabulary that may be exported has no term from fewer distinct rows


def tidied(text: str) -> str:
    """As our own models take a user's text, however the file was saved."""
    return text.replace("\r\n", "\n").strip()


@dataclass(frozen=True)
class Row:
    id: int
    tokens: Ints  # the text alone, already cut to leave room for FRAME_TOKENS
    label: int
    groups: tuple[int, ...] = ()  # filled in only for a recipe that needs them


@dataclass(frozen=True)
class Answers:
    """A classifier's, for N rows in K classes."""

    logits: Floats  # (N, K)
    prediction: Ints  # (N,)
    n_tokens: Ints | None = None  # (N,) if the logits are log p(x, y), summed over tokens

    @property
    def columns(self) -> dict[str, NDArray[np.int64 | np.float64]]:
        """As the store's files of logits have them."""
        counts = {} if self.n_tokens is None else {"n_tokens": self.n_tokens}
        logits = {f"logit_{k}": column for k, column in enumerate(self.logits.T)}
        return {"prediction": self.prediction, **counts, **logits}


def by_group(rows: Sequence[Row]) -> list[Ints]:
    """For each group that has any of the rows, their positions. Groups may overlap."""
    found = defaultdict(list)
    for position, row in enumerate(rows):
        for group in row.groups:
            found[group].append(position)
    return [np.array(found[group]) for group in sorted(found)]


def equal_weights(groups: Sequence[Ints], rows: int) -> Floats:
    """(N,), with a mean of 1, under which all groups count alike. `groups` lists each one's rows,
    and they may overlap."""
    found = np.zeros(rows)
    for own in groups:
        found[own] += rows / len(groups) / len(own)
    return found


@dataclass(frozen=True)
class Vocabulary:
    """A model's token ids: the tokenizer's own, then start, separator, one per label, and mask.

    The added ids are outside the tokenizer, so no text can produce one.
    """

    tokenizer_size: int
    classes: int
    max_length: int

    @property
    def start(self) -> int:
        return self.tokenizer_size

    @property
    def separator(self) -> int:
        return self.tokenizer_size + 1

    @property
    def labels(self) -> range:
        return range(self.tokenizer_size + 2, self.mask)

    @property
    def mask(self) -> int:
        return self.tokenizer_size + 2 + self.classes

    @property
    def size(self) -> int:
        return self.mask + 1
