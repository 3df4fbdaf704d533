"""Writes an audit's page and its audit.json, for one model or for several."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.audit import page
from genvsdisc.audit.candidates import is_own_model
from genvsdisc.audit.examine import Examined
from genvsdisc.audit.summary import controls_pass, groups_of
from genvsdisc.metrics.groups import on_small_groups

# Of the first seed's model, as `genvsdisc attack` gives them.
REPORTED = ("attacks", "utility", "n_members", "n_nonmembers", "likelihood", "leak", "strongest")


def write(
    path: Path,
    examined: Sequence[Examined],
    models: pd.DataFrame,
    choice: str | None,
    advice: Sequence[str],
    about: page.About,
    own_fields: dict[str, Any],
) -> dict[str, Any]:
    """`path` is the page's. Returns what audit.json holds: `own_fields`, and those of any audit."""
    firsts = {one.name: one for one in reversed(examined)}
    small = on_small_groups(firsts[choice or examined[0].name].groups)
    about = replace(about, warnings=[*about.warnings, *small])
    page.write(path, examined, models, choice, advice, about)
    results = json.loads(models.to_json(orient="index", double_precision=15))
    for name, result in results.items():
        result |= {key: firsts[name].report[key] for key in REPORTED}
        result |= {"blind_auroc": firsts[name].blind_auroc, "leakage": models.at[name, "leakage"]}
    numbers = own_fields | {
        "models": results,
        "groups": groups_of([one for one in examined if is_own_model(one.name)]),
        "controls_pass": controls_pass(examined),
        "labels": list(about.labels),
        "source": about.source,
        "digest": about.digest,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "notes": about.notes,
        "warnings": about.warnings,
    }
    path.with_name("audit.json").write_text(json.dumps(numbers, indent=1))
    return numbers
