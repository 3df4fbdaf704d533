"""What each model of an audit of a file is judged by: its attacks, and its unseen rows."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2, chi2_contingency, fisher_exact

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.rare import rare_groups, rare_rows
from genvsdisc.audit import private
from genvsdisc.audit.plan import MOST_CELLS
from genvsdisc.audit.specs import AuditSpec, Entry
from genvsdisc.audit.summary import GROUP, Examined, by_group
from genvsdisc.data import attributes
from genvsdisc.data.rows import Bools, Ints
from genvsdisc.metrics import within_class
from genvsdisc.store.folders import UNSEEN, Task

SHIFT_RISK = 0.001  # for each test of whether a test file is like the training file


def _rare_groups(known: pd.DataFrame, label: Ints, usual: Bools) -> Ints:
    """For each row of the file, so that every model is attacked on the same groups."""
    cells = [known[name].cat.codes.to_numpy(int) * (label.max() + 1) + label for name in known]
    filled = [(own, cell) for own in cells for cell in np.unique(own[own >= 0])]
    if not 0 < len(filled) <= MOST_CELLS:
        return np.full(len(label), -1)
    return rare_groups(np.stack([own == cell for own, cell in filled]), usual)


def _rare_leak(answers: pd.DataFrame, groups: Ints) -> dict[str, Any] | None:
    """The loss attack on the rows of the rare groups, each compared with those of its own."""
    rows = answers[answers["attacked"]]
    member, label = rows["member"].to_numpy(), rows["label"].to_numpy()
    rare = rare_rows(Outputs(member, label, rows[["margin"]].to_numpy(), label), groups[rows["id"]])
    if rare is None or rare.groups is None:
        return None
    groups = np.unique(rare.groups, return_inverse=True)[1]
    auroc, interval = within_class.auroc(rare.logits[:, 0], rare.member, groups)
    return {"auroc": auroc, "auroc_ci": interval, "members": int(rare.member.sum())}


def _unseen(spec: AuditSpec, task: Task, index: int) -> pd.Series:
    """By id, the predictions that the entry is judged by."""
    found = pd.read_parquet(task.upstream[f"exam{index}"] / "answers.parquet").query("not member")
    if (more := task.upstream[f"logits{index}"] / UNSEEN).exists() and not spec.tested:
        found = pd.concat([found, pd.read_parquet(more)])
    return found.set_index("id")["prediction"]


def _by_group(
    spec: AuditSpec, task: Task, known: pd.DataFrame, label: Ints, labels: list[str]
) -> list[tuple[dict[str, Any], list[str]]]:
    """For each entry. All are judged on the groups that one of them can be judged on. Otherwise a
    model with fewer unseen rows would be spared its rarest groups, which are often its worst."""

    def judged(own: pd.Series, also: Collection[Any] = ()) -> tuple[dict[str, Any], list[str]]:
        (family,) = attributes.families(known.loc[own.index]).values()
        return by_group(label[own.index], own.to_numpy(), labels, family, also)

    unseen = [_unseen(spec, task, index) for index in range(len(spec.entries))]
    widest, _ = judged(max(unseen, key=len))
    large = {tuple(x[key] for key in GROUP) for x in widest["groups"] if not x["too_small"]}
    return [judged(own, large) for own in unseen]


def _examined(
    entry: Entry, exam: Path, groups: dict[str, Any], missed: list[str], rare: Ints
) -> Examined:
    stored = json.loads((exam / "attacks.json").read_bytes())
    report = stored["scorings"][entry.scoring]
    return Examined(
        name=entry.name,
        seed=entry.seed,
        report=report,
        groups=groups,
        missed=missed,
        members=pd.read_parquet(exam / "members.parquet"),
        trained_rows=stored["model"]["n_members"],
        blind_auroc=stored["blind_auroc"],
        promise={key: value for key, value in stored["model"].items() if key in private.FIELDS},
        calibration_error=report["calibration_error"],
        base=entry.base,
        setting=stored["model"].get("setting", {}),
        rare=_rare_leak(pd.read_parquet(exam / "answers.parquet"), rare),
    )


def examined_of(
    spec: AuditSpec, task: Task, rows: pd.DataFrame, labels: list[str]
) -> list[Examined]:
    """For each entry. A group is rare by the training file, whatever a test file holds."""
    label, usual = rows["label"].to_numpy(), (rows["split"] == "train").to_numpy()
    known = pd.read_parquet(task.upstream["details"] / attributes.FILE)
    rare = _rare_groups(known, label, usual) if spec.grouped else np.full(len(label), -1)
    return [
        _examined(spec.entries[index], task.upstream[f"exam{index}"], groups, missed, rare)
        for index, (groups, missed) in enumerate(_by_group(spec, task, known, label, labels))
    ]


def on_test_file(spec: AuditSpec, task: Task, rows: pd.DataFrame) -> str | None:
    """Says how the user's test file differs from the training file, if it clearly does. An attack
    would take that difference for leakage, and the blind control sees only differences in words."""
    if not spec.tested:
        return None
    known = pd.read_parquet(task.upstream["details"] / attributes.FILE)
    for column in known:
        tables = (
            pd.crosstab(known[column][own.index], own["split"]) for _, own in rows.groupby("label")
        )
        tests = [chi2_contingency(table) for table in tables if min(table.shape) > 1]
        if (
            tests
            and chi2.sf(sum(x.statistic for x in tests), sum(x.dof for x in tests)) < SHIFT_RISK
        ):
            return f"within a class, the values of {column.partition('/')[2]} have other shares"
    for index in range(len(spec.entries)):
        if (path := task.upstream[f"logits{index}"] / UNSEEN).exists():
            sides = pd.read_parquet(path).set_index("id")["prediction"], _unseen(spec, task, index)
            right = [(own == rows["label"][own.index]) for own in sides]
            counts = [[own.sum(), (~own).sum()] for own in right]
            if fisher_exact(counts, alternative="greater").pvalue < SHIFT_RISK:
                return (
                    f"a model is right on {right[1].mean():.0%} of its rows, and on "
                    f"{right[0].mean():.0%} of unseen rows of the training file"
                )
    return None
