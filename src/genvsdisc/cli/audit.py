"""`genvsdisc audit FILE`: the workflow's target `audit`, with its configuration written for it."""

import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from genvsdisc import config
from genvsdisc.audit import pretrained
from genvsdisc.audit.plan import audit_node
from genvsdisc.cli.context import layers_of
from genvsdisc.cli.data import described, own_dataset
from genvsdisc.config.project import project_dir
from genvsdisc.data.catalogue import OWN
from genvsdisc.data.readers.labelled import read_labelled
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.running.console import say
from genvsdisc.pipeline.running.launch import snakemake_command
from genvsdisc.pipeline.running.snakemake_internals import is_cluster_profile
from genvsdisc.pipeline.running.targets import PAGES

FILES = ("index.html", "audit.json", "exposed.csv")  # the user's copies of PAGES["audit"]
FINE_TUNING_EPOCHS = 5


def _located(model: str) -> str:
    return str(Path(model).absolute()) if Path(model).is_dir() else model


def _layers(args: Namespace, *, cluster: bool) -> list[config.Layer]:
    """All that is laid over the project's config.yaml. The command's own flags come last."""
    layers = [*map(config.read_file, config.own_files(project_dir())), *layers_of(args)]
    flags = {"sizes": "pretrained" if args.pretrained else args.size, "show_text": args.show_text}
    if args.pretrained:
        model = pretrained.settings_for(args.pretrained)
        layers.insert(0, {"training": {"all": {"epochs": FINE_TUNING_EPOCHS}}})
        # The other scales' learning rates would wreck pretrained weights.
        usual = {"scale": "paper", "paradigms": model.pop("paradigms")}
        named = {key for layer in layers for key in usual if layer.get(key) not in (None, "auto")}
        layers.append(model | {key: value for key, value in usual.items() if key not in named})
    layers.append({"datasets": None, "data_dir": None} | {k: v for k, v in flags.items() if v})
    settings = config.load(project_dir(), *layers, cluster=cluster)
    # The workflow runs in another folder, so every path is made absolute.
    sizes = {n: size.model_dump() for n, size in settings.models.items() if size.pretrained}
    for size in sizes.values():
        size["pretrained"] = {kind: _located(name) for kind, name in size["pretrained"].items()}
    located = {
        "datasets": OWN,
        "own_datasets": {OWN: own_dataset(args).model_dump(mode="json")},
        "results": str(settings.results.absolute()),
        "models": sizes,
    }
    return [*layers, located]


def run(args: Namespace) -> int:
    if args.size and args.pretrained:
        raise UserError("A pretrained model has its own size. Give --size or --pretrained.")
    say("\n".join(described(read_labelled(own_dataset(args)))))
    cluster = is_cluster_profile(args.profile)
    layers = _layers(args, cluster=cluster)
    audit_node(
        Graph(config.load(project_dir(), *layers, cluster=cluster))
    )  # to refuse before any work
    work = args.out.absolute() / "workflow"
    work.mkdir(parents=True, exist_ok=True)
    (work / "config.yaml").write_text(config.flattened(layers), "utf-8")
    profile = ["--profile", args.profile] if args.profile else []
    command = snakemake_command(["audit", "--directory", str(work), *profile])
    with subprocess.Popen(command, stdout=sys.stderr.fileno()) as process:
        try:
            process.wait()
        finally:  # Ctrl-C reaches Snakemake too, which then stops its jobs
            process.wait()
    if process.returncode:
        say(f"Paths of logs are within {work}/")
        return 1
    for built, name in zip(PAGES["audit"], FILES, strict=True):
        shutil.copyfile(work / built, args.out / name)
    print((args.out / FILES[1]).read_text() if args.json else f"Report: {args.out / FILES[0]}")
    return 0
