"""Any model of `transformers`, run as it is on the padded rectangles of a packed batch.

This is slower than the tuned BERT and GPT-2: padding is computed, the logits of all targets are
held at once, and a GPU is waited for.
"""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from genvsdisc.data.rows import Vocabulary
from genvsdisc.errors import UserError
from genvsdisc.models.kernels.packing import Batch
from genvsdisc.models.published import AUTO, Published, config_of, uses_of
from genvsdisc.store.specs.training import Recipe

MOST_TOKENS = 1024  # in a pass of a language model, since each has a logit for every word


class General(nn.Module):
    def __init__(self, shape: Published, recipe: Recipe, vocabulary: Vocabulary, use: str) -> None:
        super().__init__()
        config, self.use = config_of(shape.stated), use
        if use not in uses_of(config):
            raise UserError(
                f"A {config.model_type} model cannot be fine-tuned as a {use} model. An encoder "
                "serves disc and mlm, and a causal language model disc, ar and par: choose with "
                "`paradigms`."
            )
        if vocabulary.max_length > (most := getattr(config, "max_position_embeddings", 10**9)):
            raise UserError(f"The pretrained model takes {most} tokens. Lower max_length.")
        config.vocab_size, config.num_labels = vocabulary.size, vocabulary.classes
        config.use_cache, config.problem_type = False, None
        if "causal" in uses_of(config) or config.pad_token_id is None:
            config.pad_token_id = vocabulary.mask  # by which a classifier finds the last token
        for name, value in config.to_dict().items():
            if ("dropout" in name or "pdrop" in name) and isinstance(value, float) and value:
                setattr(config, name, recipe.dropout)
        self.stock = AUTO[use].from_config(config, dtype=torch.float32)
        # Tied weights are stored once, as safetensors demands.
        own = dict(self.named_parameters())
        self.aliases = [n for n, _ in self.named_parameters(remove_duplicate=False) if n not in own]
        nn.Module.register_state_dict_post_hook(self, _without_aliases)
        nn.Module.register_load_state_dict_post_hook(self, _aliases_may_be_missing)

    def _padded(self, batch: Batch) -> Iterator[tuple[dict[str, Tensor], Tensor]]:
        """Each rectangle's inputs, (B, L), and the packed index of the token in each slot."""
        rectangles = batch.rectangles
        sizes = [real.numel() for real in rectangles.real]
        for real, index in zip(rectangles.real, rectangles.spread.split(sizes), strict=True):
            real, index = real[:, 0, 0], index.view(len(real), -1)
            tokens = batch.tokens[index].masked_fill(~real, self.stock.config.pad_token_id)
            yield {"input_ids": tokens, "attention_mask": real.long()}, index


def _without_aliases(module: Any, weights: dict[str, Tensor], prefix: str, _: Any) -> None:
    for name in module.aliases:
        del weights[prefix + name]


def _aliases_may_be_missing(module: Any, keys: Any) -> None:
    keys.missing_keys[:] = [k for k in keys.missing_keys if not k.endswith(tuple(module.aliases))]


class Classifier(General):
    def forward(self, batch: Batch) -> Tensor:
        """The class logits, (B, K)."""
        logits, sequences = [], []
        for inputs, index in self._padded(batch):
            logits.append(self.stock(**inputs).logits)
            sequences.append(batch.sequence[index[:, 0]])
        return torch.cat(logits)[torch.cat(sequences).argsort()]

    def states(self, batch: Batch) -> Tensor:
        """The last state of every token, (T, width)."""
        padded = (self.stock.base_model(**inputs)[0] for inputs, _ in self._padded(batch))
        return torch.cat([states.flatten(0, 1) for states in padded])[batch.rectangles.collect]


class LanguageModel(General):
    """Masked or causal. Its methods are those of the tuned `Decoder` and `MaskedEncoder`."""

    def forward(self, batch: Batch) -> Tensor:
        """The logits of every word at the targets, (M, V)."""
        slots, first = batch.rectangles.collect[batch.where], 0
        logits, targets = [], []
        for inputs, index in self._padded(batch):
            targets.append(torch.where((slots >= first) & (slots < first + index.numel()))[0])
            logits.append(self._logits_at(inputs, slots[targets[-1]] - first))
            first += index.numel()
        return torch.cat(logits)[torch.cat(targets).argsort()].float()

    def _logits_at(self, inputs: dict[str, Tensor], slots: Tensor) -> Tensor:
        """The head is given only these slots. Whatever the model does after it still applies."""
        narrowed = False

        def narrow(head: nn.Module, arguments: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            nonlocal narrowed
            narrowed = True
            return arguments[0].flatten(0, 1)[slots][None], *arguments[1:]

        with self.stock.get_output_embeddings().register_forward_pre_hook(narrow):
            logits: Tensor = self.stock(**inputs).logits.flatten(0, 1)
        return logits if narrowed else logits[slots]

    def losses(self, batch: Batch) -> Tensor:
        return F.cross_entropy(self(batch), batch.targets, reduction="none")

    def loss(self, batch: Batch) -> Tensor:
        return self.losses(batch) @ batch.weights

    def label_logits(self, batch: Batch, ids: range) -> Tensor:
        logits: Tensor = self(batch)[:, ids.start : ids.stop]
        return logits

    def losses_and_label_logits(self, batch: Batch, ids: range) -> tuple[Tensor, Tensor]:
        logits = self(batch)
        last = logits[batch.lengths.cumsum(0) - 1, ids.start : ids.stop]
        return F.cross_entropy(logits, batch.targets, reduction="none"), last
