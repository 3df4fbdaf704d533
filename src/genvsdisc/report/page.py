"""report/index.html and report/claims.csv."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.papers.records import Artefact
from genvsdisc.papers.registry import PAPERS
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.report import evidence, html
from genvsdisc.report.comparison import beside
from genvsdisc.report.ledger import COLUMNS, ledger
from genvsdisc.report.specs import ReportSpec
from genvsdisc.store.folders import Task, read_manifest

VERDICTS = ("reproduced", "contradicted", "consistent", "inconsistent", "inconclusive", "not run")


def _entry(artefact: Artefact, folder: Path | None, spec: ReportSpec) -> dict[str, Any]:
    """What the page shows of one figure or table. `folder` is None if it has not been drawn."""
    name = artefact.name
    entry: dict[str, Any] = {
        "id": name.replace("/", "-"),
        "title": artefact.title,
        "caption": artefact.caption,
        "command": f"genvsdisc run {artefact.files[0]} --config {spec.options}",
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


def run(spec: ReportSpec, task: Task) -> None:
    claims = ledger(evidence.load(spec, task.upstream), spec.standings, spec.scale)
    write_csv(claims[COLUMNS].round(4), task.output / "claims.csv")
    counts = {word: count for word in VERDICTS if (count := (claims["verdict"] == word).sum())}
    by_paper = claims.fillna("").groupby("paper", sort=False)
    html.render(
        "report.html",
        task.output / "index.html",
        scale=spec.scale,
        counts=counts,
        claims={paper: own.to_dict("records") for paper, own in by_paper},
        sections={
            paper: [
                _entry(a, task.upstream.get(a.name), spec)
                for a in (*paper.artefacts, *paper.extras)
            ]
            for paper in PAPERS.values()
        },
    )
    tally = ", ".join(f"{count} {word}" for word, count in counts.items())
    summary = f"The papers' claims at {spec.scale} scale: {tally}. Open the report:\n"
    (task.output / "summary.txt").write_text(summary, "utf-8")
