"""The `genvsdisc` command. Each subcommand imports what it needs only when it runs."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from genvsdisc import __version__
from genvsdisc.errors import UserError


def _attack(args: argparse.Namespace) -> int:
    from genvsdisc.cli.attack import attack

    attack(args.file, args.likelihood, as_json=args.json)
    return 0


def _work(args: argparse.Namespace) -> int:
    from genvsdisc.worker import work

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("genvsdisc").setLevel(logging.INFO)
    return work(args.job)


def _publish(args: argparse.Namespace) -> int:
    from genvsdisc.driver.publish import publish

    publish(args.folder, args.files)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="genvsdisc",
        description="What it costs a text classifier to model its inputs. "
        "Figures and tables are built by snakemake: see the README.",
    )
    parser.add_argument("--version", action="version", version=f"genvsdisc {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    attack = commands.add_parser(
        "attack",
        help="run the membership attacks on any model's logits",
        description="Run the six membership attacks. FILE has a row per example, with columns "
        "member (1 if it was trained on, else 0), label (from 0), logit_0, logit_1, ... and, "
        "if the logits are log-likelihoods summed over tokens, n_tokens.",
    )
    attack.add_argument("file", metavar="FILE", type=Path, help="CSV, TSV, JSON (Lines) or Parquet")
    attack.add_argument(
        "--likelihood",
        choices=("mean", "sum"),
        default="mean",
        help="with n_tokens: attack the mean per token (default), or the sum",
    )
    attack.add_argument("--json", action="store_true", help="print JSON")
    attack.set_defaults(handler=_attack)

    # The workflow's own steps. With no help text, they are not listed.
    work = commands.add_parser("work")
    work.add_argument("job", type=Path)
    work.set_defaults(handler=_work)
    publish = commands.add_parser("publish")
    publish.add_argument("folder", type=Path)
    publish.add_argument("files", type=Path, nargs="+")
    publish.set_defaults(handler=_publish)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        return int(args.handler(args))
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
