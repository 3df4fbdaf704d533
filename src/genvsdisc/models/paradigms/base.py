"""The interface that every paradigm offers to training and to the extraction of logits.

In shapes, N is the number of rows and K the number of classes.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel

from genvsdisc.data.rows import Answers, Floats, Ints, Row, Vocabulary
from genvsdisc.errors import UserError
from genvsdisc.models.backbones.general import MOST_TOKENS, LanguageModel
from genvsdisc.models.kernels.packing import Batch, Example, pack, split
from genvsdisc.store.specs.training import ExtractSpec, Recipe

log = logging.getLogger(__name__)

T = TypeVar("T")


class Paradigm(nn.Module, ABC):
    batch_tokens = 4096  # the most tokens in one forward pass
    gradients_checkpointed = False
    fits_prior = False  # whether `fit_prior` changes it

    def __init__(self, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.recipe = recipe
        self.vocabulary = vocabulary

    @abstractmethod
    def example(self, row: Row, rng: np.random.Generator) -> Example:
        """Turns a row into a training example. All noise comes from `rng`."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """The weighted sum of the losses at the batch's targets."""

    @abstractmethod
    def classify(self, rows: Sequence[Row]) -> Floats:
        """Class logits, (N, K). The largest is the prediction. True labels are not read."""

    def scores(self, rows: Sequence[Row], spec: ExtractSpec) -> dict[str, Answers]:
        """The logits that an API would expose, by scoring. By default, those of `served`."""
        name = type(self).__module__.rpartition(".")[2]  # a paradigm is named after its module
        return {name: self.served(rows)}

    def served(self, rows: Sequence[Row]) -> Answers:
        """The logits that its predictions come from, and so its export's probabilities."""
        logits = self.classify(rows)
        return Answers(logits, logits.argmax(1))

    def fit_prior(self, logits: Floats, labels: Ints) -> Floats:
        """Given its logits for the validation rows, a model may remove a constant bias between its
        classes. Returns the logits that it would give now."""
        return logits

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def backbone(self) -> PreTrainedModel:
        return next(part for part in self.modules() if isinstance(part, PreTrainedModel))

    @property
    def layers(self) -> nn.ModuleList:
        """The transformer's layers."""
        return next(part for part in self.modules() if isinstance(part, nn.ModuleList))

    @property
    def passes_to_classify(self) -> int:
        return 1

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    @property
    def trained_parameters(self) -> list[Tensor]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    @property
    def trained_count(self) -> int:
        return sum(parameter.numel() for parameter in self.trained_parameters)

    def limit_tokens(self, most: int) -> None:
        """Sets `batch_tokens`, as far as the backbone allows."""
        holds_logits = any(isinstance(part, LanguageModel) for part in self.children())
        self.batch_tokens = min(most, MOST_TOKENS) if holds_logits else most

    def checkpoint_gradients(self) -> bool:
        """Turns on gradient checkpointing. Returns False if it was already on.

        Only each layer's input is then kept, and the rest is recomputed in the backward pass.
        """
        if self.gradients_checkpointed:
            return False
        for layer in self.layers:
            layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
        self.gradients_checkpointed = True
        return True

    def within_memory(self, work: Callable[[], T]) -> T:
        """Repeats `work` with smaller micro-batches until the device can hold them."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                pass  # handled below, once the traceback has let go of its tensors
            self.zero_grad()
            torch.cuda.empty_cache()
            if self.batch_tokens > 1:  # at 1, a pass holds one text
                half = self.batch_tokens // 2
                self.batch_tokens = half if half >= self.vocabulary.max_length else 1
                log.warning("Out of memory: now at most %d tokens a pass", self.batch_tokens)
            elif self.training and self.checkpoint_gradients():
                log.warning("Out of memory: now with gradient checkpointing")
            else:
                raise UserError(
                    "The model does not fit the device's memory, even one text at a time. "
                    "Ask for a larger GPU with cluster.gpu_type, or use a smaller size."
                )

    @torch.no_grad()
    def map_batches(
        self, examples: Sequence[Example], function: Callable[[Batch], Tensor]
    ) -> Tensor:
        """Applies `function` to each micro-batch and concatenates the results."""

        def work() -> Tensor:
            runs = split(examples, self.batch_tokens)
            return torch.cat([function(pack(run, self.device)).double() for run in runs]).cpu()

        return self.within_memory(work)

    def evaluate(self, examples: Sequence[Example], function: Callable[[Batch], Tensor]) -> Floats:
        """Returns one row of `function`'s output for each example, in the order given.

        The longest examples run first, so that a lack of memory shows at once.
        """
        order = np.argsort([-len(example.tokens) for example in examples], kind="stable")
        values = self.map_batches([examples[index] for index in order], function)
        result: Floats = values.numpy()[np.argsort(order)]
        return result


def join(*parts: int | Ints) -> Ints:
    """Concatenates single token ids and arrays of ids."""
    return np.concatenate(parts, axis=None)


@lru_cache(maxsize=4096, typed=True)
def _single(value: float) -> NDArray[Any]:
    """Shared between examples: making the arrays took a tenth of a small model's scoring."""
    return np.array([value])


def query(tokens: Ints, position: int, target: int = 0, sigma: float = 0.0) -> Example:
    """An example with a single target, at `position`."""
    return Example(
        tokens, _single(position % len(tokens)), _single(target), _single(1.0), 1.0, sigma
    )


def sum_by_sequence(losses: Tensor, batch: Batch) -> Tensor:
    """Sums the targets' losses, (M,), within each sequence, to give (B,).

    The sum is in float64, so that a long text does not lose the small differences between labels.
    """
    total = torch.zeros(len(batch.lengths), dtype=torch.float64, device=losses.device)
    return total.index_add_(0, batch.owner, losses.double())
