"""The audit of one model that the user trained: from the model itself, or from its scores."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.attacks.blind import blind_scores
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.users import assess_outputs, without_curves
from genvsdisc.audit import page
from genvsdisc.audit.advice import listed, verdict
from genvsdisc.audit.examine import Examined, by_group, exposed_rows
from genvsdisc.audit.names import GIVEN
from genvsdisc.audit.summary import models_of
from genvsdisc.classifiers.base import Classifier
from genvsdisc.data.readers.labelled import Labelled
from genvsdisc.data.readers.tables import column_name
from genvsdisc.data.rows import Ints
from genvsdisc.errors import UserError
from genvsdisc.metrics import roc
from genvsdisc.store.keys import digest

DIFFERENT_AUROC = 0.52  # the files differ if an interval for a blind attack lies above this
TITLE = "What does this model leak?"


def _codes(read: Labelled, classes: list[str]) -> Ints:
    """By the model's names for its classes, or failing that, as their numbers from 0."""
    written, known = list(read.labels.categories), [column_name(name) for name in classes]
    folded = list(map(column_name, written))
    merged = len({name.casefold() for name in classes}) < len(classes)  # as the reader takes them
    if all(classes.count(name) == 1 for name in written) and not merged:
        indices = list(map(classes.index, written))
    elif all(known.count(name) == 1 for name in folded) and len(set(folded)) == len(folded):
        indices = list(map(known.index, folded))
    elif all(
        re.fullmatch(r"\d{1,4}", name) and int(name) < len(classes) for name in written
    ) and not any(map(str.isdecimal, known)):
        indices = list(map(int, written))
    else:
        raise UserError(
            f"{read.origin} has the labels {listed(written)}, but the model's id2label has "
            f"{listed(classes)}. Write the labels as those, or as their numbers from 0."
        )
    codes: Ints = np.array(indices)[read.labels.codes]
    return codes


def rows_of(
    members: Labelled, others: Labelled, classes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Each text once, with the warnings. One that was trained on is a member wherever it recurs."""
    frames, warnings = [], []
    for read in (members, others):
        columns = {"text": read.texts, "label": _codes(read, classes), "id": read.ids}
        groups = {f"group/{name}": np.asarray(values) for name, values in read.groups.items()}
        frame = pd.DataFrame(columns | groups).assign(member=read is members)
        frames.append(frame.drop_duplicates("text"))
        warnings += [f"{Path(read.origin).name}: {remark}" for remark in read.remarks]
    rows = pd.concat(frames).drop_duplicates("text").reset_index(drop=True)
    if shared := sum(map(len, frames)) - len(rows):
        warnings.append(f"{shared:,} non-members have the text of a member, and are left out.")
    if min(rows["member"].sum(), (~rows["member"]).sum()) < 2:
        raise UserError(
            "An attack needs at least 2 members, and 2 non-members with other texts. Give rows "
            "that the model was not trained on as --nonmembers."
        )
    return rows, warnings


def _blind(rows: pd.DataFrame) -> tuple[float, list[str]]:
    """The blind control's AUROC, and a warning if it or the texts' lengths tell the files apart."""
    member, texts = rows["member"].to_numpy(), list(rows["text"])
    scores = blind_scores(texts, rows["label"].to_numpy(), member)
    lengths = np.array(list(map(len, texts)), dtype=float)
    tests = {
        "words and labels": scores,
        "lengths": lengths if roc.auroc(lengths, member) > 0.5 else -lengths,
    }
    for what, values in tests.items():
        if roc.auroc_interval(values, member, cross_fitted=values is scores)[0] > DIFFERENT_AUROC:
            warning = (
                f"The two files differ in distribution: their {what} alone tell them apart, with "
                f"no model (AUROC {roc.auroc(values, member):.2f}). The attacks measure that as "
                "well as leakage. Take non-members from the same source and period, as by a "
                "random split."
            )
            return roc.auroc(scores, member), [warning]
    return roc.auroc(scores, member), []


def audit_model(
    model: Classifier,
    name: str,
    members: Labelled,
    others: Labelled,
    out: Path,
    *,
    show_text: bool,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    rows, warnings = rows_of(members, others, model.labels)
    blind, difference = _blind(rows)
    # Members and non-members share batches, so not even rounding can tell them apart.
    rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    answers = model.answers(
        rows["text"], lambda done: tell(f"Scored {done:,} of {len(rows):,} texts")
    )
    if not np.isfinite(answers.logits).all():
        raise UserError(f"{name} gives logits that are not finite. Check its weights.")
    outputs = Outputs(rows["member"].to_numpy(), rows["label"].to_numpy(), **vars(answers))
    view, report = assess_outputs(outputs, model.likelihood, tell)
    about = page.About(
        title=TITLE,
        source=f"{name}, on {Path(members.origin).name} and {Path(others.origin).name}",
        digest=digest([members.digest, others.digest]),
        warnings=[*difference, *warnings, *report["warnings"]],
        notes=[],
        labels=model.labels,
        ids=list(rows["id"]),
        texts=list(rows["text"]) if show_text else None,
    )
    groups = {column.removeprefix("group/"): rows[column] for column in rows.filter(like="group/")}
    return write(out, view, report, about, groups, blind, differ=bool(difference))


def write(
    out: Path,
    view: View,
    report: dict[str, Any],
    about: page.About,
    attributes: Mapping[str, Any] = {},
    blind: float | None = None,
    *,
    differ: bool = False,
) -> dict[str, Any]:
    """Writes index.html, exposed.csv and audit.json, and returns the last."""
    groups, missed = by_group(view.outputs, list(about.labels), attributes)
    one = Examined(GIVEN, 0, report, groups, missed, exposed_rows(view, report), None, blind)
    models = models_of([one])
    advice = verdict(models.iloc[0], differ=differ)
    note = (
        f"All {report['n_members']:,} members and {report['n_nonmembers']:,} non-members were "
        "attacked. Any training row that was not given was never assessed."
    )
    page.write(out / "index.html", [one], models, None, advice, replace(about, notes=[note]))
    numbers = without_curves(report) | {
        "verdict": advice,
        "blind_auroc": blind,
        "groups": groups["groups"],
        "worst_group": groups["worst_group"],
        "missed": missed,
        "source": about.source,
        "digest": about.digest,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "warnings": about.warnings,
    }
    (out / "audit.json").write_text(json.dumps(numbers, indent=1))
    return numbers
