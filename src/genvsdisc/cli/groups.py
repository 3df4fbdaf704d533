"""`genvsdisc groups FILE`."""

from argparse import Namespace
from typing import Any

from genvsdisc.cli.context import announce_reading, show
from genvsdisc.data.readers.formats import read_table
from genvsdisc.metrics.gate import Limits, exit_status
from genvsdisc.metrics.predictions import LABEL, PREDICTION, evaluate_table
from genvsdisc.plotting.table import Block, Table


def run(args: Namespace) -> int:
    limits = Limits(min_worst_group=args.min_worst_group)
    announce_reading(args.file)
    table = read_table(args.file, (*LABEL, *PREDICTION), args.encoding)
    report = evaluate_table(table, args.group, identities=args.identities, cross=args.cross)
    gate = limits.on_worst_group(report["worst_group_accuracy"])
    report |= {"gate": gate} if gate else {}
    show(args, report, [*_lines(report), *(check["text"] for check in gate)])
    return exit_status(gate)


def _share(value: float | None, interval: tuple[float, float] | None) -> list[str]:
    return [f"{value:.3f}", "{:.3f} to {:.3f}".format(*interval)] if interval else ["-", "-"]


def _lines(report: dict[str, Any]) -> list[str]:
    rows = [
        [
            g["attribute"],
            g["value"],
            g["label"],
            f"{g['count']:,}",
            *_share(g["accuracy"], g["accuracy_ci"]),
            "too small to judge" if g["too_small"] else "",
        ]
        for g in report["groups"]
    ]
    header = ["Attribute", "Value", "Label", "Rows", "Accuracy", "95% interval", ""]
    lines = [
        Table(f"{report['rows']:,} rows.", header, [Block("", rows)]).text(),
        "Accuracy {} ({}),".format(*_share(report["accuracy"], report["accuracy_ci"]))
        + f" weighted F1 {report['f1']:.3f}.",
    ]
    if worst := report["worst_group"]:
        value, interval = _share(worst["accuracy"], report["worst_group_accuracy_ci"])
        where = "{attribute} = {value}, label {label}".format(**worst)
        lines.append(
            f"Worst-group accuracy {value} ({interval}, as the worst of several): {where}."
        )
    else:
        lines.append("No group is large enough to judge, so none is the worst.")
    return lines
