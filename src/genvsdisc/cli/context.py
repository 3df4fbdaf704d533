"""The configuration of a command, given as it is to Snakemake."""

import json
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import yaml

from genvsdisc.driver.console import say
from genvsdisc.driver.invocation import is_cluster_profile
from genvsdisc.driver.targets import Targets
from genvsdisc.errors import UserError
from genvsdisc.plan import config
from genvsdisc.plan.grid import Graph
from genvsdisc.plan.machine import Machine
from genvsdisc.plan.project import project_dir
from genvsdisc.plan.schedule import Schedule
from genvsdisc.plan.settings import Settings
from genvsdisc.plan.store import Store


def layers_of(args: Namespace) -> list[config.Layer]:
    layers = [config.read_file(path) for path in args.configfile]
    for entry in args.config:
        key, equals, text = entry.partition("=")
        if not equals:
            raise UserError(f"--config takes KEY=VALUE, not '{entry}'. Put targets before it.")
        try:  # all strings, as Snakemake reads it
            layers.append({key: yaml.load(text, yaml.BaseLoader) or ""})
        except yaml.YAMLError:
            layers.append({key: text})
    return layers


def settings_of(args: Namespace, *, cluster: bool = False) -> Settings:
    return config.load(project_dir(), *layers_of(args), cluster=cluster)


def store_of(settings: Settings) -> Store:
    if not settings.results.is_dir():
        raise UserError(f"There is no store in {settings.results}. Name one: --config results=DIR")
    return Store(settings.results)


def schedule_of(args: Namespace) -> Schedule:
    cluster = is_cluster_profile(args.profile)
    settings = settings_of(args, cluster=cluster).model_copy(update={"prune": True})
    targets = Targets(Graph(settings))
    targets.resolve(args.targets)
    schedule = Schedule(settings, Machine.detect(settings, None, cluster=cluster))
    schedule.add(targets.nodes.values())
    return schedule


def show(
    args: Namespace, report: dict[str, Any], lines: list[str], remarks: Sequence[str] = ()
) -> None:
    """Remarks on how a file was read go to stderr."""
    for remark in remarks:
        say(remark)
    print(json.dumps(report, indent=1) if args.json else "\n".join(lines))
