"""The specs of an audit's own stages."""

from genvsdisc.store.specs.base import Spec
from genvsdisc.store.specs.results import AttackSettings


class DetailsSpec(Spec):
    """The ids, class names and groups of a user's own data set."""

    stage, version, runner = "prepare", 1, "genvsdisc.audit.stages:run_details"

    digests: tuple[str, str]


class ExposedSpec(Spec):
    """The training rows that the best attack on one scoring finds."""

    stage, version, runner = "attack", 1, "genvsdisc.audit.stages:run_exposed"

    settings: AttackSettings
    scoring: str
    attack_versions: tuple[str, ...] = ()  # see `attacks.registry.versions`

    def rough_seconds(self) -> float:
        return 10


class AuditSpec(Spec):
    stage, version, runner = "draw", 1, "genvsdisc.audit.page:run"

    models: str  # their size and origin, in words
    scale: str
    show_text: bool
    source: str  # the name of the file, without its folder
    digest: str
    warnings: tuple[str, ...]  # on how it was read
