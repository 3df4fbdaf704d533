"""`genvsdisc plan`: what the targets need and will cost."""

from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from genvsdisc.cli.context import schedule_of, show
from genvsdisc.pipeline.planning.estimate import estimate
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.runtimes import Runtimes
from genvsdisc.pipeline.running import announce


def run(args: Namespace) -> int:
    schedule = schedule_of(args)
    settings, machine, left = schedule.settings, schedule.machine, estimate(schedule)
    stages = Counter(node.spec.stage for node in schedule.missing)
    lines = [announce.scale_line(settings.scale), *announce.estimate_lines(left, machine)]
    if stages:
        lines.append("To build: " + ", ".join(f"{n:,} {name}" for name, n in stages.items()) + ".")
    if not machine.cluster and left.hours > announce.UNCONFIRMED_HOURS:
        cluster = Machine.detect(settings, None, cluster=True)
        there = estimate(schedule, Runtimes(settings.model_copy(update={"gflops": None}), cluster))
        lines += [
            "That is more than a day: a local run needs confirm=true.",
            f"With --profile slurm: {announce.time_needed(there, cluster)} ({there.rate}).",
        ]
    show(args, {"scale": settings.scale, **asdict(left), "to_build": stages}, lines)
    return 0
