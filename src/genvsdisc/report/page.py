"""report/index.html and report/claims.csv."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.artefacts.registry import ARTEFACTS, GROUPS
from genvsdisc.artefacts.spreadsheet import write_csv
from genvsdisc.plan.report import ReportSpec
from genvsdisc.plan.store import Task, read_manifest
from genvsdisc.report import evidence, html
from genvsdisc.report.comparison import beside
from genvsdisc.report.ledger import COLUMNS, ledger

VERDICTS = ("reproduced", "contradicted", "consistent", "inconsistent", "inconclusive", "not run")
SECTIONS = {
    "The membership paper": [a.name for a in GROUPS["membership"]] + ["tables/grid"],
    "The shortcut paper": [a.name for a in GROUPS["shortcut"]],
    "The tracing notes": ["figures/tracing"],
    "Beyond the papers": [a.name for a in (*GROUPS["beyond"], *GROUPS["calibrated"])],
}


def _title(name: str) -> str:
    stem = Path(name).name
    for prefix, word in (("fig", "Figure"), ("table", "Table")):
        if stem.removeprefix(prefix).isdecimal():
            return f"{word} {stem.removeprefix(prefix)}"
    return {"roc": "ROC curves"}.get(stem, stem.capitalize())


def _entry(name: str, folder: Path | None, spec: ReportSpec) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "id": name.replace("/", "-"),
        "title": _title(name),
        "command": f"genvsdisc run {ARTEFACTS[name].files[0]} --config {spec.options}",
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
    papers = claims.fillna("").groupby(claims["source"].str.partition(",")[0], sort=False)
    html.render(
        "report.html",
        task.output / "index.html",
        scale=spec.scale,
        counts=counts,
        claims={paper: own.to_dict("records") for paper, own in papers},
        sections={
            title: [_entry(name, task.upstream.get(name), spec) for name in names]
            for title, names in SECTIONS.items()
        },
    )
    tally = ", ".join(f"{count} {word}" for word, count in counts.items())
    summary = f"The papers' claims at {spec.scale} scale: {tally}. Open the report:\n"
    (task.output / "summary.txt").write_text(summary, "utf-8")
