"""`genvsdisc status`: what is done, running, failed and left, read from the store alone."""

from argparse import Namespace
from collections import Counter

from genvsdisc.cli.context import schedule_of, show
from genvsdisc.pipeline.running import announce
from genvsdisc.plotting.table import Block, Table
from genvsdisc.store.folders import NOT_TRIED, STAGES

STATES = ("done", "running", "failed", "left")
SHOWN = 20


def run(args: Namespace) -> int:
    schedule = schedule_of(args)
    store, missing = schedule.store, {node.folder for node in schedule.missing}
    begun = sorted(store.listed(".work") & missing)
    running = {folder: store.share_done(folder) for folder in begun if store.is_locked(folder)}
    failed = {f: why for f in begun if f not in running and (why := store.failure(f))}
    failed = {folder: why for folder, why in failed.items() if not why.startswith(NOT_TRIED)}
    states = dict.fromkeys(missing, "left")
    states |= dict.fromkeys(running, "running") | dict.fromkeys(failed, "failed")
    counts = Counter((n.spec.stage, states.get(n.folder, "done")) for n in schedule.graph.values())
    stages = {s: {state: counts[s, state] for state in STATES} for s in STAGES if schedule.stage(s)}

    rows = [[stage, *(f"{count:,}" for count in row.values())] for stage, row in stages.items()]
    table = Table(announce.scale_line(schedule.settings.scale), ["", *STATES], [Block("", rows)])
    lines = [table.text().rstrip()]
    for details in (
        [f"Running: {folder} ({share:.0%})" for folder, share in running.items()],
        [f"Failed: {folder}: {why}" for folder, why in failed.items()],
    ):
        lines += details[:SHOWN]
        if len(details) > SHOWN:
            lines.append(f"... and {len(details) - SHOWN:,} more; --json lists them all.")
    report = {
        "scale": schedule.settings.scale,
        "models": len(schedule.stage("train")),
        **{state: counts["train", state] for state in STATES},
        "stages": stages,
        "progress": running,
        "failures": failed,
    }
    show(args, report, lines)
    return 0
