"""A causal language model as a classifier. A class's logit is the log-probability of the filled
template, without the fixed tokens at either end. So it is log p(text | label) for a model that
reads the label, and log p(text) + log p(label | text) for one that writes it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import deepcopy
from itertools import chain, permutations
from os.path import commonprefix
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from genvsdisc.classifiers.base import Given
from genvsdisc.classifiers.prompts import Prompt
from genvsdisc.classifiers.tuned import LONGEST, Encoded, Tuned, positions
from genvsdisc.data.rows import Answers, Floats, Ints
from genvsdisc.errors import UserError, listed
from genvsdisc.models.published import quietly

BATCH_TOKENS = 1024  # each has a logit for every token of the vocabulary
IGNORED = -100  # a target that adds nothing to the loss
LEAST_MASS = 0.1  # what a model that writes labels must give to all of them together


def _shared(sequences: Sequence[list[int]]) -> int:
    """The number of tokens with which they all begin."""
    return len(commonprefix(sequences))  # noqa: RUF071


def _hidden(sequences: Sequence[list[int]]) -> tuple[int, int] | None:
    """The positions of two, of which the second begins with all of the first."""
    pairs = permutations(range(len(sequences)), 2)
    return next(
        ((a, b) for a, b in pairs if sequences[b][: len(sequences[a])] == sequences[a]), None
    )


def _log_p(logits: Tensor, targets: Tensor) -> Tensor:
    """(B, T), from (B, T, V) and (B, T). An adapter may have put tokens of its own first."""
    losses = cross_entropy(
        logits[:, -targets.shape[1] :].flatten(0, 1), targets.flatten(), reduction="none"
    )
    return -losses.view_as(targets).double()


@torch.no_grad()
def _joint(model: Any, rows: Sequence[Encoded]) -> Floats:
    """(B, K). The rows' stems are equally long. Each is read once, and then each of its endings."""
    stems = torch.tensor([row["stem"] for row in rows], dtype=torch.long, device=model.device)
    length, found = stems.shape[1], []
    on_stem, last, cache = stems.new_zeros(len(rows), 1), None, None
    if length:
        read = model(input_ids=stems, use_cache=True)
        on_stem = _log_p(read.logits, torch.cat([stems[:, 1:], on_stem + IGNORED], 1))
        on_stem, last, cache = on_stem.roll(1, 1), read.logits[:, -1:], read.cache
    for k in range(len(rows[0]["endings"])):
        endings = [stems.new_tensor(row["endings"][k]) for row in rows]
        targets = pad_sequence(endings, batch_first=True, padding_value=IGNORED)
        # Nothing predicts a sequence's first token.
        parts = [on_stem if last is None else torch.cat([on_stem, _log_p(last, targets[:, :1])], 1)]
        if targets.shape[1] > 1:  # padding on the right changes nothing before it
            earlier = {"cache": deepcopy(cache)} if length else {}
            logits = model(input_ids=targets[:, :-1].clamp(min=0), **earlier).logits
            parts.append(_log_p(logits, targets[:, 1:]))
        log_p = torch.cat(parts, 1).cpu().numpy()  # (B, the longest sequence)
        found.append([own[row["starts"][k] :].sum() for own, row in zip(log_p, rows, strict=True)])
    return np.array(found).T


def _whole(row: Encoded) -> Encoded:
    return row | {"stem": [], "endings": [row["stem"] + ending for ending in row["endings"]]}


def only_at(row: Encoded, label: int) -> Encoded:
    """The row with one class alone, whose tokens then take one pass."""
    return row | {"endings": [row["endings"][label]], "starts": [row["starts"][label]]}


class Model(Tuned):
    use, likelihood = "causal", "sum"

    def __init__(self, name: str, given: Given) -> None:
        assert given.prompt is not None
        prompt, labels = Prompt.of(given.prompt), list(given.labels or ())
        if not 2 <= len(labels) == len(set(labels) - {""}):
            raise UserError("A language model needs its classes' words. Give two or more --labels.")
        super().__init__(name, given)
        self.labels, self.length_is_known = labels, bool(given.max_length)
        self.longest = min(given.max_length or LONGEST, positions(self.model))
        self.cached = True
        self._take(prompt)
        self.cached = self._cache_is_exact()

    def _cache_is_exact(self) -> bool:
        """Some models and adapters do not go on from a cache as they would have in one pass."""
        row = {"stem": [3, 4, 5], "endings": [[6, 7, 8]], "starts": [1]}
        try:
            cached = _joint(self.model, [row])
        except (ValueError, IndexError, RuntimeError, AttributeError, TypeError):
            return False
        return np.allclose(cached, _joint(self.model, [_whole(row)]), atol=1e-3)

    def _take(self, prompt: Prompt) -> None:
        one, other = (prompt.tokens(self.tokenizer, text, self.labels) for text in ("a", ""))
        if pair := _hidden(one):
            a, b = (self.labels[k] for k in pair)
            raise UserError(
                f"In tokens, the label '{b}' begins with all of '{a}', so it could never win. "
                "Check --labels, and end --prompt with what followed the label in training, "
                f"such as {self.tokenizer.eos_token or 'a full stop'}."
            )
        if (least := max(map(len, one))) > self.longest:
            raise UserError(f"--prompt alone takes {least} tokens. Give a larger --max-length.")
        self.prompt = prompt
        self.starts = [max(1, _shared(pair)) for pair in zip(one, other, strict=True)]
        # Closing tokens are not scored: an end token is often masked in training, as padding.
        alike = one if prompt.writes_label else [one[0], other[0][self.starts[0] :]]
        self.tail = _shared([tokens[::-1] for tokens in alike])
        while _hidden([tokens[: len(tokens) - self.tail] for tokens in one]):
            self.tail -= 1  # they are needed to tell one label from another
        shown = self.tokenizer.decode(prompt.tokens(self.tokenizer, "{text}", ["{label}"])[0])
        self.note = (
            f"It was fed {shown!r}, with the labels {listed(self.labels)}. A text was cut so that "
            f"all of that fits in {self.longest:,} tokens."
        )

    def _write(self, folder: Path) -> dict[str, Any]:
        raise UserError("A language model is not saved again. Keep its own folder and its prompt.")

    def _encoded(self, text: str) -> Encoded:
        ids = self.prompt.tokens(self.tokenizer, text, self.labels)
        own = self.tokenizer(text, add_special_tokens=False)["input_ids"]
        while (over := max(map(len, ids)) - self.longest) > 0 and own:
            own = own[:-over]
            ids = self.prompt.tokens(self.tokenizer, self.tokenizer.decode(own), self.labels)
        stem = _shared(ids)
        row = {"stem": ids[0][:stem], "endings": [x[stem : len(x) - self.tail] for x in ids]}
        tail = ids[0][len(ids[0]) - self.tail :]
        return row | {"tail": tail, "starts": self.starts, "cached": self.cached}

    def encoded(self, texts: Sequence[str]) -> list[Encoded]:
        rows = list(map(self._encoded, texts))
        self.require_known(max(chain(row["stem"], *row["endings"])) for row in rows)
        return rows

    @staticmethod
    def scored(model: Any, rows: Sequence[Encoded]) -> Answers:
        rows = [row if row["cached"] else _whole(row) for row in rows]
        lengths = np.array([[len(row["stem"]) + len(x) for x in row["endings"]] for row in rows])
        longest, alike = lengths.max(1), defaultdict(list)
        for index in np.argsort(-longest, kind="stable"):
            alike[len(rows[index]["stem"])].append(index)
        logits = np.zeros(lengths.shape)
        for left in alike.values():
            while left:
                size = max(1, BATCH_TOKENS // longest[left[0]])
                batch, left = left[:size], left[size:]
                logits[batch] = _joint(model, [rows[index] for index in batch])
        n_tokens = (lengths - [row["starts"] for row in rows]).min(1).clip(min=1)
        return Answers(logits, logits.argmax(1), n_tokens)

    @staticmethod
    def example(row: Encoded, label: int, *, answer_only: bool) -> dict[str, Any]:
        """The answer is what follows both the stem and the words before the text."""
        ids = row["stem"] + row["endings"][label] + row["tail"]
        skipped = max(len(row["stem"]), row["starts"][label]) if answer_only else 0
        targets = [IGNORED] * skipped + ids[skipped:]
        return {"input_ids": ids, "attention_mask": [1] * len(ids), "labels": targets}

    @torch.no_grad()
    def _next_tokens(self, rows: Sequence[Encoded]) -> Tensor:
        """(B, V): the probabilities of the token after each stem."""
        stems = (torch.tensor([row["stem"]], device=self.model.device) for row in rows)
        return torch.cat([self.model(input_ids=x).logits[:, -1].softmax(1) for x in stems])

    def _fit(self, prompt: Prompt, texts: Sequence[str], label: Ints) -> float:
        """The mean log-probability of what it was surely tuned to write: the label, or the text."""
        self._take(prompt)
        rows = [only_at(row, k) for row, k in zip(self.encoded(texts), label, strict=True)]
        if prompt.writes_label:
            rows = [row | {"starts": [len(row["stem"])]} for row in rows]
        return float(self.scored(self.model, rows).logits.mean())

    @quietly()
    def try_on(self, texts: Sequence[str], label: Ints) -> None:
        """On a few members. A model with a chat template may have been tuned with or without it,
        so the better fit decides. Then one that does not write these labels is refused."""
        if self.tokenizer.chat_template and not self.prompt.is_chat:
            readings = [self.prompt]
            if not any(token in self.prompt.whole for token in self.tokenizer.all_special_tokens):
                readings.append(self.prompt.as_chat())
            self._take(max(readings, key=lambda prompt: self._fit(prompt, texts, label)))
        if not self.prompt.writes_label:
            return
        rows = self.encoded(texts)
        shares = self._next_tokens(rows)
        firsts = [list({ending[0] for ending in row["endings"]}) for row in rows]
        mass = np.mean([own[ids].sum().item() for own, ids in zip(shares, firsts, strict=True)])
        if mass < LEAST_MASS:
            usual = Counter(map(self.tokenizer.decode, shares.argmax(1).tolist())).most_common(4)
            raise UserError(
                f"After this prompt, {self.name} begins one of the labels {listed(self.labels)} "
                f"with a chance of only {mass:.1%}. It would write "
                f"{listed(repr(token) for token, _ in usual)}. Give the --prompt that it was tuned "
                "on, to the last space, and with --labels its words for the classes 0, 1 and so on."
            )
