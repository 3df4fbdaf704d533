"""Writes an audit's page and its audit.json, for one model or for several."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from genvsdisc.audit import page
from genvsdisc.audit.summary import Summary
from genvsdisc.metrics.groups import on_small_groups

# Of the first seed's model, as `genvsdisc attack` gives them.
REPORTED = ("attacks", "utility", "n_members", "n_nonmembers", "likelihood", "leak", "strongest")
ABOUT = ("labels", "source", "digest", "notes", "warnings")


def write(path: Path, summary: Summary, about: page.About, own: dict[str, Any]) -> dict[str, Any]:
    """`path` is the page's. Returns what audit.json holds: its `own` fields, and any audit's."""
    models, firsts = summary.models, summary.firsts
    small = on_small_groups(firsts[about.choice or models.index[0]].groups)
    about = replace(about, warnings=[*about.warnings, *small])
    page.write(path, summary, about)
    results = json.loads(models.to_json(orient="index", double_precision=15))
    for name, result in results.items():
        result |= {key: firsts[name].report[key] for key in REPORTED}
        result |= {"blind_auroc": firsts[name].blind_auroc, "leakage": models.at[name, "leakage"]}
    numbers = own | {"models": results, "groups": summary.groups}
    numbers |= {"controls_pass": summary.controls_pass} | {k: getattr(about, k) for k in ABOUT}
    numbers["created"] = datetime.now(UTC).isoformat(timespec="seconds")
    path.with_name("audit.json").write_text(json.dumps(numbers, indent=1))
    return numbers
