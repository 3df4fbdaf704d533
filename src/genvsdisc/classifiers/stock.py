"""A sequence classifier of `transformers`, fed as it was in training: with its own tokenizer, at
its own length, and with each text as it is."""

import inspect
import re
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from genvsdisc.classifiers import checkpoint
from genvsdisc.classifiers.base import Given, Text
from genvsdisc.classifiers.tuned import LONGEST, NO_LIMIT, Encoded, Tuned, positions
from genvsdisc.data.rows import Answers
from genvsdisc.errors import UserError
from genvsdisc.models.published import quietly

BATCH_TOKENS = 4096


class Model(Tuned):
    use, takes_pairs = "classifier", True

    def __init__(self, name: str, given: Given) -> None:
        super().__init__(name, given)
        base = self.adapted
        self._set_truncation(self.recorded.get("truncation") or {}, given.max_length)
        # A causal classifier pools its last token that is no padding. Batches need such a token,
        # so an adapter whose config.json was not saved had its tokenizer's.
        if base and not checkpoint.file_of(name, "config.json") and self.tokenizer.pad_token:
            self.config.pad_token_id = self.tokenizer.pad_token_id
        # Padding on the left moves every token, so a fixed amount of it is repeated.
        padding = self.recorded.get("padding") or {}
        fixed = padding.get("direction") == "Left" and isinstance(padding["strategy"], dict)
        self.padded = padding["strategy"]["Fixed"] if fixed else None
        self._set_labels(given.labels)
        inner = self.model.get_base_model() if base else self.model
        self.arguments = set(inspect.signature(inner.forward).parameters)

    @quietly()
    def _write(self, folder: Path) -> dict[str, Any]:
        """An adapter is merged into its base. The tokenizer records its last call's length."""
        model = deepcopy(self.model)
        model = model.merge_and_unload() if hasattr(model, "merge_and_unload") else model
        if not self.one_logit:
            model.config.id2label = dict(enumerate(self.labels))
            model.config.label2id = {name: index for index, name in enumerate(self.labels)}
        model.save_pretrained(folder)
        cut = {"truncation": self.strategy, "max_length": self.longest}
        cut |= {"padding": "max_length", "padding_side": "left"} if self.padded else {}
        self.tokenizer("", **cut if self.length_is_known else {})
        self.tokenizer.save_pretrained(folder)
        return {}

    def _set_truncation(self, recorded: dict[str, Any], wanted: int | None) -> None:
        most, least = positions(self.model), self.tokenizer.num_special_tokens_to_add() + 1
        if wanted is not None and not least <= wanted <= most:
            allowed = f"from {least} to {most:,}" if most < NO_LIMIT else f"at least {least}"
            raise UserError(
                f"{self.name} cannot read {wanted:,} tokens. Give --max-length {allowed}."
            )
        known = wanted or recorded.get("max_length")
        self.longest = min(known or self.tokenizer.model_max_length, most)
        self.length_is_known = bool(known)
        strategy = recorded.get("strategy", "LongestFirst")
        self.strategy = re.sub("(?<=.)([A-Z])", r"_\1", strategy).lower()  # as in only_second
        self.tokenizer.truncation_side = recorded.get(
            "direction", self.tokenizer.truncation_side
        ).lower()
        if wanted:
            self.note = f"Texts were cut at {self.longest:,} tokens, by --max-length."
        elif known:
            self.note = f"Texts were cut at {self.longest:,} tokens, as tokenizer.json records."
        else:
            cut = f"cut at {self.longest:,} tokens" if self.longest <= LONGEST else "not cut"
            self.note = (
                f"The model's files do not record a length of training, so texts were {cut}. If "
                "training cut them shorter, give that length with --max-length."
            )

    def _set_labels(self, given: Sequence[str] | None) -> None:
        config = self.model.config
        self.one_logit = config.num_labels == 1  # that of the second of two classes
        own = [str(config.id2label[index]) for index in range(config.num_labels)]
        own = ["0", "1"] if self.one_logit else own
        if given is not None and not len(own) == len(given) == len(set(given) - {""}):
            raise UserError(
                f"{self.name} has {len(own)} classes. Give --labels as many different names, in "
                "the order of its logits. A name with a comma goes in double quotes."
            )
        self.labels = list(given or own)

    def encoded(self, texts: Sequence[Text]) -> list[Encoded]:
        sides = [list(texts)] if isinstance(texts[0], str) else map(list, zip(*texts, strict=True))
        longest = self.longest if self.length_is_known else min(self.longest, LONGEST + 1)
        encoded = self.tokenizer(*sides, truncation=self.strategy, max_length=longest)
        if self.padded:
            left = {"padding": "max_length", "padding_side": "left"}
            encoded = self.tokenizer.pad(encoded, max_length=min(self.padded, longest), **left)
        if not self.length_is_known and max(map(len, encoded["input_ids"])) > LONGEST:
            raise UserError(
                f"A text has over {LONGEST:,} tokens, and {self.name} does not say where training "
                "cut its texts. Give that length with --max-length."
            )
        self.require_known(chain(*encoded["input_ids"]))
        names = [name for name in encoded if name in self.arguments]
        empty = {"input_ids": [self.tokenizer.eos_token_id or 0], "attention_mask": [1]}
        return [
            {name: encoded[name][row] or empty.get(name, [0]) for name in names}
            for row in range(len(texts))
        ]

    @staticmethod
    @torch.no_grad()
    def scored(model: Any, rows: Sequence[Encoded]) -> Answers:
        """Texts of one length share a batch, so there is no padding. BART also needs them to have
        as many end tokens."""
        config, alike = model.config.get_text_config(), defaultdict(list)
        for index, row in enumerate(rows):
            ids = row["input_ids"]
            alike[len(ids), ids.count(getattr(config, "eos_token_id", None))].append(index)
        logits = np.zeros((len(rows), max(2, model.config.num_labels)))
        for (length, _), indices in alike.items():
            # Without a padding token, a causal classifier refuses more than one text.
            alone = getattr(config, "pad_token_id", None) is None
            size = 1 if alone else max(1, BATCH_TOKENS // length)
            for first in range(0, len(indices), size):
                batch = indices[first : first + size]
                inputs = {name: [rows[i][name] for i in batch] for name in rows[0]}
                tensors = {k: torch.tensor(ids, device=model.device) for k, ids in inputs.items()}
                found = model(**tensors).logits
                logits[batch, -found.shape[1] :] = found.cpu().numpy()
        return Answers(logits, logits.argmax(1))

    @staticmethod
    def example(row: Encoded, label: int, *, answer_only: bool) -> dict[str, Any]:
        return row | {"labels": label}
