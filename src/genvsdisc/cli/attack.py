"""`genvsdisc attack FILE`."""

import hashlib
from argparse import Namespace
from pathlib import Path
from typing import Any

from genvsdisc.attacks.assess import FPRS, PAPER_SETTINGS
from genvsdisc.attacks.files import EXPECTED
from genvsdisc.attacks.users import Assessed, assess_table
from genvsdisc.cli.context import announce_reading, show, teller
from genvsdisc.cli.folders import PAGE, Out
from genvsdisc.data.readers import tables
from genvsdisc.data.readers.formats import read_table
from genvsdisc.pipeline.running.console import say
from genvsdisc.plotting.table import Block, Table


def run(args: Namespace) -> int:
    wanted = Out(args.out, [args.file]) if args.out else None
    announce_reading(args.file)
    table = read_table(args.file, EXPECTED, args.encoding)
    found = assess_table(table, args.likelihood, teller())
    if wanted:
        with wanted.claimed() as out, out.drafting(private=False) as draft:
            _write_page(draft, table, found)
        say(f"Report: {out.folder / PAGE}")
    show(args, found.numbers, _lines(found.report))
    return 0


def _write_page(out: Path, table: tables.Table, found: Assessed) -> None:
    from genvsdisc.audit import page, trained  # Matplotlib takes a second to import

    arrays = (found.outputs.member, found.outputs.label, found.outputs.logits)
    about = page.About(
        title=trained.TITLE,
        source=Path(table.origin).name,
        digest=hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16],
        warnings=found.report["warnings"],
        notes=[],
        labels=found.labels,
        ids=table.ids(),
    )
    trained.write(out, found, about)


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
    return [*lines, "", *report["verdict"]]
