"""Where and how a job runs. Nothing here enters a key, so it may differ between machines."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from genvsdisc.errors import known_encoding
from genvsdisc.store.specs.base import Count, Frozen, Positive, Real, _listed

# Unlike that of `Path`, this expansion leaves alone a name such as Excel's ~$data.xlsx.
File = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)).absolute())]  # noqa: PTH111
Column = Annotated[str, BeforeValidator(str)]  # its name, or its position from 1
Columns = Annotated[tuple[Column, ...], BeforeValidator(lambda v: _listed(v) if v else ())]


def _plain_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s@?]+", url):
        raise ValueError("give http(s)://HOST/PATH, with no key or password: it is kept in logs.")
    return url


class Access(Frozen):
    """How a rewriter is reached. API keys are read from the environment, by the worker."""

    path: File | None = None
    base_url: Annotated[str, AfterValidator(_plain_url)] | None = None
    concurrency: Positive = 1
    retries: Count = 0
    max_requests: Count = 0
    max_tokens: Count = 4_000_000


class NamedColumns(Frozen):
    """Of a user's table. Those that are not named are found."""

    text: Column | None = None
    label: Column | None = None
    groups: Columns = ()
    identities: Columns = ()  # each says whether a row has it; the other rows form no group


class OwnDataset(NamedColumns):
    """A user's labelled texts, in a file or on the hub."""

    path: File | None = None
    test: File | None = None  # rows to hold out, in place of some of the others
    hub: str | None = None
    config: str | None = None
    revision: Annotated[str, BeforeValidator(str)] | None = None
    encoding: Annotated[str, AfterValidator(known_encoding)] | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.path is None) == (self.hub is None):
            raise ValueError("give either `path`, for a file, or `hub`, for a data set's id.")
        if self.path and (self.config or self.revision):
            raise ValueError("`config` and `revision` are for a `hub` data set.")
        return self

    @property
    def name(self) -> str:
        return str(self.path or self.hub)

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.path, self.test) if path]


class Execution(Frozen):
    """Where and how work runs. It changes no mathematics: only rounding and dropout's draws."""

    results: Path
    data_dir: Path | None = None
    device: str = "cpu"
    checkpoint_seconds: Real = 60
    batch_tokens: Positive = 4096
    gradient_checkpointing: bool | Literal["auto"] = "auto"
    keep_weights: bool = True
    retrain: bool = False
    private: bool = True
    run: str = ""  # the same in every attempt at a job, and new with each command
    # Each paradigm's own rates and batch sizes.
    untuned: dict[str, set[tuple[float, int]]] = Field(default_factory=dict)
    rewriter: Access = Access()
    own_datasets: dict[str, OwnDataset] = Field(default_factory=dict)
    # Of pretrained models, by the ids that stand for them.
    folders: dict[str, Path] = Field(default_factory=dict)
