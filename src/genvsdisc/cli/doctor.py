"""`genvsdisc doctor`."""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from genvsdisc.cli.context import schedule_of, show
from genvsdisc.doctor import local, site
from genvsdisc.doctor.check import LOCK, Check
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running.announce import scale_line
from genvsdisc.pipeline.running.console import say
from genvsdisc.store import locks

WORDS = {True: "ok", False: "FAILED", None: "unknown"}


def _checks(schedule: Schedule, seconds: float) -> list[Check]:
    settings, machine = schedule.settings, schedule.machine
    root = settings.results.absolute()
    nearest = next(path for path in (root, *root.parents) if path.exists())
    checks = [local.disk(schedule, nearest), *local.downloads(schedule.missing, settings)]
    with ExitStack() as stack:
        try:
            store, logs = (
                Path(stack.enter_context(TemporaryDirectory(prefix=".doctor-", dir=folder)))
                for folder in (nearest, Path.cwd())
            )
            stack.enter_context(locks.holding(str(store / LOCK)))
        except OSError as error:
            detail = f"Cannot write in {Path(error.filename or root).parent}: {error.strerror}."
            remedy = "Work in a folder of your own, and set results=DIR to one."
            return [*checks, Check("store", False, detail, remedy)]
        if not machine.cluster:
            return checks + local.probe(store, settings, gpu=machine.gpu)
        slurm = site.controller()
        if not slurm[0].ok:
            return checks + slurm
        say(f"Waiting up to {seconds:g} s for a tiny job of each kind.")
        return checks + slurm + site.jobs(schedule, store, logs, seconds)


def run(args: Namespace) -> int:
    schedule = schedule_of(args)
    checks, lines = _checks(schedule, args.wait), [scale_line(schedule.settings.scale)]
    for check in checks:
        lines.append(f"{WORDS[check.ok]:8}{check.name}: {check.detail}")
        lines += [f"{'':8}-> {check.remedy}"] if check.remedy else []
    passed = sum(check.ok is True for check in checks)
    lines.append(f"{passed} of {len(checks)} checks passed.")
    show(args, {"ok": passed == len(checks), "checks": list(map(asdict, checks))}, lines)
    return int(passed < len(checks))
