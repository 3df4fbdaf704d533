"""The papers, in the order of the report, and the figures and tables that they provide."""

from importlib import import_module

from genvsdisc.papers.records import Artefact, Paper

_REGISTERED = (
    "membership",
    "shortcut",
    "tracing",
    "beyond",
)

PAPERS: dict[str, Paper] = {
    name: import_module(f"{__package__}.{name}.paper").PAPER for name in _REGISTERED
}


def _artefacts() -> dict[str, Artefact]:
    found: dict[str, Artefact] = {}
    for name, paper in PAPERS.items():
        for artefact in (*paper.artefacts, *paper.extras):
            if found.setdefault(artefact.name, artefact) is not artefact:
                raise ValueError(f"{artefact.name} is taken. Put it in a folder named {name}.")
    return found


def _require_distinct_evidence() -> None:
    names = [evidence.name for paper in PAPERS.values() for evidence in paper.evidence]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"Two tables of evidence are named {repeated[0]}. Rename the new one.")


def paper_of(artefact: str) -> Paper:
    found = ARTEFACTS[artefact]
    return next(paper for paper in PAPERS.values() if found in (*paper.artefacts, *paper.extras))


def _groups() -> dict[str, list[Artefact]]:
    """The targets that stand for several artefacts."""
    groups = {"all": [artefact for paper in PAPERS.values() for artefact in paper.artefacts]}
    groups |= {name: list(paper.artefacts) for name, paper in PAPERS.items()}
    for artefact in ARTEFACTS.values():
        for target in artefact.also_in:
            groups.setdefault(target, []).append(artefact)
    return groups


ARTEFACTS = _artefacts()
GROUPS = _groups()
_require_distinct_evidence()
