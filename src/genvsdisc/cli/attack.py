"""`genvsdisc attack FILE`."""

import hashlib
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.attacks.assess import FPRS, PAPER_SETTINGS
from genvsdisc.attacks.files import EXPECTED
from genvsdisc.attacks.users import assess_table
from genvsdisc.cli.context import announce_reading, show, teller
from genvsdisc.data.readers import tables
from genvsdisc.data.readers.formats import read_table
from genvsdisc.metrics.gate import Limits, exit_status
from genvsdisc.pipeline.running.audit_folder import PAGE, Out
from genvsdisc.pipeline.running.console import say
from genvsdisc.plotting.table import Block, Table
from genvsdisc.trained import change, results, wording
from genvsdisc.trained.advice import Case


def run(args: Namespace) -> int:
    wanted = Out(args.out, [args.file]) if args.out else None
    limits, earlier = Limits(args.max_auroc, args.max_tpr), None
    if args.against:
        earlier = change.earlier(args.against)
    announce_reading(args.file)
    table = read_table(args.file, EXPECTED, args.encoding)
    found = assess_table(table, args.likelihood, args.serves or "logits", teller())
    judged = results.Results(Case(found), table.ids(), limits, earlier)
    if wanted:
        with wanted.claimed() as out, out.drafting(private=False) as draft:
            _write_page(draft, table, judged)
        say(f"Report: {out.folder / PAGE}")
    numbers = judged.numbers
    show(args, numbers, [*_lines(numbers), "", *wording.lines(numbers)])
    return exit_status(numbers["gate"])


def _write_page(out: Path, table: tables.Table, judged: results.Results) -> None:
    from genvsdisc.audit.page import About  # Matplotlib takes a second to import
    from genvsdisc.trained import page

    found, ids = judged.found, table.ids()
    arrays = (found.outputs.member, found.outputs.label, found.outputs.logits)
    about = About(
        title=page.TITLE,
        source=Path(table.origin).name,
        digest=hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16],
        warnings=found.report["warnings"],
        notes=[],
        labels=found.labels,
        ids=ids,
    )
    rows = pd.DataFrame({"id": ids, "label": found.outputs.label, "row": range(len(ids))})
    page.write(out, judged, about, rows[found.outputs.member])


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
