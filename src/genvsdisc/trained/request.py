"""What a user asks of the audit of a trained model, by the command or from Python."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from genvsdisc.attacks.registry import EXPOSURES, Exposure
from genvsdisc.classifiers.prompts import Prompt
from genvsdisc.errors import UserError, suggest
from genvsdisc.metrics.gate import Limits
from genvsdisc.store.specs.references import MOST_REFERENCES
from genvsdisc.system import as_typed


@dataclass(frozen=True, kw_only=True)
class Request:
    """Each field is the command's option of that name."""

    model: Any  # a path or a hub id; from Python, also an object or a function
    members: Any  # a path; from Python, also a DataFrame
    nonmembers: Any
    text: str | None = None
    label: str | None = None
    pair: str | None = None
    group: Sequence[str] = ()
    encoding: str | None = None
    tokenizer: str | None = None
    max_length: int | None = None
    labels: Sequence[str] | None = None
    prompt: str | None = None
    base: str | None = None
    references: int = 0
    serves: Exposure = "logits"
    max_auroc: float | None = None
    max_tpr: float | None = None
    min_worst_group: float | None = None
    against: Path | None = None
    out: Path | None = None
    show_text: bool = False
    cores: int | None = None
    profile: str | None = None
    configfile: Sequence[Path] = ()
    config: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.references not in (0, *range(2, MOST_REFERENCES + 1)):
            raise UserError(
                f"Give --references from 2 to {MOST_REFERENCES}, so that each row has a model that "
                "was trained on it and one that was not. Try 4."
            )
        if self.serves not in EXPOSURES:
            raise UserError(f"Unknown serves '{self.serves}'. {suggest(self.serves, EXPOSURES)}")
        if self.prompt is not None and self.pair:
            raise UserError("--prompt takes one text. Join the pair in one column, as in training.")
        if not self.references and (self.profile or self.config or self.configfile):
            raise UserError(
                "Without --references nothing is trained. Leave out --profile and --config."
            )

    @property
    def limits(self) -> Limits:
        return Limits(self.max_auroc, self.max_tpr, self.min_worst_group)

    @property
    def files(self) -> list[Path]:
        return [x for x in (self.members, self.nonmembers) if isinstance(x, Path)]

    def command(self, **changes: Any) -> str | None:
        """To be pasted. None if the model or the rows are objects in memory."""
        if not isinstance(self.model, str) or len(self.files) < 2:
            return None
        words = ["genvsdisc", "audit"]
        for field in fields(self):
            value = changes.get(field.name, getattr(self, field.name))
            if value in (field.default, []):
                continue
            flag = f"--{field.name.replace('_', '-')}"
            if field.name == "labels":
                value = ",".join(map(_quoted, value))
            elif field.name == "prompt" and not Prompt.of(value).is_chat:
                value = value.replace("\n", r"\n").replace("\t", r"\t")
            for one in value if isinstance(value, list | tuple) else [value]:
                words += [flag] if one is True else option(flag, one)
        return shlex.join(words)


def _quoted(label: str) -> str:
    return '"{}"'.format(label.replace('"', '""')) if {",", '"'} & set(label) else label


def option(flag: str, value: object) -> list[str]:
    text = as_typed(value) if isinstance(value, Path) else str(value)
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]
