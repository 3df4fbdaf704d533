"""The audit of one model that the user trained: from the model itself, or from its scores."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from genvsdisc.attacks.blind import blind_scores
from genvsdisc.attacks.findings import Compared
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.users import Assessed, assess_outputs
from genvsdisc.attacks.verdict import headline
from genvsdisc.audit import page, result
from genvsdisc.audit.advice import on_mistakes, to_try
from genvsdisc.audit.candidates import GIVEN
from genvsdisc.audit.matching import rows_of
from genvsdisc.audit.summary import Examined, Summary, by_group
from genvsdisc.classifiers.base import WAY_ON, Classifier
from genvsdisc.data.readers.labelled import Labelled
from genvsdisc.errors import UserError, listed
from genvsdisc.metrics import within_class
from genvsdisc.store.keys import digest

DIFFERENT_AUROC = 0.52  # the files differ if an interval for a blind attack lies above this
TITLE = "What does this model leak?"
REMEDY = "Check --tokenizer, --max-length, --labels and --pair against how it was trained."
DIFFER = (
    "The members and the non-members differ in their texts, so what follows may be that "
    "difference, and no leakage."
)


def _blind(texts: list[str], outputs: Outputs) -> tuple[float, list[str]]:
    """The blind control's AUROC, and a warning if it or the texts' lengths tell the files apart.
    Like the verdict, it compares within each class."""
    compared, lengths = Compared.of(outputs), np.array(list(map(len, texts)), dtype=float)
    words = blind_scores(texts, outputs.label, outputs.member)
    tests = [
        (what, *within_class.auroc(*compared.evidence(scores), cross_fitted=scores is words))
        for what, scores in (("words", words), ("lengths", lengths), ("lengths", -lengths))
    ]
    warnings = [
        f"The two files differ in distribution: their {what} alone tell them apart, with no model "
        f"(AUROC {auroc:.2f}). The attacks measure that as well as leakage. Take non-members from "
        "the same source and period, as by a random split."
        for what, auroc, (low, _) in tests
        if low > DIFFERENT_AUROC
    ]
    return tests[0][1], warnings[:1]


def _require_a_logit(name: str, outputs: Outputs) -> None:
    """A single output is a logit, or else a regression on 0 and 1, whose threshold is 0.5. The
    model's files need not say which, but its fit to the members does."""
    output, label = outputs.logits[outputs.member, 1], outputs.label[outputs.member]
    if np.mean((output - label) ** 2) < np.mean((expit(output) - label) ** 2):
        raise UserError(
            f"{name} has one output, which fits the members as a regression on 0 and 1, by squared "
            f"error, and not as a logit. {WAY_ON} For a regression, logit_0 is 0.5 and logit_1 "
            "the output."
        )


def audit_model(
    model: Classifier,
    name: str,
    members: Labelled,
    others: Labelled,
    out: Path,
    *,
    show_text: bool,
    command: str | None,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    """The `command` is that of a private audit of the members, if there can be one."""
    rows, warnings = rows_of(members, others, model.labels)
    # Members and non-members share batches, so not even rounding can tell them apart.
    rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    answers = model.answers(
        rows["fed"], lambda done: tell(f"Scored {done:,} of {len(rows):,} texts")
    )
    if not np.isfinite(answers.logits).all():
        raise UserError(f"{name} gives logits that are not finite. Check its weights.")
    outputs = Outputs(rows["member"].to_numpy(), rows["label"].to_numpy(), **vars(answers))
    if model.one_logit:
        _require_a_logit(name, outputs)
    found = assess_outputs(
        outputs, model.labels, model.likelihood, tell, distinct=True, remedy=REMEDY
    )
    blind, difference = _blind(list(rows["text"]), outputs)
    report = found.report
    if difference:
        found = replace(
            found, report=report | {"verdict": [DIFFER, *report["verdict"]], "leak": None}
        )
    notes = [model.note] if model.note else []
    if members.seconds:
        notes.append(
            "Each row was fed as the pair of {text} and then {pair}.".format(**members.columns)
        )
    if members.unused:
        notes.append(f"These columns were not fed to it: {listed(members.unused)}.")
    about = page.About(
        title=TITLE,
        source=f"{name}, on {Path(members.origin).name} and {Path(others.origin).name}",
        digest=digest(
            [x for read in (members, others) for x in (read.digest, *(read.seconds or ()))]
        ),
        warnings=[*difference, *warnings, *report["warnings"]],
        notes=notes,
        labels=model.labels,
        ids=list(rows["id"]),
        texts=list(rows["text"]) if show_text else None,
    )
    groups = {column.removeprefix("group/"): rows[column] for column in rows.filter(like="group/")}
    return write(out, found, about, groups, blind, command)


def write(
    out: Path,
    found: Assessed,
    about: page.About,
    attributes: Mapping[str, Any] = {},
    blind: float | None = None,
    command: str | None = None,
) -> dict[str, Any]:
    """Writes index.html, exposed.csv and audit.json, and returns the last."""
    report = found.report
    groups, missed = by_group(found.outputs, list(about.labels), attributes)
    exposure = headline(report["leakage"])
    one = Examined(GIVEN, 0, report, groups, missed, found.exposed, None, blind, exposure)
    summary = Summary([one])
    advice = [*report["verdict"], *on_mistakes(summary.models.iloc[0])]
    advice += [to_try(command)] if report["leak"] else []
    note = (
        f"All {report['n_members']:,} members and {report['n_nonmembers']:,} non-members were "
        "attacked. Any training row that was not given was never assessed."
    )
    fields = {"verdict": advice, "blind_auroc": blind, "missed": missed}
    fields = found.numbers | fields | {"worst_group": groups["worst_group"]}
    about = replace(about, notes=[note, *about.notes], advice=advice)
    return result.write(out / "index.html", summary, about, fields)
