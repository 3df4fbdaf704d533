"""What the training loop and the extraction ask of a paradigm."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from genvsdisc.data.rows import Ints, Row, Vocabulary
from genvsdisc.paradigms.packing import Batch, Example, pack, split
from genvsdisc.plan.specs import ExtractSpec, Recipe

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    logits: Floats  # (N, K)
    prediction: Ints  # (N,)
    n_tokens: Ints | None = None  # (N,) when the logits are log-likelihoods summed over tokens


class Paradigm(nn.Module, ABC):
    batch_tokens = 4096  # the most tokens in one forward pass

    def __init__(self, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.recipe = recipe
        self.vocabulary = vocabulary

    @abstractmethod
    def example(self, row: Row, rng: np.random.Generator) -> Example:
        """The row as it is trained on. All noise comes from `rng`."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """The weighted sum over the batch's targets."""

    @abstractmethod
    def classify(self, rows: Sequence[Row]) -> Floats:
        """(N, K): the prediction is the largest of each row. True labels are not read."""

    def scores(self, rows: Sequence[Row], spec: ExtractSpec) -> dict[str, Scores]:
        """What an API would expose, by scoring. By default, the vector that `classify` gives."""
        logits = self.classify(rows)
        return {type(self).__module__.rpartition(".")[2]: Scores(logits, logits.argmax(1))}

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @torch.no_grad()
    def evaluate(self, examples: Sequence[Example], function: Callable[[Batch], Tensor]) -> Floats:
        """`function`'s row for each example. The longest go first, so memory fails at once."""
        order = np.argsort([-len(example.tokens) for example in examples], kind="stable")
        runs = split([examples[index] for index in order], self.batch_tokens)
        values = torch.cat([function(pack(run, self.device)).double().cpu() for run in runs])
        result: Floats = values.numpy()[np.argsort(order)]
        return result


def join(*parts: int | Ints) -> Ints:
    """Token ids and runs of them, end to end."""
    return np.concatenate([[part] if isinstance(part, int) else part for part in parts])


def query(tokens: Ints, position: int, target: int = 0, sigma: float = 0.0) -> Example:
    """An example with one position of interest."""
    where = np.array([position % len(tokens)])
    return Example(tokens, where, np.array([target]), np.ones(1), sigma=sigma)


def sum_by_sequence(losses: Tensor, batch: Batch) -> Tensor:
    """(M,) to (B,), added in float64 so that a long text keeps its small label differences."""
    total = torch.zeros(len(batch.lengths), dtype=torch.float64, device=losses.device)
    return total.index_add_(0, batch.owner, losses.double())
