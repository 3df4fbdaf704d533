"""`genvsdisc bench`."""

import pkgutil
from argparse import Namespace
from typing import Any

from genvsdisc import config
from genvsdisc.cli.context import layers_of, show
from genvsdisc.config.project import project_dir
from genvsdisc.data.catalogue import title
from genvsdisc.pipeline.running.console import say
from genvsdisc.plotting.table import Block, Table

SUITE = "genvsdisc.bench.suite:run"  # by name, as the workers' runners are: it loads torch
PRIVATE = "genvsdisc.bench.private:run"
PRETRAINED = "genvsdisc.bench.pretrained:run"


def run(args: Namespace) -> int:
    scale = "quick" if args.pretrained else "paper"
    settings = config.load(project_dir(), {"scale": scale}, *layers_of(args))
    if args.pretrained:
        report = pkgutil.resolve_name(PRETRAINED)(settings, args.seconds, say)
        notes = ["Peak GB: Trainer, tuned, ours.", *report["notes"]]
        show(args, report, [_pretrained_table(report).markdown(notes).rstrip()])
        return 0
    if args.private:
        report = pkgutil.resolve_name(PRIVATE)(settings, args.seconds, say)
        note = "Opacus runs a stock model on padded batches. A dash: it cannot run this one."
        show(args, report, [_private_table(report).markdown([note, *report["notes"]]).rstrip()])
        return 0
    report = pkgutil.resolve_name(SUITE)(settings, args.seconds, say, not args.no_compile)
    show(args, report, [_table(report).markdown(_notes(report)).rstrip()])
    return 0


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(report: dict[str, Any]) -> Table:
    def share(gflops: float | None) -> str:
        return f"{gflops:,.0f} ({gflops / report['matmul_gflops']:.0%})" if gflops else ""

    rows = [
        [
            "{task} {paradigm} {size}".format(**row),
            *map(_figure, row["rows_per_second"].values()),
            *(f"{_figure(row[ratio])}×" for ratio in ("vs_authors", "vs_plain", "vs_tuned")),
            row["tuned_variant"],
            ", ".join(f"{mb / 1e3:.1f}" for mb in row["peak_mb"].values()),
            share(row["useful_gflops"]),
        ]
        for row in report["rows"]
    ]
    header = ["", "Authors", "Plain", "Tuned", "Ours", "vs authors", "vs plain", "vs tuned"]
    header += ["Tuned by", "Peak GB", "GFLOP/s"]
    caption = f"{title(report['dataset'])} texts a second, on {report['hardware']}."
    return Table(caption, header, [Block("", rows)])


def _pretrained_table(report: dict[str, Any]) -> Table:
    rows = [
        [
            "{paradigm} {model}, batch {batch}".format(**row),
            *map(_figure, row["rows_per_second"].values()),
            *(f"{_figure(row[ratio])}×" for ratio in ("vs_trainer", "vs_tuned")),
            ", ".join(f"{mb / 1e3:.1f}" for mb in row["peak_mb"].values()),
        ]
        for row in report["rows"]
    ]
    header = ["", "Trainer", "Tuned", "Ours", "vs Trainer", "vs tuned", "Peak GB"]
    caption = f"{title(report['dataset'])} texts a second in fine-tuning, on {report['hardware']}."
    return Table(caption, header, [Block("", rows)])


def _private_table(report: dict[str, Any]) -> Table:
    rows = []
    for row in report["rows"]:
        ms = {name: 1000 * seconds for name, seconds in row["seconds"].items()}
        cells = [
            _figure(ms[name]) if name in ms else "–" for name in ("plain", "private", "opacus")
        ]
        ratio = f"{ms['private'] / ms['plain']:.1f}×"
        rows.append(["{paradigm} {size}, {batch} rows".format(**row), *cells, ratio])
    caption = f"Milliseconds a step on {title(report['dataset'])}, on {report['hardware']}."
    return Table(caption, ["", "Plain", "DP-SGD", "Opacus", "DP-SGD ÷ plain"], [Block("", rows)])


def _notes(report: dict[str, Any]) -> list[str]:
    return [
        "Peak GB: authors, plain, tuned, ours. GFLOP/s: our useful ones, and their share of the "
        f"{report['matmul_gflops']:,.0f} of a large matrix product.",
        *report["notes"],
    ]
