"""The configuration of a command, given as it is to Snakemake."""

import json
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from genvsdisc import config
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import Settings
from genvsdisc.errors import UserError, suggest
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running.console import duration, say, size
from genvsdisc.pipeline.running.redraw import drawn_by_other_code
from genvsdisc.pipeline.running.snakemake_internals import is_cluster_profile
from genvsdisc.pipeline.running.targets import Targets
from genvsdisc.store.folders import Store
from genvsdisc.system import collect_garbage_seldom

QUIET_SECONDS = 3
SLOW_FILE_BYTES = 30_000_000


def layers_of(args: Namespace) -> list[config.Layer]:
    return config.typed_layers(args.configfile, args.config)


def store_of(args: Namespace) -> Store:
    """No key but `results` is read, so no other setting can stand in the way."""
    layers = [*config.file_layers(project_dir()), *layers_of(args)]
    known = (*Settings.model_fields, *Settings.other_keys)
    for key in (entry.partition("=")[0] for entry in args.config):
        if key not in known:  # a misspelt `results` would leave us at work on another store
            raise UserError(f"Unknown key '{key}'. {suggest(key, ['results'])}")
    named = [layer["results"] for layer in layers if "results" in layer]
    if not (root := Path(str(named[-1])).expanduser()).is_dir():
        raise UserError(f"There is no store in {root}. Name one: --config results=DIR")
    return Store(root)


def schedule_of(args: Namespace) -> Schedule:
    collect_garbage_seldom()
    cluster = is_cluster_profile(args.profile)
    settings = config.load(project_dir(), *layers_of(args), {"prune": True}, cluster=cluster)
    targets = Targets(Graph(settings))
    targets.resolve(args.targets)
    machine = Machine.detect(settings, None, cluster=cluster)
    schedule = Schedule(
        settings, machine, outdated=partial(drawn_by_other_code, store=targets.store)
    )
    schedule.add(targets.roots)
    return schedule


def show(args: Namespace, report: dict[str, Any], lines: list[str]) -> None:
    """Prints the report as JSON or as `lines`, with its warnings. Beside JSON, which a person may
    never see, they also go to stderr."""
    warnings = [f"Warning: {sentence}" for sentence in report.get("warnings", ())]
    if args.json and warnings:
        say("\n".join(warnings))
    said = "\n".join(lines)
    unsaid = [line for line in warnings if line.removeprefix("Warning: ") not in said]
    print(json.dumps(report, indent=1) if args.json else "\n".join([*lines, *unsaid]))


def announce_reading(path: Path) -> None:
    if path.is_file() and path.stat().st_size > SLOW_FILE_BYTES:
        say(f"Reading {path} ({size(path.stat().st_size)}).")


def teller() -> Callable[[str], None]:
    """Says how far a long command has come, but not more often than every few seconds."""
    started = spoke = time.monotonic()

    def tell(step: str) -> None:
        nonlocal spoke
        if time.monotonic() - spoke > QUIET_SECONDS:
            spoke = time.monotonic()
            say(f"[{duration(spoke - started)}] {step}.")

    return tell
