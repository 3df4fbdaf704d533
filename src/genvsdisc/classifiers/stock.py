"""A sequence classifier of `transformers`, fed as it was in training: with its own tokenizer, at
its own length, and with each text as it is."""

import inspect
import re
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import nn
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from genvsdisc.classifiers import checkpoint
from genvsdisc.classifiers.base import WAY_ON, Classifier, Given, Text
from genvsdisc.data.rows import Answers
from genvsdisc.errors import UserError, cause_of
from genvsdisc.models.published import quietly
from genvsdisc.training import device as devices

BATCH_TOKENS = 4096
LONGEST = 8192  # tokens. A longer text is refused, unless the length of training is known
HOME_MADE = ("PreTrainedTokenizerFast", "TokenizersBackend")
NO_LIMIT = 10**9
USE_TOKENIZER = "Name the one that it was trained with, by its folder or hub id, with --tokenizer."


def _require_folder(name: str) -> None:
    if checkpoint.is_absent_folder(name):
        raise UserError(f"There is no folder {name}. Check the path.")


def _tokenizer(source: str) -> Any:
    """Without its files, `transformers` would make up an empty one."""
    _require_folder(source)
    try:
        # For some types of model, AutoTokenizer would put its own in place of a home-made one.
        named = checkpoint.json_of(source, "tokenizer_config.json").get("tokenizer_class")
        loader: Any = PreTrainedTokenizerFast if named in HOME_MADE else AutoTokenizer
        tokenizer = loader.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # the libraries that read its files share no base class
        raise UserError(
            f"Cannot load a tokenizer from {source}: {cause_of(error)}. {USE_TOKENIZER}"
        ) from None
    needed = tokenizer.vocab_files_names.values()  # none for a tokenizer of bytes
    if needed and not any(checkpoint.file_of(source, name) for name in (*needed, "tokenizer.json")):
        raise UserError(f"{source} has no tokenizer. {USE_TOKENIZER}")
    return tokenizer


def _positions(model: Any) -> int:
    """The most tokens that it can read. RoBERTa's positions start after its padding's."""
    stated = getattr(model.config.get_text_config(), "max_position_embeddings", None) or -1
    for name, table in model.named_modules():
        if name.endswith("position_embeddings") and isinstance(table, nn.Embedding):
            skipped = 0 if table.padding_idx is None else table.padding_idx + 1
            stated = min(stated, table.num_embeddings - skipped)
    return stated if stated > 0 else NO_LIMIT


class Model(Classifier):
    takes_pairs = True

    def __init__(self, name: str, given: Given) -> None:
        _require_folder(name)
        self.name, self.device = name, devices.choose("auto")
        self.model = checkpoint.load(name).to(self.device).eval()
        self.config, base = self.model.config.get_text_config(), checkpoint.base_of(name)
        files = ("tokenizer_config.json", "tokenizer.json")
        borrowed = base and not any(checkpoint.file_of(name, file) for file in files)
        source = given.tokenizer or (base if base and borrowed else name)
        self.tokenizer = _tokenizer(source)
        # A tokenizer is saved with the truncation of its last call. A base's tells nothing of ours.
        stated = {} if source == base else checkpoint.json_of(source, "tokenizer.json")
        self._set_truncation(stated.get("truncation") or {}, given.max_length)
        # A causal classifier pools its last token that is no padding. Batches need such a token,
        # so an adapter whose config.json was not saved had its tokenizer's.
        if base and not checkpoint.file_of(name, "config.json") and self.tokenizer.pad_token:
            self.config.pad_token_id = self.tokenizer.pad_token_id
        # Padding on the left moves every token, so a fixed amount of it is repeated.
        padding = stated.get("padding") or {}
        fixed = padding.get("direction") == "Left" and isinstance(padding["strategy"], dict)
        self.padded = padding["strategy"]["Fixed"] if fixed else None
        self._set_labels(given.labels)
        inner = self.model.get_base_model() if base else self.model
        self.arguments = set(inspect.signature(inner.forward).parameters)

    @classmethod
    def read(cls, folder: str, about: dict[str, Any], given: Given) -> Self:
        with quietly(), torch.random.fork_rng([]):
            return cls(folder, given)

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
        most, least = _positions(self.model), self.tokenizer.num_special_tokens_to_add() + 1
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

    def _encoded(self, texts: Sequence[Text]) -> list[dict[str, list[int]]]:
        sides = [list(texts)] if isinstance(texts[0], str) else map(list, zip(*texts, strict=True))
        longest = self.longest if self.length_is_known else min(self.longest, LONGEST + 1)
        encoded = self.tokenizer(*sides, truncation=self.strategy, max_length=longest)
        if self.padded:
            left = {"padding": "max_length", "padding_side": "left"}
            encoded = self.tokenizer.pad(encoded, max_length=min(self.padded, longest), **left)
        tokens = np.concatenate(encoded["input_ids"])
        if not self.length_is_known and max(map(len, encoded["input_ids"])) > LONGEST:
            raise UserError(
                f"A text has over {LONGEST:,} tokens, and {self.name} does not say where training "
                "cut its texts. Give that length with --max-length."
            )
        # A tokenizer may have more tokens than the model, as long as no text produces them.
        if tokens.max(initial=0) >= getattr(self.config, "vocab_size", NO_LIMIT):
            raise UserError(
                f"The tokenizer gives tokens that {self.name} does not have. {USE_TOKENIZER}"
            )
        names = [name for name in encoded if name in self.arguments]
        empty = {"input_ids": [self.tokenizer.eos_token_id or 0], "attention_mask": [1]}
        return [
            {name: encoded[name][row] or empty.get(name, [0]) for name in names}
            for row in range(len(texts))
        ]

    @quietly()
    @torch.no_grad()
    def _answers(self, texts: Sequence[Text]) -> Answers:
        """Texts of one length share a batch, so there is no padding. BART also needs them to have
        as many end tokens."""
        rows, alike = self._encoded(texts), defaultdict(list)
        for index, row in enumerate(rows):
            ids = row["input_ids"]
            alike[len(ids), ids.count(self.tokenizer.eos_token_id)].append(index)
        logits = np.zeros((len(rows), len(self.labels)))
        for (length, _), indices in alike.items():
            # Without a padding token, a causal classifier refuses more than one text.
            alone = getattr(self.config, "pad_token_id", None) is None
            size = 1 if alone else max(1, BATCH_TOKENS // length)
            for first in range(0, len(indices), size):
                batch = indices[first : first + size]
                found = self._logits({name: [rows[i][name] for i in batch] for name in rows[0]})
                logits[batch, -found.shape[1] :] = found.cpu().numpy()
        return Answers(logits, logits.argmax(1))

    def _logits(self, inputs: dict[str, list[list[int]]]) -> torch.Tensor:
        tensors = {name: torch.tensor(ids, device=self.device) for name, ids in inputs.items()}
        try:
            logits: torch.Tensor = self.model(**tensors).logits
        except (ValueError, IndexError, RuntimeError) as error:
            raise UserError(
                f"{self.name} fails on these texts: {cause_of(error)}. Check --tokenizer and "
                f"--max-length. Otherwise: {WAY_ON}"
            ) from None
        return logits
