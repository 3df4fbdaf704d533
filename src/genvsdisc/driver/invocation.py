"""How Snakemake was started. A Snakefile is read before Snakemake would tell it."""

import io
import os
import sys
from argparse import Namespace
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path

from genvsdisc.errors import UserError

LOCAL_EXECUTORS = (None, "local", "dryrun", "touch")


def _parse(arguments: list[str]) -> Namespace:
    from snakemake.cli import parse_args

    with redirect_stderr(io.StringIO()):  # it would name the profiles a second time
        args: Namespace = parse_args(arguments)[1]
    return args


def is_cluster_profile(profile: str | None) -> bool:
    profile = profile or os.environ.get("SNAKEMAKE_PROFILE")
    if profile is None or profile == "slurm":  # ours, also from outside the checkout
        return profile == "slurm"
    try:
        return _parse(["--profile", profile]).executor not in LOCAL_EXECUTORS
    except SystemExit:
        raise UserError(f"Snakemake cannot read a profile '{profile}'. Ours is 'slurm'.") from None


@dataclass(frozen=True)
class Invocation:
    targets: tuple[str, ...] | None = None  # None if they are unknown
    cluster: bool = False
    dry_run: bool = False
    keep_going: bool = False
    quiet: bool = False
    verbose: bool = False

    @classmethod
    def current(cls) -> "Invocation":
        if "snakemake" not in Path(sys.argv[0]).parts[-2:]:  # through Snakemake's Python API
            return cls()
        args = _parse(sys.argv[1:])
        only_looks = args.dag or args.rulegraph or args.filegraph or args.summary or args.lint
        return cls(
            targets=tuple(args.targets),
            cluster=args.executor not in LOCAL_EXECUTORS,
            dry_run=bool(args.dryrun or only_looks or args.list_rules or args.list_target_rules),
            keep_going=args.keep_going,
            quiet=bool(args.quiet),
            verbose=args.verbose or args.printshellcmds,
        )
