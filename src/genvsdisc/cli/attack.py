"""`genvsdisc attack FILE`."""

from argparse import Namespace
from typing import Any

from genvsdisc.attacks.assess import FPRS, PAPER_SETTINGS, assess_users_model
from genvsdisc.attacks.files import EXPECTED, outputs_of
from genvsdisc.cli.context import show
from genvsdisc.data.readers.formats import read_table
from genvsdisc.plotting.table import Block, Table


def run(args: Namespace) -> int:
    table = read_table(args.file, EXPECTED)
    report = assess_users_model(outputs_of(table), args.likelihood)
    show(args, report, _lines(report), table.remarks)
    return 0


def _lines(report: dict[str, Any]) -> list[str]:
    rows = [
        [
            name,
            f"{result['auroc']:.3f}",
            "{:.3f} to {:.3f}".format(*result["auroc_ci"]),
            *("-" if tpr is None else f"{tpr:.3f}" for tpr in result["tpr_at_fpr"].values()),
            f"{result['shuffled_auroc']:.3f}",
        ]
        for name, result in report["attacks"].items()
    ]
    header = ["Attack", "AUROC", "95% interval", *(f"TPR@{100 * f:g}%" for f in FPRS), "Shuffled"]
    caption = f"{report['n_members']:,} members, {report['n_nonmembers']:,} non-members."
    utility = report["utility"]
    lines = [
        Table(caption, header, [Block("", rows)]).text(),
        "AUROC 0.5 is chance. TPR@x: the share of members found at a false-positive rate of x.",
        "Shuffled: the same attack with membership assigned at random; it should be near 0.5.",
        "On non-members: accuracy {accuracy:.3f} (majority class {majority_accuracy:.3f}), "
        "weighted F1 {f1:.3f}, macro F1 {macro_f1:.3f}.".format(**utility),
    ]
    if any("-" in row for row in rows):
        lines.append("A dash: there are too few non-members to measure that rate.")
    if report["likelihood"]:
        lines.append(f"Logits: the {report['likelihood']} over tokens.")
    if report["gbm_sampled"]:
        lines.append(
            f"Each GBM was fitted on a sample of {PAPER_SETTINGS.max_rows:,} rows; all rows were "
            "scored."
        )
    if utility["collapsed"]:
        lines.append("Warning: the model predicts one class only.")
    if not utility["beats_majority"]:
        lines.append("Warning: the model has not beaten the majority class.")
    return lines
