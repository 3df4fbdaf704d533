"""The template with which a language model was tuned to read a label, or to write one."""

import json
import re
from dataclasses import dataclass
from typing import Any

from genvsdisc.errors import UserError, cause_of

TEXT, LABEL = "{text}", "{label}"
EXAMPLE = r"'Review: {text}\nSentiment: {label}'"


@dataclass(frozen=True)
class Prompt:
    turns: tuple[tuple[str | None, str], ...]  # each one's role and content; plain text has no role

    @classmethod
    def of(cls, template: str) -> "Prompt":
        """From plain text, or from a chat's messages in JSON."""
        if re.match(r'\s*\[\s*\{\s*["\']', template):
            try:
                turns = [(str(turn["role"]), str(turn["content"])) for turn in json.loads(template)]
            except (ValueError, KeyError, TypeError) as error:
                raise UserError(
                    f"--prompt looks like a chat, but cannot be read: {cause_of(error)}. Give "
                    "JSON, with a role and a content in each message."
                ) from None
            prompt = cls(tuple(turns))
        else:  # a shell leaves these two as they are typed
            prompt = cls(((None, template.replace(r"\n", "\n").replace(r"\t", "\t")),))
        if not prompt.whole.count(TEXT) == prompt.whole.count(LABEL) == 1:
            raise UserError(f"--prompt needs {TEXT} and {LABEL} once each, as in {EXAMPLE}.")
        return prompt

    @property
    def whole(self) -> str:
        return "".join(content for _, content in self.turns)

    @property
    def is_chat(self) -> bool:
        return self.turns[0][0] is not None

    @property
    def writes_label(self) -> bool:
        return self.whole.index(LABEL) > self.whole.index(TEXT)

    def as_chat(self) -> "Prompt":
        """The assistant's turn begins with whichever of the text and the label comes last."""
        asked, last, rest = self.whole.rpartition(LABEL if self.writes_label else TEXT)
        return Prompt((("user", asked.rstrip()), ("assistant", last + rest)))

    def tokens(self, tokenizer: Any, text: str, labels: list[str]) -> list[list[int]]:
        """Of the text with each of the labels."""
        filled = [self._filled(tokenizer, {TEXT: text, LABEL: label}) for label in labels]
        framed = self.is_chat or self.whole.startswith(tokenizer.bos_token or ())
        ids: list[list[int]] = tokenizer(filled, add_special_tokens=not framed)["input_ids"]
        return ids

    def _filled(self, tokenizer: Any, values: dict[str, str]) -> str:
        """In one pass, so that a text may itself hold the words {label}."""
        messages = [
            {"role": role, "content": re.sub(r"\{(text|label)\}", lambda x: values[x[0]], content)}
            for role, content in self.turns
        ]
        if not self.is_chat:
            return str(messages[0]["content"])
        try:
            return str(tokenizer.apply_chat_template(messages, tokenize=False))
        except Exception as error:  # a chat template may raise anything
            raise UserError(
                f"The tokenizer cannot lay out --prompt as a chat: {cause_of(error)}. Give the "
                "template as plain text, with any special tokens written out."
            ) from None
