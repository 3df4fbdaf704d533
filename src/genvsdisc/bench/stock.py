"""Stock `transformers` models, trained and scored on padded batches, with logits everywhere."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import BertForMaskedLM, BertForSequenceClassification, GPT2LMHeadModel

from genvsdisc.data.rows import Floats, Ints, Row, Vocabulary
from genvsdisc.models.kernels.packing import Example
from genvsdisc.models.paradigms.base import Paradigm, join


@dataclass(frozen=True)
class StockModel:
    """What the benchmark must know of one paradigm's baseline."""

    model_class: Any
    authors_batch_size: int  # in training
    # Class logits come from a classification head, from the likelihood of the text with each
    # label, from the next token after the text, or from a mask token appended to the text.
    readout: Literal["head", "likelihood", "next_token", "mask"]


STOCK_MODELS = {
    "disc": StockModel(BertForSequenceClassification, authors_batch_size=16, readout="head"),
    "ar": StockModel(GPT2LMHeadModel, authors_batch_size=8, readout="likelihood"),
    "par": StockModel(GPT2LMHeadModel, authors_batch_size=8, readout="next_token"),
    "mlm": StockModel(BertForMaskedLM, authors_batch_size=16, readout="mask"),
}
IGNORED = -100  # the target that cross_entropy skips
# Maps the names of the stock heads' parameters to ours.
HEADS = {
    "classifier.": "classifier.",
    "cls.predictions.transform.": "encoder.transform.",
    "cls.predictions.bias": "encoder.bias",
}


def stock_copy(
    model_class: Any, model: Paradigm, attention: str = "sdpa", activation: str = "gelu_new"
) -> Any:
    """Builds a stock model that has `model`'s weights but runs none of our code."""
    config = copy.deepcopy(model.backbone.config)
    config._attn_implementation = attention
    config.update({"activation_function": activation, "num_labels": model.vocabulary.classes})
    stock = model_class(config)
    stock.base_model.load_state_dict(model.backbone.state_dict())
    ours = model.state_dict()
    for name, parameter in stock.named_parameters():
        for prefix, own in HEADS.items():
            if name.startswith(prefix):
                parameter.data.copy_(ours[name.replace(prefix, own)])
    return stock.train(model.training)


@dataclass
class Baseline:
    stock: Any
    readout: str
    vocabulary: Vocabulary

    @classmethod
    def from_model(cls, paradigm: str, model: Paradigm, activation: str = "gelu_new") -> Self:
        """`activation` is GPT-2's: its default, or the same function in one kernel."""
        entry = STOCK_MODELS[paradigm]
        stock = stock_copy(entry.model_class, model, activation=activation)
        return cls(stock, entry.readout, model.vocabulary)

    def _inputs(self, sequences: Sequence[Ints], length: int | None) -> dict[str, Tensor]:
        """The sequences, padded to `length`, or to the longest of them if it is None."""
        lengths = np.array([len(tokens) for tokens in sequences])
        columns = np.arange(length or lengths.max())
        real = columns < lengths[:, None]
        inputs = {"input_ids": np.zeros(real.shape, int), "attention_mask": real.astype(int)}
        inputs["input_ids"][real] = np.concatenate(sequences)
        if self.readout == "mask":  # the label is BERT's second segment
            inputs["token_type_ids"] = (columns == lengths[:, None] - 1).astype(int)
        return {name: torch.from_numpy(x).to(self.stock.device) for name, x in inputs.items()}

    def _logits(self, sequences: Sequence[Ints], length: int | None) -> Tensor:
        """Logits (B, L, V), or (B, 1, K) from a classification head."""
        logits: Tensor = self.stock(**self._inputs(sequences, length)).logits
        return logits[:, None] if self.readout == "head" else logits

    @staticmethod
    def _losses(logits: Tensor, targets: Sequence[tuple[Ints, Ints]], reduction: str) -> Tensor:
        """The cross-entropy. `targets` holds (positions, token ids) for each sequence."""
        padded = np.full(logits.shape[:2], IGNORED)
        for row, (where, tokens) in zip(padded, targets, strict=True):
            row[where] = tokens
        flat = torch.from_numpy(padded).flatten().to(logits.device)
        return F.cross_entropy(logits.flatten(0, 1), flat, reduction=reduction)

    def loss(self, examples: Sequence[Example], length: int | None) -> Tensor:
        logits = self._logits([example.tokens for example in examples], length)
        return self._losses(logits, [(e.where, e.targets) for e in examples], "mean")

    def _passes(self, row: Row) -> list[Ints]:
        ids = self.vocabulary
        if self.readout == "likelihood":
            return [join(ids.start, label, row.tokens, ids.separator) for label in ids.labels]
        if self.readout == "mask":
            return [join(ids.start, row.tokens, ids.separator, ids.mask)]
        return [join(ids.start, row.tokens, ids.separator)]

    def _scores(self, sequences: Sequence[Ints]) -> Tensor:
        if self.readout == "likelihood":
            logits = self._logits([tokens[:-1] for tokens in sequences], None)
            targets = [(np.arange(len(tokens) - 1), tokens[1:]) for tokens in sequences]
            return -self._losses(logits, targets, "none").view(len(sequences), -1).sum(1)
        logits = self._logits(sequences, None)
        if self.readout == "head":
            return logits[:, 0]
        last = logits[range(len(sequences)), [len(tokens) - 1 for tokens in sequences]]
        return last[:, list(self.vocabulary.labels)]

    @torch.no_grad()
    def classify(self, rows: Sequence[Row], batch_size: int) -> Floats:
        passes = [tokens for row in rows for tokens in self._passes(row)]
        firsts = range(0, len(passes), batch_size)
        scores = torch.cat([self._scores(passes[first:][:batch_size]) for first in firsts]).cpu()
        return scores.double().view(len(rows), -1).numpy()
