"""The report: its page, its verdicts, and those verdicts under other choices."""

import json
import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.metrics.controls import trained_models
from genvsdisc.models.registry import SCORINGS
from genvsdisc.papers.claims import Claim
from genvsdisc.papers.records import Artefact
from genvsdisc.papers.registry import ARTEFACTS, PAPERS
from genvsdisc.plotting import style
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.report import evidence, html, ledger, pictures, sensitivity
from genvsdisc.report.choices import CHOICES
from genvsdisc.report.comparison import beside
from genvsdisc.report.findings import answers, corrections
from genvsdisc.report.specs import HISTORY, ReportSpec
from genvsdisc.report.verdicts import NOT_RUN, ON_DEPTH, Judgement, is_leakage
from genvsdisc.store.folders import Task, read_manifest

VERDICTS = ("reproduced", "contradicted", "consistent", "inconsistent", "inconclusive")


def _command(target: str, spec: ReportSpec) -> str:
    return f"genvsdisc run {target} --config {spec.options}"


def _entry(artefact: Artefact, folder: Path | None, spec: ReportSpec) -> dict[str, Any]:
    """What the page shows of one figure or table. `folder` is None if it has not been drawn."""
    name = artefact.name
    entry: dict[str, Any] = {
        "id": name.replace("/", "-"),
        "title": artefact.title,
        "caption": artefact.caption,
        "command": _command(artefact.files[0], spec),
        "obstacle": spec.obstacles.get(name),
        "built": folder is not None,
    }
    if folder is None:
        return entry
    stem = folder / Path(name).name
    picture = stem.with_suffix(".png")
    return entry | {
        **json.loads((folder / "content.json").read_bytes()),
        "image": html.embedded(picture) if picture.exists() else None,
        "beside": beside(name, pd.read_csv(stem.with_suffix(".csv"), low_memory=False)),
        "folder": f"draw/{folder.name}",
        "manifest": read_manifest(folder),
    }


def _accuracies(claim: Claim, own: Judgement) -> str:
    """Those of the models behind a claim on leakage."""
    if not (own.pairs and is_leakage(claim)):
        return ""
    means = trained_models(own.pairs.used).groupby("paradigm", sort=False)["accuracy"].mean()
    return f"Accuracy: {', '.join(f'{style.label(name)} {x:.2f}' for name, x in means.items())}."


def _line(
    claim: Claim, own: Judgement, others: dict[str, Judgement], spec: ReportSpec
) -> dict[str, Any]:
    """What the page shows of one claim."""
    depth = [remark for remark in own.remarks if remark.startswith(ON_DEPTH)]
    return {
        "remarks": [remark for remark in own.remarks if remark not in depth],
        "depth": " ".join(depth),  # it would recur on nearly every line
        "claim": claim,
        "text": ledger.worded(claim, own),
        "own": own,
        "kept": spec.snapshot.get(claim.text),
        "test": ledger.described(own.tested or claim),
        "accuracies": _accuracies(claim, own),
        "departures": ledger.departures_of(own.tested or claim, spec.departures),
        "changes": sensitivity.changes(own, others),
        "others": {name: other for name, other in others.items() if other.effect is not None},
    }


def _not_run(claims: list[Claim], target: str, spec: ReportSpec) -> dict[str, list[Claim]]:
    """These claims, by the command that would test them."""
    by_remedy: dict[str, list[Claim]] = {}
    for stated in claims:
        claim = stated.stand_in if stated.stand_in and spec.scale != "paper" else stated
        file = ARTEFACTS[claim.shown_in].files[0] if claim.shown_in else target
        remedy = spec.obstacles.get(claim.shown_in) or _command(f"{file} report", spec)
        by_remedy.setdefault(remedy, []).append(stated)
    return by_remedy


def _curves(task: Task, attacks: pd.DataFrame | None) -> str | None:
    if HISTORY not in task.upstream or attacks is None:
        return None
    history = pd.read_parquet(task.upstream[HISTORY] / "results.parquet")
    majority = attacks.groupby("dataset")["majority_accuracy"].median().to_dict()
    pictures.training_curves(history, majority, task.output / "training.png")
    return html.embedded(task.output / "training.png")


def run(spec: ReportSpec, task: Task) -> None:
    tables = evidence.load(spec, task.upstream)
    judged = ledger.ledger(tables, spec.departures)
    varied = sensitivity.sensitivity(judged, tables, spec.affected)
    claims = ledger.as_table(judged, spec.departures, spec.scale)
    write_csv(claims.round(4), task.output / "claims.csv")
    write_csv(sensitivity.as_table(varied).round(4), task.output / "sensitivity.csv")
    on_attacks = (claim.evidence.name for claim in judged if is_leakage(claim))
    attacks = next((tables[name] for name in on_attacks if name in tables), None)
    with style.paper():
        pictures.sensitivity_picture(judged, varied, task.output / "sensitivity.png")
        pictures.headline_picture(judged, task.output / "headlines.png")
        curves = _curves(task, attacks)

    entries = {name: _entry(a, task.upstream.get(name), spec) for name, a in ARTEFACTS.items()}
    tested = [claim for claim, own in judged.items() if own.verdict != NOT_RUN]
    sections = [
        {
            "paper": paper,
            "lines": [_line(c, judged[c], varied[c], spec) for c in paper.claims if c in tested],
            "not_run": _not_run([c for c in paper.claims if c not in tested], name, spec),
            "entries": [entries[a.name] for a in (*paper.artefacts, *paper.extras)],
        }
        for name, paper in PAPERS.items()
    ]
    tally = Counter(judged[claim].verdict for claim in tested if not claim.is_identity)
    opening = answers(judged, spec.snapshot)
    counts = {word: tally[word] for word in VERDICTS if tally[word]}
    lacks_choices = any(own.verdict == NOT_RUN for c in tested for own in varied[c].values())
    html.render(
        "report.html",
        task.output / "index.html",
        scale=spec.scale,
        options=spec.options,
        digest=task.scratch.name.rpartition("-")[2],  # its key
        answers=opening,
        headlines=html.embedded(task.output / "headlines.png"),
        corrections=list(corrections(judged, spec.snapshot)),
        snapshot=spec.snapshot,
        paradigms=[scoring.description for scoring in SCORINGS.values()],
        counts=counts,
        sections=sections,
        choices=CHOICES,
        sensitivity=html.embedded(task.output / "sensitivity.png"),
        sensitivity_command=_command("sensitivity", spec) if lacks_choices else None,
        curves=curves,
    )
    lines = [f"The {x.paper.title.lower()} says that {x.claim}. {x.phrase}" for x in opening]
    summary = "".join(f"{textwrap.fill(line, 100)}\n" for line in [*lines, "Open the report:"])
    (task.output / "summary.txt").write_text(summary, "utf-8")
