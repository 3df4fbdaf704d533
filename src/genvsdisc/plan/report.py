"""The specs of the two pages. `specs` says how they are hashed."""

from genvsdisc.plan.shortcut import ToyPoint
from genvsdisc.plan.specs import AttackSettings, Frozen, Spec


class Standing(Frozen):
    """Of one kind of evidence."""

    whole: bool  # nothing that the settings ask for is missing
    as_published: bool  # the papers' own data and models, with no subset and no stand-in


class ReportSpec(Spec):
    """Upstream are artefacts under their own names, and evidence under <kind>-<number>."""

    stage, version, runner = "draw", 1, "genvsdisc.report.page:run"

    scale: str
    options: str  # for --config, to rebuild an artefact
    obstacles: dict[str, str]  # of the artefacts that these settings cannot give, with the remedy
    standings: dict[str, Standing]
    sizes: tuple[str, ...]  # in order
    toys: dict[str, ToyPoint]  # each family's base


class DetailsSpec(Spec):
    """The ids, class names and groups of a user's own data set."""

    stage, version, runner = "prepare", 1, "genvsdisc.audit.stages:run_details"

    digests: tuple[str, str]


class ExposedSpec(Spec):
    stage, version, runner = "attack", 1, "genvsdisc.audit.stages:run_exposed"

    settings: AttackSettings
    scoring: str

    def rough_seconds(self) -> float:
        return 10


class AuditSpec(Spec):
    stage, version, runner = "draw", 1, "genvsdisc.audit.page:run"

    models: str  # in words
    scale: str
    show_text: bool
