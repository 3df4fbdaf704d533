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
from genvsdisc.audit import pretrained, private
from genvsdisc.audit.plan import audit_node
from genvsdisc.cli.context import announce_reading, layers_of, show, teller
from genvsdisc.cli.data import described, own_dataset
from genvsdisc.cli.folders import EXPOSED, NUMBERS, PAGE, ROWS, WORKFLOW, Out
from genvsdisc.config.project import project_dir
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
    if (
        args.pair and others.columns["text"] == members.columns["pair"]
    ):  # their order is the right one
        named = files[1].model_copy(update={"text": members.columns["text"]})
        others = read_labelled(named, members.columns["pair"])
    labels = [name.strip() for name in args.labels.split(",")] if args.labels else None
    model = load(args.model, Given(args.tokenizer, args.max_length, labels))
    name = Path(args.model).resolve().name if Path(args.model).is_dir() else args.model
    command = None if args.pair or members.obstacle() else private.command(files[0])
    with wanted.claimed() as out, out.drafting(private=args.show_text) as draft:
        options = {"show_text": args.show_text, "command": command, "tell": teller()}
        report = audit_model(model, name, members, others, draft, **options)
    show(args, report, [*report["verdict"], *report["notes"], f"Report: {out.folder / PAGE}"])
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
    cluster = is_cluster_profile(args.profile)
    layers = _layers(args, cluster=cluster)
    settings = config.load(project_dir(), *layers, cluster=cluster)
    audit_node(Graph(settings), fetch=False)  # to refuse before any work
    with Out(
        args.out, [args.file, *args.configfile], FILES, Store(settings.results)
    ).claimed() as out:
        (work := out.folder / WORKFLOW).mkdir(exist_ok=True)
        (work / "config.yaml").write_text(config.flattened(layers), "utf-8")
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
