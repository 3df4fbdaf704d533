"""The spec of the report."""

from typing import Any

from genvsdisc.store.specs.base import Frozen, Spec


class Standing(Frozen):
    """What one table of evidence is fit to show."""

    whole: bool  # nothing that the settings ask for is missing
    as_published: bool  # it is from the paper's own data and models, with no subset or stand-in


class ReportSpec(Spec):
    """Its upstream nodes are the artefacts, by name, and the evidence, as <name>-<number>."""

    stage, version, runner = "draw", 1, "genvsdisc.report.page:run"

    scale: str
    options: str  # the --config values with which an artefact can be built again
    obstacles: dict[
        str, str
    ]  # for each artefact that these settings cannot give: why, and a remedy
    standings: dict[str, Standing]  # by evidence
    sizes: tuple[str, ...]  # the names of the model sizes, from small to large
    toys: dict[str, dict[str, Any]]  # the base point of each simulated sweep, by evidence
