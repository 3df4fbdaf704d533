"""`genvsdisc audit FILE`: the workflow's target `audit`, with its configuration written for it."""

import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from genvsdisc import config
from genvsdisc.audit import pretrained
from genvsdisc.audit.plan import audit_node
from genvsdisc.cli.context import announce_reading, layers_of
from genvsdisc.cli.data import described, own_dataset
from genvsdisc.config.project import project_dir
from genvsdisc.data.catalogue import OWN
from genvsdisc.data.readers.labelled import read_labelled
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.running.console import say
from genvsdisc.pipeline.running.snakemake_internals import is_cluster_profile
from genvsdisc.pipeline.running.targets import PAGES
from genvsdisc.store.files import replacing
from genvsdisc.store.locks import try_lock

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
        "out": ".",
        "models": sizes,
    }
    return [*layers, located]


def run(args: Namespace) -> int:
    if args.size and args.pretrained:
        raise UserError("A pretrained model has its own size. Give --size or --pretrained.")
    announce_reading(args.file)
    read = read_labelled(own_dataset(args))
    say("\n".join([described(read), *(f"Warning: {remark}" for remark in read.remarks)]))
    cluster = is_cluster_profile(args.profile)
    layers = _layers(args, cluster=cluster)
    audit_node(
        Graph(config.load(project_dir(), *layers, cluster=cluster))
    )  # to refuse before any work
    with _claimed(args.out) as out:
        work = out.absolute() / "workflow"
        (work / "config.yaml").write_text(config.flattened(layers), "utf-8")
        profile = ["--profile", args.profile] if args.profile else []
        command = [sys.executable, "-m", "genvsdisc", "run", "audit", "--directory", str(work)]
        with subprocess.Popen([*command, *profile], stdout=sys.stderr.fileno()) as process:
            try:
                process.wait()
            finally:  # Ctrl-C reaches Snakemake too, which then stops its jobs
                process.wait()
        if process.returncode:
            say(f"Paths of logs are within {work}/")
            if (out / FILES[0]).exists():
                say(f"{out / FILES[0]} is still that of an earlier audit.")
            return 1
        for built, name in zip(PAGES["audit"], FILES, strict=True):
            with replacing(out / name, durable=False) as temporary:
                shutil.copy(work / built, temporary)  # with its mode, as it may be private
        print((out / FILES[1]).read_text() if args.json else f"Report: {out / FILES[0]}")
    return 0


@contextmanager
def _claimed(wanted: Path) -> Iterator[Path]:
    """That folder, or while another audit is using it, the first free one of DIR-2, DIR-3..."""
    for number in count(1):
        out = wanted if number == 1 else Path(f"{wanted.absolute()}-{number}")
        (out / "workflow").mkdir(parents=True, exist_ok=True)
        lock, acquired = try_lock(str(out / "workflow" / "audit.lock"))
        if acquired:
            break
    if out != wanted:
        say(f"Another audit is using {wanted}/, so this one goes to {out}/.")
    try:
        yield out
    finally:
        lock.release()
