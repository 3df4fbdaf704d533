"""The specs of the stages that give rows, tokens and downloaded weights."""

from typing import Annotated, Literal

from pydantic import Field

from genvsdisc.store.specs.base import Count, Frozen, Positive, Seed, Spec

# A hub id, or the size of a BPE vocabulary to fit: 256 bytes and their merges.
Tokenizer = Annotated[
    Annotated[int, Field(ge=256)] | Annotated[str, Field(pattern=r"[A-Za-z]")],
    Field(union_mode="left_to_right"),
]


class HubSource(Frozen):
    kind: Literal["hub"]
    id: str
    config: str | None
    revision: str


class LocalSource(Frozen):
    kind: Literal["local"]
    sha256: dict[str, str]  # by split


class InstalledSource(Frozen):
    kind: Literal["installed"]
    sha256: str


class GeneratedSource(Frozen):
    kind: Literal["generated"]
    rows: Positive


class FileSource(Frozen):
    kind: Literal["file"]
    digest: str  # of the rows as read; the rest follows from them
    classes: Positive
    rows: Positive
    mean_tokens: Positive
    test_rows: Count = 0  # the last ones, which are held out, and which `rows` does not count
    keeps_repeats: bool = False  # for a private audit of a file that has some: see `data.roles`


class OwnGroups(Frozen):
    """The attributes of a user's own rows. They enter only the keys that depend on them."""

    digest: str
    count: Positive  # of values: see `data.training_groups`


class Described(Frozen):
    """What planning needs to know of a user's own data."""

    source: FileSource
    details_digest: str  # of the ids and the groups
    classes: tuple[str, ...]
    warnings: tuple[str, ...]
    repeats: int  # rows with an earlier row's text, which `source.rows` does not count
    all_rows: int  # as `source.rows`, but with those
    groups: OwnGroups | None
    lacking: str  # names a group that no row of some class has, if there is one


Source = HubSource | LocalSource | InstalledSource | GeneratedSource | FileSource


class Roles(Frozen):
    """The most rows that each role takes from another split; see `data.roles`."""

    seed: Seed
    nonmember: Positive
    validation: Positive
    population: Count
    tokenizer: Count
    # These also cut a published split, which is otherwise used whole.
    max_nonmembers: Annotated[Positive, Field(ge=8)] | None = None
    max_validation: Annotated[Positive, Field(ge=8)] | None = None
    per_group: Count = 0  # more rows are held out until each group has this many


IDLE_ROLES = ("duplicate", "unused")  # no model is trained or tested on these rows


class DataSpec(Spec):
    stage, version, runner = "prepare", 1, "genvsdisc.data.prepare:run"

    dataset: str
    classes: Positive
    source: Source = Field(discriminator="kind")
    roles: Roles
    groups: OwnGroups | None = None


class TokensSpec(Spec):
    stage, version, runner = "tokenize", 1, "genvsdisc.data.tokens:run"

    tokenizer: Tokenizer
    max_length: Positive
    public: bool = False  # it is fitted on published film reviews, and on none of the rows
    no_rare_terms: bool = False  # for a user's own texts, since the tokenizer may be exported


class FetchSpec(Spec):
    """The weights of a pretrained model."""

    stage, version, runner = "fetch", 1, "genvsdisc.data.hub:fetch_weights"

    hub_id: str


STYLES = ("shakespearean", "genz")  # of the lower and of the upper half of the labels
API_BACKENDS = ("anthropic", "openai")
MODEL_BACKENDS = (*API_BACKENDS, "transformers")
Backend = Literal["rules", "file", "transformers", "openai", "anthropic"]


class Prompts(Frozen):
    """Each style, as it is described to a language model."""

    shakespearean: str
    genz: str


class RewriteSpec(Spec):
    stage, version, runner = "rewrite", 1, "genvsdisc.data.rewriting.rewrite:run"

    backend: Backend
    model: str | None  # for a file, its SHA-256
    prompts: Prompts | None


class StyledSpec(Spec):
    """The rows of upstream `rewrites`, each in the style that its label makes likely."""

    stage, version, runner = "prepare", 1, "genvsdisc.data.rewriting.styled:run"

    dataset: str
    classes: int
    correlation: float


class QualitySpec(Spec):
    """The quality of the rewrites. It needs the texts, so it is stored beside the logits."""

    stage, version, runner = "extract", 1, "genvsdisc.data.rewriting.quality:run"

    dataset: str
