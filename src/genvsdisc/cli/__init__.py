"""The `genvsdisc` command. Each subcommand is imported only when it runs."""

import argparse
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType

from genvsdisc import __version__
from genvsdisc.errors import UserError, known_encoding

FORMATS = "CSV, TSV, fastText, JSON, JSON Lines, Parquet or xlsx; it may be compressed"
INTERRUPTED = "Interrupted. Finished work is kept."
OUT_OF_MEMORY = (
    "There is not enough memory. Reading a file takes up to 5 times its unpacked size, and 1 GB "
    "for each million rows. Give a random sample of its rows, or allow more memory."
)


def _encoding(name: str) -> str:
    try:
        return known_encoding(name)
    except UserError as error:
        raise argparse.ArgumentTypeError(error) from None


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number above 0")
    return int(text)


def _takes_a_file(command: argparse.ArgumentParser, *, optional: bool = False) -> None:
    many = "?" if optional else None
    command.add_argument("file", metavar="FILE", type=Path, nargs=many, help=FORMATS)
    command.add_argument("--encoding", type=_encoding, help="such as cp1252, if it is not Unicode")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="genvsdisc",
        description="What it costs a text classifier to model its inputs.",
    )
    parser.add_argument("--version", action="version", version=f"genvsdisc {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, summary: str, details: str = "") -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary}. {details}")
        added.add_argument("--json", action="store_true", help="print JSON")
        added.set_defaults(handler=f"{name}:run")
        return added

    def configured(name: str, summary: str, details: str = "") -> argparse.ArgumentParser:
        added = command(name, summary, details)
        for flag, metavar, kind in (("--config", "KEY=VALUE", str), ("--configfile", "FILE", Path)):
            added.add_argument(
                flag, nargs="+", action="extend", default=[], type=kind, metavar=metavar,
                help="as for snakemake",
            )  # fmt: skip
        return added

    run = commands.add_parser(
        "run",
        help="Build figures, tables or the report, in this folder",
        usage="genvsdisc run [TARGET ...] [--config KEY=VALUE ...] [Snakemake's options]",
        description="Runs the workflow with no checkout. A target is a file, such as "
        "figures/fig2.pdf, or a name such as demo, models or report. With none, it is all. "
        "`genvsdisc run --list-target-rules` lists the names.",
    )
    run.set_defaults(handler="run:run")
    audit = configured(
        "audit",
        "Find which classifier to use for your file, or what your trained model leaks",
        "With FILE, it trains each kind of classifier. They are kept in results/, so none is "
        "trained twice. With --model, --members and --nonmembers, it trains nothing, unless "
        "--references says so.",
    )
    data = command("data", "Show how a file of labelled texts is read")
    drop = command("drop", "Write a training file without the rows that an audit lists")
    for added in (audit, data, drop):
        _takes_a_file(added, optional=added is audit)
        for role in ("text", "label"):
            added.add_argument(
                f"--{role}", metavar="COLUMN", help="its name, or its position from 1"
            )
    for added in (audit, data):
        added.add_argument(
            "--group",
            action="append",
            default=[],
            metavar="COLUMN",
            help="an attribute; repeatable",
        )
    drop.add_argument(
        "--rows", type=Path, required=True, metavar="CSV", help="their ids, as in exposed.csv"
    )
    drop.add_argument("--out", type=Path, required=True, help="a new .csv, .tsv or .jsonl file")
    drop.add_argument("--pair", metavar="COLUMN", help="the other text of a pair")
    audit.add_argument(
        "--out", metavar="DIR", type=Path, default=Path("audit"), help="default: audit"
    )
    audit.add_argument(
        "--test", type=Path, metavar="FILE", help="the rows to hold out, in place of some of FILE's"
    )
    audit.add_argument(
        "--size",
        help="of those that --config paradigms=... names: small, medium or large (default)",
    )
    audit.add_argument(
        "--pretrained",
        action="append",
        metavar="MODEL",
        help="the hub id or folder of an encoder or a causal model to fine-tune; or one of each",
    )
    audit.add_argument(
        "--epsilon", metavar="E", help="train only with differential privacy, at this ε; try 8"
    )
    audit.add_argument("--profile", help="as for snakemake; slurm means a cluster, at paper scale")
    audit.add_argument("--show-text", action="store_true", help="quote the most exposed rows")
    audit.add_argument("--cores", type=_positive, metavar="N", help="default: all")
    audit.add_argument("--model", help="a trained model: its hub id or folder")
    audit.add_argument("--members", type=Path, metavar="FILE", help="rows that it was trained on")
    audit.add_argument("--nonmembers", type=Path, metavar="FILE", help="others, of the same kind")
    fed = audit.add_argument_group("how the model was fed in training, if its files do not say")
    fed.add_argument("--tokenizer", help="its hub id or folder")
    fed.add_argument("--max-length", type=_positive, metavar="N", help="the most tokens of a text")
    fed.add_argument("--labels", metavar="A,B,C", help="its classes, in the order of its logits")
    fed.add_argument(
        "--pair",
        metavar="COLUMN",
        help="the other text of a pair. It follows --text, or without that, the file's order holds",
    )
    fed.add_argument(
        "--prompt",
        metavar="TEMPLATE",
        help=r"for a causal language model, such as 'Review: {text}\nSentiment: {label}'",
    )
    audit.add_argument("--base", metavar="MODEL", help="the public model that it was tuned from")
    audit.add_argument(
        "--references",
        type=int,
        metavar="N",
        help="fine-tune the base N times, for a stronger attack on --model; try 4",
    )
    export = configured("export", "Write an audit's recommended model to a folder")
    export.add_argument("audit", metavar="AUDIT_DIR", type=Path)
    export.add_argument("folder", metavar="DIR", type=Path)
    export.add_argument("--paradigm", help="another of the audit's models, such as tfidf or frozen")
    predict = commands.add_parser(
        "predict",
        help="Classify texts with an exported model",
        description="Prints a CSV with each row's id, prediction and probabilities.",
    )
    predict.set_defaults(handler="predict:run")
    predict.add_argument("model", metavar="DIR", help="from `genvsdisc export`")
    _takes_a_file(predict)
    predict.add_argument("--text", metavar="COLUMN", help="its name, or its position from 1")
    attack = command(
        "attack",
        "Run the membership attacks on any model's logits or probabilities",
        "FILE has a row per example, with columns member (1 if it was trained on, else 0), label "
        "(from 0), logit_0, logit_1, ... or prob_0, prob_1, ... or only prediction, and, if the "
        "logits are log-likelihoods summed over tokens, n_tokens.",
    )
    _takes_a_file(attack)
    attack.add_argument("--out", metavar="DIR", type=Path, help="write an audit's page there")
    attack.add_argument(
        "--likelihood",
        choices=("mean", "sum"),
        default="mean",
        help="with n_tokens: attack the mean per token (default), or the sum",
    )
    groups = command(
        "groups",
        "Give any model's accuracy by group, and the worst",
        "FILE has a row per example, with columns label, prediction and one for each attribute. "
        "A group is one label and one value of one attribute.",
    )
    _takes_a_file(groups)
    groups.add_argument(
        "--group", action="append", default=[], metavar="COLUMN", help="use only such attributes"
    )
    groups.add_argument(
        "--identities",
        action="store_true",
        help="attributes are scores from 0 to 1, and only rows at 0.5 or more form groups (WILDS)",
    )
    groups.add_argument(
        "--cross", action="store_true", help="also the intersections of each two, and of all"
    )
    for added in (audit, attack):
        added.add_argument(
            "--serves",
            choices=("labels", "probabilities", "logits"),
            help="the most that the model's service returns; default: logits",
        )
        added.add_argument(
            "--against", type=Path, metavar="DIR", help="an earlier audit of the same rows"
        )
    for flag, commands_with_it, what in (
        ("--max-auroc", (audit, attack), "an attack's AUROC is above"),
        (
            "--max-tpr",
            (audit, attack),
            "the share of members found at 1%% false positives is above",
        ),
        ("--min-worst-group", (audit, groups), "the worst group's accuracy is below"),
    ):
        for added in commands_with_it:
            added.add_argument(
                flag, type=float, metavar="X", help=f"exit 1 if {what} X, or cannot be judged"
            )
    doctor = configured(
        "doctor",
        "Check this machine, or a cluster, before a run",
        "On a cluster it submits one tiny job with a GPU and one without.",
    )
    doctor.add_argument(
        "--wait", type=float, default=100, metavar="SECONDS", help="for those jobs; default: 100"
    )
    for added in (
        doctor,
        configured("plan", "Show the models that targets need, and the hours and disk"),
        configured("status", "Show what is done, running, failed and left"),
    ):
        added.add_argument("targets", nargs="*", metavar="TARGET", help="default: all")
        added.add_argument("--profile", help="as for snakemake; slurm means a cluster")
    bench = configured(
        "bench",
        "Time training and scoring against the authors' recipe, a plain loop and a tuned one",
        "On SST-2, at paper scale. --config takes scale, data_dir, paradigms, sizes, device, "
        "threads and precision.",
    )
    bench.add_argument("--seconds", type=float, default=4, help="the least for a measurement")
    other = bench.add_mutually_exclusive_group()
    other.add_argument("--private", action="store_true", help="time DP-SGD instead, beside Opacus")
    other.add_argument(
        "--pretrained", action="store_true", help="time fine-tuning instead, beside Trainer"
    )
    bench.add_argument(
        "--no-compile", action="store_true", help="do not try torch.compile, which takes minutes"
    )
    configured("verify", "Check stored files against their manifests").add_argument(
        "--repair", action="store_true", help="set damaged folders aside, to be rebuilt"
    )
    gc = configured(
        "gc",
        "List the stored models, and what can be deleted",
        "With no FOLDER, that is only what costs no training or money to make again. A model, its "
        "logits or a rewrite goes only when it is named.",
    )
    gc.add_argument("folders", nargs="*", metavar="FOLDER", help="such as results/train/NAME")
    gc.add_argument("--delete", action="store_true", help="delete, and do not only list")
    snapshot = command(
        "snapshot",
        "Rebuild the project's own tables, verdicts and pictures from the scores that it keeps",
        "It needs a checkout, but no data, network or training.",
    )
    snapshot.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("results/snapshot"),
        metavar="FOLDER",
        help="the snapshot, if it is not results/snapshot",
    )
    mode = snapshot.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing; fail if any differs")
    mode.add_argument("--unpack", type=Path, metavar="STORE", help="only copy them into a store")
    mode.add_argument("--keep", type=Path, metavar="STORE", help="only add a store's new scores")

    # With no help text, these are not listed.
    work = commands.add_parser("work")
    work.add_argument("--log", type=Path, required=True)
    work.add_argument("output", type=Path)
    work.set_defaults(handler="steps:work")
    publish = commands.add_parser("publish")
    publish.add_argument("folder", type=Path)
    publish.add_argument("files", type=Path, nargs="+")
    publish.set_defaults(handler="steps:publish")
    probe = commands.add_parser("probe")
    probe.add_argument("folder", type=Path)
    for flag in ("--gpu", "--bf16"):
        probe.add_argument(flag, action="store_true")
    probe.set_defaults(handler="steps:probe")
    return parser


def _interrupt(number: int, frame: FrameType | None) -> None:
    """A library that is being imported may swallow a KeyboardInterrupt, or turn it into another
    error. So there the process just ends, which the store survives at any moment."""
    while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    if frame is None:
        raise KeyboardInterrupt
    os.write(sys.stderr.fileno(), f"{INTERRUPTED}\n".encode())
    os._exit(130)


def main(argv: Sequence[str] | None = None) -> int:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler and argv is None:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        return _run(argv)
    except KeyboardInterrupt:
        print(INTERRUPTED, file=sys.stderr)
        return 130


def _run(argv: Sequence[str] | None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    for_snakemake = argv[:1] == ["run"] and not {"-h", "--help"} & set(argv)
    args = _parser().parse_args(argv[:1] if for_snakemake else argv)
    args.arguments = argv[1:]
    try:
        return int(pkgutil.resolve_name(f"{__name__}.{args.handler}")(args))
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
    except OSError as error:
        print(
            f"Error: {error}. Check the path, its permissions and the free space.", file=sys.stderr
        )
    except MemoryError:
        print(f"Error: {OUT_OF_MEMORY}", file=sys.stderr)
    return 2
