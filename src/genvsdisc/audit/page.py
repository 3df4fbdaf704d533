"""An audit's page and its list of exposed rows, for one model or for several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.attacks.findings import FPR
from genvsdisc.attacks.verdict import ERROR_RATE
from genvsdisc.audit import pictures
from genvsdisc.audit.candidates import GIVEN, description, is_own_model
from genvsdisc.audit.summary import GROUP, WORST, Examined, Summary
from genvsdisc.errors import listed
from genvsdisc.metrics.controls import control_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, WEAK
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.plotting.table import Block, Bold, Table
from genvsdisc.report import html

SHOWN_ROWS = 10
NO_WORST = "none is large enough to judge"


@dataclass(frozen=True)
class About:
    """What a page says beside its numbers."""

    title: str
    source: str
    digest: str
    warnings: Sequence[str]
    notes: Sequence[str]  # on the data and the models
    labels: Sequence[str]
    ids: Sequence[str]  # by row
    texts: Sequence[str] | None = None  # by row, if they may be shown
    advice: Sequence[str] = ()
    choice: str | None = None
    grouped: bool = False  # the user named groups, and the choice weighs them
    template: str = "audit.html"
    more: Mapping[str, Any] = field(default_factory=dict)  # what else that template shows


def number(value: float, low: float | None = None, high: float | None = None) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:.3f}" + ("" if low is None else f" ({low:.2f} to {high:.2f})")


def models_tables(
    models: pd.DataFrame, choice: str | None, *, grouped: bool
) -> tuple[Table, Table, Table]:
    """Of utility, of leakage, and of each model's weak spots."""
    utility, leakage, mistakes = [], [], []
    has_logits = models["logits"].notna().all()
    exposures = ("probabilities", "logits") if has_logits else ("probabilities",)
    is_pooled = bool(models["judged_f1"].round(9).ne(models["f1"].round(9)).any())
    has_rare = bool(models["rare_groups"].notna().any())
    for key, row in models.iterrows():
        name = row["title"] + ("" if row["beats_majority"] else WEAK)
        name = Bold(name) if key == choice else name
        if is_own_model(str(key)):
            trained = MISSING if pd.isna(row["trained_rows"]) else f"{row['trained_rows']:,}"
            figures = row[["accuracy", "f1", "macro_f1", "calibration_error"]]
            judged = [f"{number(row['judged_f1'])} of {row['judged_rows']:,}"] * is_pooled
            utility.append([name, *map(number, figures), trained, *judged])
            worst = number(*row[list(WORST)])
            where = row["worst_group"] if isinstance(row["worst_group"], str) else NO_WORST
            rows = f"{row['worst_group_rows']:,}"
            mistakes.append([name, where, rows, worst, listed(row["missed"]) or "none"])
            if grouped:
                mistakes[-1].append(number(row["smoothed_worst_group"]))
            if has_rare:
                rare = row["rare_groups"]
                mistakes[-1].append(number(rare["auroc"], *rare["auroc_ci"]) if rare else MISSING)
        leakage.append([name])
        for output in exposures:
            leakage[-1] += [
                number(*row[[output, f"{output}_low", f"{output}_high"]]),
                number(row[f"{output}_tpr_at_0.01"]),
            ]
        leakage[-1].append(f"{row['attacked_rows']:,}")
    majority = models["majority_accuracy"].iloc[0]
    by_exposure = [
        text for e in exposures for text in (f"{e.capitalize()}: AUROC", "TPR at 1% FPR")
    ]
    return (
        Table(
            f"On held-out rows, where always answering the commonest class scores {majority:.3f}.",
            ["Model", "Accuracy", "Weighted F1", "Macro F1", "Calibration error", "Training rows"]
            + ["F1 on all unseen rows"] * is_pooled,
            [Block("", utility)],
        ),
        Table(
            "How well training rows can be told from others of their class, by what the API "
            "exposes.",
            ["Model", *by_exposure, "Rows attacked"],
            [Block("", leakage)],
        ),
        Table(
            "Where each model is weakest, on rows that it had not seen.",
            ["Model", "Worst group", "Rows", "Its accuracy", "Classes never predicted"]
            + ["Smoothed estimate"] * grouped
            + ["Rare groups: AUROC"] * has_rare,
            [Block("", mistakes)],
            prose=True,
        ),
    )


def _groups_table(summary: Summary) -> Table:
    groups = pd.DataFrame(summary.groups).astype({"group_accuracy": float})
    names, rows = list(groups["paradigm"].unique()), []
    for key, own in groups.groupby(GROUP, sort=False):
        by_model = own.groupby("paradigm").agg({"group_accuracy": "mean", "count": "first"})
        most = own["count"].max()
        cells = [
            number(accuracy) + (f" of {count:,.0f}" if 0 < count < most else "")
            for accuracy, count in by_model.loc[names].to_numpy()
        ]
        small = "too small to judge" if own["too_small"].all() else ""
        rows.append([*key, f"{most:,}", *cells, small])
    titles = [summary.firsts[name].title for name in names]
    header = ["Attribute", "Value", "Label", "Rows", *titles, ""]
    return Table("Accuracy on each group's unseen rows.", header, [Block("", rows)])


def _exposed(one: Examined, about: About) -> pd.DataFrame:
    rows = one.members[one.members["fpr"] <= FPR]
    named = rows.drop(columns="row").assign(label=[about.labels[k] for k in rows["label"]])
    named.insert(0, "id", [about.ids[row] for row in rows["row"]])
    named.insert(2, "paradigm", one.name)
    if about.texts is not None:
        named["text"] = [about.texts[row] for row in rows["row"]]
    return named


def _exposed_table(one: Examined, rows: pd.DataFrame) -> Table:
    finding = one.finding
    caption = (
        f"{one.title}: the attack {finding['attack']} finds {finding['found']:,} of "
        f"{finding['members']:,} training rows, where chance would find {finding['chance']:,}."
    )
    if not finding["leak"]:
        caption += " No leak was shown, so these rows may be no more exposed than the others."
    shown = [name for name in ("id", "label", "text") if name in rows]
    cells = rows[shown].head(SHOWN_ROWS).to_numpy().tolist()
    return Table(caption, [name.capitalize() for name in shown], [Block("", cells)], prose=True)


def write_risks(out: Path, members: pd.DataFrame, one: Examined, labels: Sequence[str]) -> None:
    """risk.csv. `members` has the id, label and row of each. A risk is the share of non-members
    that the row outscores, and is empty for a row that was not attacked."""
    ranked = one.members.assign(risk=(1 - one.members["fpr"]).round(6).clip(lower=0))
    rows = members.merge(ranked[["row", "score", "risk"]], how="left", on="row")
    rows = rows.sort_values("score", ascending=False, kind="stable")
    rows["label"] = [labels[k] for k in rows["label"]]
    write_csv(rows[["id", "label", "risk"]], out / "risk.csv")


def write(page: Path, summary: Summary, about: About) -> None:
    """Writes the page, and exposed.csv beside it."""
    models, choice = summary.models, about.choice
    exposed = {name: _exposed(one, about) for name, one in summary.firsts.items()}
    write_csv(pd.concat(exposed.values()), page.with_name("exposed.csv"))
    firsts = sorted(summary.firsts.values(), key=lambda one: one.name != choice)
    utility, leakage, mistakes = models_tables(models, choice, grouped=about.grouped)
    with style.paper():
        drawn = {"curves": pictures.curves(summary)}
        if GIVEN not in models.index:
            drawn["tradeoff"] = pictures.tradeoff(models, choice)
        if about.grouped:
            drawn["fairness"] = pictures.fairness(models, choice)
    texts = (text for one in summary.firsts.values() for text in description(one.name, one.base))
    html.render(
        about.template,
        page,
        about=about,
        error_rate=ERROR_RATE,
        **drawn,
        **about.more,
        descriptions=list(dict.fromkeys(texts)),
        weak=not models["beats_majority"].all(),
        controls=control_notes(summary.attacks),
        utility=utility.cells(),
        leakage=leakage.cells(),
        mistakes=mistakes.cells(),
        groups=_groups_table(summary).cells(),
        exposed=[_exposed_table(one, exposed[one.name]).cells() for one in firsts],
        leaks=firsts[0].finding["leak"],
    )
