"""An audit's page, its numbers as JSON, and its most exposed rows."""

import json
import textwrap
from datetime import UTC, datetime

import pandas as pd

from genvsdisc.audit.advice import recommend, summarised
from genvsdisc.audit.specs import AuditSpec
from genvsdisc.audit.stages import FPR
from genvsdisc.metrics.controls import blind_failures, control_notes, shuffled_failures
from genvsdisc.models.registry import PARADIGMS, SCORINGS
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, WEAK
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.plotting.table import Block, Bold, Table
from genvsdisc.report import html
from genvsdisc.store.folders import Task

SHOWN_ROWS = 10
GROUP = ["attribute", "value", "label"]


def _number(value: float, low: float | None = None, high: float | None = None) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:.3f}" + ("" if low is None else f" ({low:.2f} to {high:.2f})")


def _models_tables(models: pd.DataFrame, choice: str | None) -> tuple[Table, Table]:
    utility, leakage = [], []
    for scoring, row in models.iterrows():
        name = style.label(scoring) + ("" if row["beats_majority"] else WEAK)
        name = Bold(name) if scoring == choice else name
        worst = _number(*row[["worst_group_accuracy", "worst_group_low", "worst_group_high"]])
        if scoring in PARADIGMS:  # a model's other scorings predict the same
            scores = map(_number, row[["accuracy", "f1", "macro_f1"]])
            utility.append([name, *scores, f"{worst} collapsed" if row["collapsed"] else worst])
        leakage.append([name])
        for output in ("probabilities", "logits"):
            leakage[-1] += [
                _number(*row[[output, f"{output}_low", f"{output}_high"]]),
                _number(row[f"{output}_tpr_at_0.01"]),
            ]
    majority = models["majority_accuracy"].iloc[0]
    return (
        Table(
            f"On held-out rows, where always answering the commonest class scores {majority:.3f}.",
            ["Model", "Accuracy", "Weighted F1", "Macro F1", "Worst group"],
            [Block("", utility)],
        ),
        Table(
            "How well training rows can be told from others, by what the API exposes.",
            ["Model", "Probabilities: AUROC", "TPR at 1% FPR", "Logits: AUROC", "TPR at 1% FPR"],
            [Block("", leakage)],
        ),
    )


def _groups_table(groups: pd.DataFrame) -> Table:
    rows = [
        [*key, f"{own['count'].iloc[0]:,}"]
        + [_number(x) for x in own.groupby("paradigm", sort=False)["group_accuracy"].mean()]
        for key, own in groups.astype({"group_accuracy": float}).groupby(GROUP, sort=False)
    ]
    header = ["Attribute", "Value", "Label", "Rows", *map(style.label, groups["paradigm"].unique())]
    return Table("Accuracy on the held-out rows of each group.", header, [Block("", rows)])


def _exposed_table(exposed: pd.DataFrame, members: int, others: int) -> Table:
    luck = members * (int(FPR * others) + 1) / (others + 1)
    shown = [name for name in ("id", "label", "text") if name in exposed]
    blocks = [
        Block(
            f"{style.label(paradigm)}: {len(own):,} of {members:,} found by "
            f"{own['attack'].iloc[0]}, where chance would find about {luck:,.0f}",
            own[shown].head(SHOWN_ROWS).to_numpy().tolist(),
        )
        for paradigm, own in exposed.groupby("paradigm", sort=False)
    ]
    caption = (
        "Training rows that the best attack finds while it wrongly flags 1% of the other rows."
    )
    return Table(caption, [name.capitalize() for name in shown], blocks, prose=True)


def run(spec: AuditSpec, task: Task) -> None:
    def results(*roles: str) -> pd.DataFrame:
        frames = (pd.read_parquet(task.upstream[role] / "results.parquet") for role in roles)
        return pd.concat(frames, ignore_index=True)

    details = json.loads((task.upstream["details"] / "details.json").read_bytes())
    rows = pd.read_parquet(task.upstream["data"] / "rows.parquet")
    attacks, groups = results("attacks", "channels"), results("groups")
    exposed = results(*(role for role in task.upstream if role.startswith("exposed")))
    for table in (groups, exposed):
        table["label"] = [details["labels"][int(label)] for label in table["label"]]
    if spec.show_text:
        exposed["text"] = rows["text"].to_numpy()[exposed["id"]]
    exposed["id"] = [details["ids"][index] for index in exposed["id"]]
    write_csv(exposed, task.output / "exposed.csv")

    models = summarised(attacks, groups)
    passed = not (shuffled_failures(attacks) or blind_failures(attacks))
    choice, advice = recommend(models, controls_pass=passed)
    counts = {"read": len(rows), "members": int(attacks["n_members"].iloc[0])}
    counts |= {role: int((rows["role"] == role).sum()) for role in ("nonmember", "duplicate")}
    numbers = {
        "recommendation": {"paradigm": choice, "reasons": advice},
        "models": json.loads(models.to_json(orient="index")),
        "groups": json.loads(
            groups[["paradigm", "seed", *GROUP, "count", "group_accuracy"]].to_json(
                orient="records"
            )
        ),
        "controls_pass": passed,
        "rows": counts | {"dropped": details["dropped"]},
        "scale": spec.scale,
        "source": spec.source,
        "digest": spec.digest,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "warnings": spec.warnings,
    }
    (task.output / "audit.json").write_text(json.dumps(numbers, indent=1))
    utility, leakage = _models_tables(models, choice)
    html.render(
        "audit.html",
        task.output / "audit.html",
        spec=spec,
        advice=advice,
        rows=numbers["rows"],
        classes=len(details["labels"]),
        seeds=style.seeds(attacks),
        descriptions=[SCORINGS[name].description for name in models.index],
        weak=not models["beats_majority"].all(),
        controls=control_notes(attacks),
        utility=utility.cells(),
        leakage=leakage.cells(),
        groups=_groups_table(groups).cells(),
        exposed=_exposed_table(exposed, counts["members"], counts["nonmember"]).cells(),
    )
    lines = [utility.text(), leakage.text(), *(textwrap.fill(line, 100) for line in advice)]
    (task.output / "summary.txt").write_text("\n".join(lines) + "\n", "utf-8")
