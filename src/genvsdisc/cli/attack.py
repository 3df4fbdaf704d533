"""`genvsdisc attack FILE`."""

import time
from argparse import Namespace
from typing import Any

from genvsdisc.attacks.assess import FPRS, PAPER_SETTINGS
from genvsdisc.attacks.files import EXPECTED
from genvsdisc.attacks.users import assess_table
from genvsdisc.cli.context import announce_reading, show
from genvsdisc.data.readers.formats import read_table
from genvsdisc.pipeline.running.console import duration, say
from genvsdisc.plotting.table import Block, Table

QUIET_SECONDS = 3


def run(args: Namespace) -> int:
    started = time.monotonic()

    def tell(step: str) -> None:
        if (elapsed := time.monotonic() - started) > QUIET_SECONDS:
            say(f"[{duration(elapsed)}] Fitting {step}.")

    announce_reading(args.file)
    report = assess_table(read_table(args.file, EXPECTED, args.encoding), args.likelihood, tell)
    show(args, report, _lines(report))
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
    return lines
