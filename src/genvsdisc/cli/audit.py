"""`genvsdisc audit`. Of a file, it is the workflow's target `audit`, which is handed the
resolved settings. Of a trained model, it is `trained.audit`."""

import csv
import json
import os
import shutil
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from genvsdisc import config
from genvsdisc.audit import pretrained
from genvsdisc.audit.plan import audit_node
from genvsdisc.cli.context import announce_reading, layers_of, show, teller
from genvsdisc.cli.data import described, own_dataset
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import Settings
from genvsdisc.data.catalogue import OWN
from genvsdisc.data.readers.labelled import read_labelled
from genvsdisc.errors import UserError
from genvsdisc.metrics.gate import Check, Limits, exit_status
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.running.audit_folder import (
    EXPOSED,
    NUMBERS,
    PAGE,
    RISK,
    ROWS,
    WORKFLOW,
    Out,
)
from genvsdisc.pipeline.running.console import say
from genvsdisc.pipeline.running.snakemake_internals import is_cluster_profile
from genvsdisc.pipeline.running.targets import PAGES
from genvsdisc.store.folders import Store
from genvsdisc.trained.request import Request

FILES = (PAGE, NUMBERS, EXPOSED, RISK, ROWS)  # the copies of PAGES["audit"]
FOR_A_MODEL = (
    *("tokenizer", "max_length", "labels", "pair", "prompt", "base", "references", "serves"),
    "against",
)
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
    file = {"own_datasets": {OWN: own_dataset(args, args.file, args.test).model_dump(mode="json")}}
    layers.append(file | {"datasets": OWN, "data_dir": None, "out": "."})
    layers.append({key: value for key, value in flags.items() if value})
    return _located(config.resolve([project, *layers], cluster=cluster))


def run(args: Namespace) -> int:
    given = [flag for flag in ("model", "members", "nonmembers") if getattr(args, flag)]
    if len(given) != (0 if args.file else 3):
        raise UserError(
            "Give either a file, to train models on it, or all of --model, --members and "
            "--nonmembers, to audit a trained model. A file goes before any --config."
        )
    return _of_file(args) if args.file else _of_model(args)


def _of_model(args: Namespace) -> int:
    from genvsdisc.trained import wording
    from genvsdisc.trained.audit import audit

    if args.size or args.pretrained or args.test or args.epsilon is not None:
        raise UserError(
            "--size, --pretrained, --test and --epsilon are for training on a file. Leave them out."
        )
    if args.cores:
        os.environ["OMP_NUM_THREADS"] = str(args.cores)
    options = {field.name: getattr(args, field.name) for field in fields(Request)}
    if args.labels:
        names = next(csv.reader([args.labels], skipinitialspace=True))
        options["labels"] = [name.strip() for name in names]
    report, folder = audit(Request(**{k: v for k, v in options.items() if v is not None}), teller())
    show(args, report, [*wording.lines(report), *report["notes"][1:], f"Report: {folder / PAGE}"])
    return exit_status(report["gate"])


def _gate(limits: Limits, report: dict[str, Any]) -> list[Check]:
    """On the model that the audit of a file recommends, as its export serves it."""
    if (choice := report["recommendation"]["paradigm"]) is None:
        doubt = "No model is recommended."
        return limits.on_leakage(None, doubt) + limits.on_worst_group(None, doubt)
    model, doubt = report["models"][choice], "" if report["controls_pass"] else "A control failed."
    checks = limits.on_leakage(model["leakage"]["probabilities"], doubt)
    return checks + limits.on_worst_group(model["worst_group_accuracy"])


def _of_file(args: Namespace) -> int:
    if given := [name for name in FOR_A_MODEL if getattr(args, name) is not None]:
        raise UserError(
            f"--{given[0].replace('_', '-')} is for a trained model. Leave it out, or give that "
            "model with --model."
        )
    limits = Limits(args.max_auroc, args.max_tpr, args.min_worst_group)
    if args.size and args.pretrained:
        raise UserError("A pretrained model has its own size. Give --size or --pretrained.")
    announce_reading(args.file)
    own = own_dataset(args, args.file, args.test)
    read = read_labelled(own)
    say("\n".join([described(read), *(f"Warning: {remark}" for remark in read.remarks)]))
    settings = _settings(args)
    audit_node(Graph(settings), fetch=False)  # to refuse before any work
    wanted = Out(args.out, [*own.files, *args.configfile], FILES, Store(settings.results))
    with wanted.claimed() as out:
        work = out.folder / WORKFLOW
        built = dict(zip(FILES, (work / file for file in PAGES["audit"]), strict=True))
        shutil.rmtree(built[PAGE].parent, ignore_errors=True)  # an earlier audit's
        if out.run("audit", settings, args.profile, args.cores):
            if (out.folder / PAGE).exists():
                say(f"{out.folder / PAGE} is still that of an earlier audit.")
            return 1
        out.fill(built, private=settings.private and settings.show_text)
        report = json.loads(built[NUMBERS].read_bytes())
    gate = report["gate"] = _gate(limits, report)
    show(args, report, [*(check["text"] for check in gate), f"Report: {out.folder / PAGE}"])
    return exit_status(gate)
