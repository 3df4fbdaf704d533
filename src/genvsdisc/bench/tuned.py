"""The stock models again, run as an expert in `transformers` would run them.

Batches hold texts of similar length. The vocabulary head runs only where there is a target, and to
classify, only for the label tokens. GPT-2 gets no padding mask, as its causal mask will do.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from genvsdisc.bench.stock import Baseline
from genvsdisc.data.rows import Floats, Ints, Row
from genvsdisc.models.kernels.packing import Example
from genvsdisc.models.paradigms.causal import next_tokens

# `chunked` never holds all the logits: it is torch's `linear_cross_entropy`, where torch has that.
Variant = Literal["eager", "chunked", "compiled"]
SCORED_TEXTS = {"cpu": 32, "cuda": 256}  # in a batch
SCORED_TARGETS = {"cpu": 256, "cuda": 16384}  # in one product with the vocabulary


def compiled_if(variant: Variant, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return torch.compile(function, dynamic=True) if variant == "compiled" else function


def flat_targets(examples: Sequence[Example], length: int, device: Any) -> tuple[Tensor, Tensor]:
    """Each target's index in the flattened (B, length) batch, and its token."""
    where = np.concatenate([row * length + e.where for row, e in enumerate(examples)])
    targets = np.concatenate([example.targets for example in examples])
    return torch.from_numpy(where).to(device), torch.from_numpy(targets).to(device)


class Tuned(Baseline):
    variant: Variant = "eager"

    def _inputs(self, sequences: Sequence[Ints], length: int | None) -> dict[str, Tensor]:
        inputs = super()._inputs(sequences, length)
        causal = self.readout in ("likelihood", "next_token")
        if causal or len({len(tokens) for tokens in sequences}) == 1:
            del inputs["attention_mask"]
        return inputs

    def _states_at(self, inputs: dict[str, Tensor], where: Tensor) -> Tensor:
        """What the vocabulary head multiplies, (M, width)."""
        states: Tensor = self.stock.base_model(**inputs).last_hidden_state.flatten(0, 1)[where]
        if self.readout == "mask":
            states = self.stock.cls.predictions.transform(states)
        return states

    def _mean_loss(self, inputs: dict[str, Tensor], where: Tensor, targets: Tensor) -> Tensor:
        if self.readout == "head":
            return F.cross_entropy(self.stock(**inputs).logits, targets)
        states, head = self._states_at(inputs, where), self.stock.get_output_embeddings()
        if self.variant != "chunked":
            return F.cross_entropy(head(states), targets)
        options = torch.nn.LinearCrossEntropyOptions()
        return F.linear_cross_entropy(
            states, head.weight, targets, linear_bias=head.bias, options=options
        )

    def _class_logits(self, inputs: dict[str, Tensor], last: Tensor) -> Tensor:
        if self.readout == "head":
            logits: Tensor = self.stock(**inputs).logits
            return logits
        head, labels = self.stock.get_output_embeddings(), self.vocabulary.labels
        rows = slice(labels.start, labels.stop)
        bias = None if head.bias is None else head.bias[rows]
        return F.linear(self._states_at(inputs, last), head.weight[rows], bias)

    def _token_losses(self, states: Tensor, targets: Tensor) -> Tensor:
        logits = self.stock.get_output_embeddings()(states)
        return F.cross_entropy(logits, targets, reduction="none")

    @cached_property
    def _fast(self) -> dict[str, Callable[..., Tensor]]:
        parts = (self._mean_loss, self._class_logits, self._states_at, self._token_losses)
        return {part.__name__: compiled_if(self.variant, part) for part in parts}

    def loss(self, examples: Sequence[Example], length: int | None = None) -> Tensor:
        inputs = self._inputs([example.tokens for example in examples], length)
        targets = flat_targets(examples, inputs["input_ids"].shape[1], self.stock.device)
        return self._fast["_mean_loss"](inputs, *targets)

    def _scores(self, sequences: Sequence[Ints]) -> Tensor:
        device, longest = self.stock.device, max(map(len, sequences))
        if self.readout != "likelihood":
            last = [row * longest + len(tokens) - 1 for row, tokens in enumerate(sequences)]
            inputs = self._inputs(sequences, None)
            return self._fast["_class_logits"](inputs, torch.tensor(last, device=device))
        examples = [next_tokens(tokens) for tokens in sequences]
        where, targets = flat_targets(examples, longest - 1, device)
        states = self._fast["_states_at"](self._inputs([e.tokens for e in examples], None), where)
        size = SCORED_TARGETS[device.type]
        parts = map(self._fast["_token_losses"], states.split(size), targets.split(size))
        total = torch.zeros(len(sequences), device=device)
        return -total.index_add(0, where // (longest - 1), torch.cat(list(parts)))

    def classify(self, rows: Sequence[Row], batch_size: int = 0) -> Floats:
        order = np.argsort([len(row.tokens) for row in rows], kind="stable")
        size = batch_size or SCORED_TEXTS[self.stock.device.type]
        scores: Floats = super().classify([rows[index] for index in order], size)[np.argsort(order)]
        return scores
