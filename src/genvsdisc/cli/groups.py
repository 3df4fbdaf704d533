"""`genvsdisc groups FILE`."""

import json
import re
from argparse import Namespace
from typing import Any

from genvsdisc.artefacts.table import Block, Table
from genvsdisc.data import attributes, limits, tables
from genvsdisc.data.reader import read_table
from genvsdisc.errors import UserError
from genvsdisc.groups.metrics import evaluate

LABEL = ("label", "y_true", "true_label", "target", "gold", "y")
PREDICTION = ("prediction", "y_pred", "predicted_label", "predicted", "pred")
NO_ATTRIBUTE = re.compile(r"|unnamed.*|id|index|text|member|n_tokens|(logit|prob)_\d+")


def run(args: Namespace) -> int:
    table = read_table(args.file, (*LABEL, *PREDICTION))
    own = table.find(LABEL), table.find(PREDICTION)
    label, prediction = table.categories(*own)
    for name, values in zip(own, (label, prediction), strict=True):
        table.require(name, values.codes >= 0, "a class")
    limits.require_classes(args.file, len(label.categories))
    if len(set(label)) > 1 and not set(label) & set(prediction):
        raise UserError(
            f"{args.file}: no prediction is one of the labels, as '{prediction[0]}' is not "
            f"'{label[0]}'. Write classes in the same way in both columns."
        )
    names = list(map(tables.column_name, args.group)) or [
        name for name in table.columns if name not in own and not NO_ATTRIBUTE.fullmatch(name)
    ]
    if not names:
        raise UserError(f"{args.file} has no attribute. Add a column for each, such as gender.")
    groups = {
        name: attributes.presence(table.shares(name))
        if args.identities
        else attributes.read(table, name)
        for name in names
    }
    report = evaluate(label, prediction, groups) | {"remarks": table.remarks}
    print(json.dumps(report, indent=1, allow_nan=False) if args.json else _text(report))
    return 0


def _share(value: float | None, interval: tuple[float, float] | None) -> list[str]:
    return [f"{value:.3f}", "{:.3f} to {:.3f}".format(*interval)] if interval else ["-", "-"]


def _text(report: dict[str, Any]) -> str:
    rows = [
        [
            g["attribute"],
            g["value"],
            g["label"],
            f"{g['count']:,}",
            *_share(g["accuracy"], g["accuracy_ci"]),
        ]
        for g in report["groups"]
    ]
    header = ["Attribute", "Value", "Label", "Rows", "Accuracy", "95% interval"]
    lines = [
        Table(f"{report['rows']:,} rows.", header, [Block("", rows)]).text(),
        "Accuracy {} ({}), weighted F1 {:.3f}.".format(
            *_share(report["accuracy"], report["accuracy_ci"]), report["f1"]
        ),
    ]
    if worst := report["worst_group"]:
        value, interval = _share(worst["accuracy"], report["worst_group_accuracy_ci"])
        where = "{attribute} = {value}, label {label}".format(**worst)
        lines.append(f"Worst-group accuracy {value} ({interval}): {where}.")
    remarks = {
        "A dash: the group is empty, and is left out of the worst.": any(
            "-" in r[4:] for r in rows
        ),
        "Warning: the model predicts one class only. That is collapse, and no evidence of a "
        "shortcut.": report["collapsed"],
    }
    return "\n".join(
        [*lines, *(t for t, applies in remarks.items() if applies), *report["remarks"]]
    )
