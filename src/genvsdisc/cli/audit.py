"""`genvsdisc audit`. Of a file, it is the workflow's target `audit`, with its configuration written
for it. Of a trained model, it needs no workflow."""

import json
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from genvsdisc import config
from genvsdisc.audit import pretrained
from genvsdisc.audit.plan import audit_node
from genvsdisc.cli.context import announce_reading, layers_of, show, teller
from genvsdisc.cli.data import described, own_dataset
from genvsdisc.cli.folders import claimed, drafting
from genvsdisc.config.project import project_dir
from genvsdisc.data.catalogue import OWN
from genvsdisc.data.readers.labelled import read_labelled
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.running.console import say
from genvsdisc.pipeline.running.snakemake_internals import is_cluster_profile
from genvsdisc.pipeline.running.targets import PAGES
from genvsdisc.store.files import replacing

FILES = ("index.html", "audit.json", "exposed.csv", "rows.csv")  # the copies of PAGES["audit"]
FINE_TUNING = {"epochs": 5}
FEW_CORES = 3  # up to this many, they are better spent on a model each than on one model


def _located(model: str) -> str:
    return str(Path(model).absolute()) if Path(model).is_dir() else model


def _layers(args: Namespace, *, cluster: bool) -> list[config.Layer]:
    """All that is laid over the project's config.yaml. The command's own flags come last."""
    layers = [*map(config.read_file, config.own_files(project_dir())), *layers_of(args)]
    named = {key for layer in layers for key, v in layer.items() if v not in (None, "auto")}
    flags = {"sizes": "pretrained" if args.pretrained else args.size, "show_text": args.show_text}
    if args.epsilon is not None:
        layers.append({"audit": {"epsilon": args.epsilon}})
    if args.pretrained:
        model = pretrained.settings_for(args.pretrained)
        first_release = config.load(project_dir(), *layers).defaults == 1
        start = {} if first_release else {"label_start": "name"}
        layers.insert(0, {"training": {"all": FINE_TUNING | start}})
        # The other scales' learning rates would wreck pretrained weights.
        usual = {"scale": "paper", "paradigms": model.pop("paradigms")}
        layers.append(model | {key: value for key, value in usual.items() if key not in named})
    elif (
        not cluster and "threads" not in named and (args.cores or os.cpu_count() or 1) <= FEW_CORES
    ):
        flags["threads"] = 1
    layers.append({"datasets": None, "data_dir": None} | {k: v for k, v in flags.items() if v})
    settings = config.load(project_dir(), *layers, cluster=cluster)
    # The workflow runs in another folder, so every path is made absolute.
    sizes = {n: size.model_dump() for n, size in settings.models.items() if size.pretrained}
    for size in sizes.values():
        size["pretrained"] = {kind: _located(name) for kind, name in size["pretrained"].items()}
    encoder = settings.audit.encoder
    located = {
        "datasets": OWN,
        "own_datasets": {OWN: own_dataset(args, args.file).model_dump(mode="json")},
        "results": str(settings.results.absolute()),
        "out": ".",
        "models": sizes,
        "audit": {"encoder": encoder and _located(encoder)},
    }
    return [*layers, located]


def run(args: Namespace) -> int:
    given = [flag for flag in ("model", "members", "nonmembers") if getattr(args, flag)]
    if len(given) != (0 if args.file else 3):
        raise UserError(
            "Give either FILE, to train models on it, or all of --model, --members and "
            "--nonmembers, to audit a trained model."
        )
    return _of_file(args) if args.file else _of_model(args)


def _of_model(args: Namespace) -> int:
    from genvsdisc.audit.trained import audit_model
    from genvsdisc.classifiers.base import load

    training = (args.size, args.pretrained, args.profile, args.config, args.configfile)
    if any(training) or args.epsilon is not None:
        raise UserError(
            "With --model nothing is trained. Leave out --size, --pretrained, --epsilon, --profile "
            "and --config."
        )
    if args.cores:
        os.environ["OMP_NUM_THREADS"] = str(args.cores)
    members, others = (read_labelled(own_dataset(args, f)) for f in (args.members, args.nonmembers))
    model, name = (
        load(args.model),
        Path(args.model).resolve().name if Path(args.model).is_dir() else args.model,
    )
    with claimed(args.out) as out, drafting(out, private=args.show_text) as draft:
        report = audit_model(
            model, name, members, others, draft, show_text=args.show_text, tell=teller()
        )
    show(args, report, [*report["verdict"], f"Report: {out / FILES[0]}"])
    return 0


def _of_file(args: Namespace) -> int:
    if args.size and args.pretrained:
        raise UserError("A pretrained model has its own size. Give --size or --pretrained.")
    announce_reading(args.file)
    read = read_labelled(own_dataset(args, args.file))
    say("\n".join([described(read), *(f"Warning: {remark}" for remark in read.remarks)]))
    cluster = is_cluster_profile(args.profile)
    layers = _layers(args, cluster=cluster)
    # To refuse before any work.
    audit_node(Graph(config.load(project_dir(), *layers, cluster=cluster)), fetch=False)
    with claimed(args.out) as out:
        (work := out.absolute() / "workflow").mkdir(exist_ok=True)
        (work / "config.yaml").write_text(config.flattened(layers), "utf-8")
        command = [sys.executable, "-m", "genvsdisc", "run", "audit", "--directory", str(work)]
        command += ["--profile", args.profile] if args.profile else []
        command += ["--cores", str(args.cores)] if args.cores else []
        with subprocess.Popen(command, stdout=sys.stderr.fileno()) as process:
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
        report = json.loads((out / FILES[1]).read_bytes())
    show(args, report, [f"Report: {out / FILES[0]}"])
    return 0
