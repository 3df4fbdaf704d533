"""The specs of an audit's own stages."""

from genvsdisc.store.specs.base import Frozen, Seed, Spec, TrainingSize
from genvsdisc.store.specs.results import AttackSettings


class DetailsSpec(Spec):
    """The ids, class names and groups of a user's own data set."""

    stage, version, runner = "prepare", 1, "genvsdisc.audit.stages:run_details"

    digests: tuple[str, str]


class BaselineSpec(Spec):
    """A candidate that is fitted in one step, and its logits. That takes seconds, so
    they share a folder."""

    stage, version, runner = "extract", 3, "genvsdisc.audit.fitting:run"
    is_urgent = True

    kind: str
    n_train: TrainingSize
    seed: Seed
    with_validation: bool = False  # it is trained on those rows too
    epsilon: float | None = None

    def rough_seconds(self) -> float:
        return 3


class ExamineSpec(Spec):
    """Every attack on one scoring, the findings, and how exposed each training row is."""

    stage, version, runner = "attack", 4, "genvsdisc.audit.stages:run_examine"

    settings: AttackSettings
    scoring: str
    attack_versions: tuple[str, ...]  # see `attacks.registry.versions`

    def rough_seconds(self) -> float:
        return self.settings.folds * self.settings.trees / 25


class Entry(Frozen):
    """One line of an audit. Entry i has the upstream folders exam<i>, logits<i> and data<i>."""

    name: str
    scoring: str  # the stem of its file of logits
    seed: Seed
    base: str | None  # the hub id of the published model that it is made from, or its folder's name
    stored: dict[str, str]  # the folders from which it can be exported


class AuditSpec(Spec):
    stage, version, runner = "draw", 6, "genvsdisc.audit.comparison:run"

    entries: tuple[Entry, ...]
    notes: tuple[str, ...]  # on the models' sizes and budgets
    scale: str
    show_text: bool
    source: str  # the name of the file, without its folder
    digest: str
    warnings: tuple[str, ...]
    grouped: bool  # the user named groups
    tested: bool  # the user gave the held-out rows
    epsilon: float | None  # if every model is private
    command: str | None  # repeats this audit with an epsilon
