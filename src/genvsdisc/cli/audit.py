"""`genvsdisc audit`. Of a file, it is the workflow's target `audit`, which is handed the
resolved settings. Of a trained model, it needs no workflow."""

import csv
import json
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from genvsdisc import config
from genvsdisc.audit import pretrained, private
from genvsdisc.audit.plan import audit_node
from genvsdisc.cli.context import announce_reading, layers_of, show, teller
from genvsdisc.cli.data import described, own_dataset
from genvsdisc.cli.folders import EXPOSED, NUMBERS, PAGE, ROWS, WORKFLOW, Out
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import RESOLVED, Settings
from genvsdisc.data.catalogue import OWN
from genvsdisc.data.readers.labelled import read_labelled
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.running.console import say
from genvsdisc.pipeline.running.snakemake_internals import is_cluster_profile
from genvsdisc.pipeline.running.targets import PAGES
from genvsdisc.store.folders import Store
from genvsdisc.system import TYPED_IN

FILES = (PAGE, NUMBERS, EXPOSED, ROWS)  # the copies of PAGES["audit"]
FINE_TUNING = {"epochs": 5, "label_start": "name"}
FEW_CORES = 3  # up to this many, they are better spent on a model each than on one model


def _located(settings: Settings) -> Settings:
    """The workflow runs in another folder, so every path is made absolute."""

    def absolute(block: Any, *names: str) -> Any:
        values = {name: getattr(block, name) for name in names}
        folders = {k: v for k, v in values.items() if isinstance(v, str) and Path(v).is_dir()}
        return block.model_copy(update={k: str(Path(v).absolute()) for k, v in folders.items()})

    models = {
        name: size.model_copy(update={"pretrained": absolute(size.pretrained, "bert", "gpt2")})
        for name, size in settings.models.items()
        if size.pretrained
    }
    changes = {
        "results": settings.results.absolute(),
        "models": settings.models | models,
        "tokenizers": absolute(settings.tokenizers, "bert", "gpt2"),
        "audit": absolute(settings.audit, "encoder"),
    }
    return settings.model_copy(update=changes)


def _settings(args: Namespace) -> Settings:
    """The command's own flags come last."""
    cluster, (project, *own) = is_cluster_profile(args.profile), config.file_layers(project_dir())
    layers = [*own, *layers_of(args)]
    named = {key for layer in layers for key, v in layer.items() if v not in (None, "auto")}
    flags = {"sizes": "pretrained" if args.pretrained else args.size, "show_text": args.show_text}
    if args.epsilon is not None:
        layers.append({"audit": {"epsilon": args.epsilon}})
    few_cores = not cluster and (args.cores or os.cpu_count() or 1) <= FEW_CORES
    if args.pretrained:
        model = pretrained.settings_for(args.pretrained)
        layers.insert(0, {"training": {"all": FINE_TUNING}})
        # The other scales' learning rates would wreck pretrained weights.
        usual = {"scale": "paper", "paradigms": model.pop("paradigms")}
        layers.append(model | {key: value for key, value in usual.items() if key not in named})
    elif few_cores and "threads" not in named:
        flags["threads"] = 1
    file = {"own_datasets": {OWN: own_dataset(args, args.file).model_dump(mode="json")}}
    layers.append(file | {"datasets": OWN, "data_dir": None, "out": "."})
    layers.append({key: value for key, value in flags.items() if value})
    return _located(config.resolve([project, *layers], cluster=cluster))


def run(args: Namespace) -> int:
    given = [flag for flag in ("model", "members", "nonmembers") if getattr(args, flag)]
    if len(given) != (0 if args.file else 3):
        raise UserError(
            "Give either a file, to train models on it, or all of --model, --members and "
            "--nonmembers, to audit a trained model."
        )
    return _of_file(args) if args.file else _of_model(args)


def _of_model(args: Namespace) -> int:
    from genvsdisc.audit.matching import require_every_text
    from genvsdisc.audit.trained import audit_model
    from genvsdisc.classifiers.base import Given, load

    training = (args.size, args.pretrained, args.profile, args.config, args.configfile)
    if any(training) or args.epsilon is not None:
        raise UserError(
            "With --model nothing is trained. Leave out --size, --pretrained, --epsilon, --profile "
            "and --config."
        )
    if args.cores:
        os.environ["OMP_NUM_THREADS"] = str(args.cores)
    wanted = Out(args.out, [args.members, args.nonmembers])
    files = [own_dataset(args, file) for file in (args.members, args.nonmembers)]
    members, others = (read_labelled(file, args.pair) for file in files)
    require_every_text(members, text_is_named=bool(args.text))
    # The order of a pair's columns is that of the members' file.
    if args.pair and others.columns["text"] == members.columns["pair"]:
        named = files[1].model_copy(update={"text": members.columns["text"]})
        others = read_labelled(named, members.columns["pair"])
    labels = None
    if args.labels:
        labels = [name.strip() for name in next(csv.reader([args.labels], skipinitialspace=True))]
    model = load(args.model, Given(args.tokenizer, args.max_length, labels))
    name = Path(args.model).resolve().name if Path(args.model).is_dir() else args.model
    command = None if args.pair or members.obstacle() else private.command(files[0])
    with wanted.claimed() as out, out.drafting(private=args.show_text) as draft:
        options = {"show_text": args.show_text, "command": command, "tell": teller()}
        report = audit_model(model, name, members, others, draft, **options)
    show(args, report, [*report["verdict"], *report["notes"][1:], f"Report: {out.folder / PAGE}"])
    return 0


def _of_file(args: Namespace) -> int:
    if any((args.tokenizer, args.max_length, args.labels, args.pair)):
        raise UserError(
            "--tokenizer, --max-length, --labels and --pair say how a trained model is fed. Leave "
            "them out, or give that model with --model."
        )
    if args.size and args.pretrained:
        raise UserError("A pretrained model has its own size. Give --size or --pretrained.")
    announce_reading(args.file)
    read = read_labelled(own_dataset(args, args.file))
    say("\n".join([described(read), *(f"Warning: {remark}" for remark in read.remarks)]))
    settings = _settings(args)
    audit_node(Graph(settings), fetch=False)  # to refuse before any work
    wanted = Out(args.out, [args.file, *args.configfile], FILES, Store(settings.results))
    with wanted.claimed() as out:
        (work := out.folder / WORKFLOW).mkdir(exist_ok=True)
        (work / RESOLVED).write_text(settings.model_dump_json(exclude_unset=True), "utf-8")
        built = dict(zip(FILES, (work / file for file in PAGES["audit"]), strict=True))
        shutil.rmtree(built[PAGE].parent, ignore_errors=True)  # an earlier audit's
        if _run_workflow(args, work):
            if (out.folder / PAGE).exists():
                say(f"{out.folder / PAGE} is still that of an earlier audit.")
            return 1
        out.fill(built, private=settings.private and settings.show_text)
        report = json.loads(built[NUMBERS].read_bytes())
    show(args, report, [f"Report: {out.folder / PAGE}"])
    return 0


def _run_workflow(args: Namespace, work: Path) -> int:
    """Gives its exit status."""
    command = [sys.executable, "-m", "genvsdisc", "run", "audit"]
    command += ["--directory", str(work.absolute())]
    command += ["--profile", args.profile] if args.profile else []
    command += ["--cores", str(args.cores)] if args.cores else []
    environment = os.environ | {TYPED_IN: str(Path.cwd())}
    with subprocess.Popen(command, stdout=sys.stderr.fileno(), env=environment) as process:
        try:
            process.wait()
        finally:  # Ctrl-C reaches Snakemake too, which then stops its jobs
            process.wait()
    return process.returncode
