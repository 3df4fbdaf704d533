"""Every use of Snakemake that goes beyond its documented interface; `slurm.py` has the plugin's.

Check each of them before raising the upper bound on Snakemake's version in pyproject.toml.
`workflow` is the global of that name in a Snakefile.
"""

import io
import logging
import os
import re
import sys
from argparse import Namespace
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from genvsdisc.errors import UserError

LOCAL_EXECUTORS = (None, "local", "dryrun", "touch")
# The flags with which Snakemake only describes or tidies the workflow, and runs no job.
RUN_NO_JOB = (
    *("dryrun", "touch", "dag", "d3dag", "archive", "containerize", "unlock", "list_untracked"),
    *("delete_all_output", "delete_temp_output", "cleanup_metadata", "cleanup_shadow"),
    *("list_changes", "list_input_changes", "list_params_changes"),
    *("conda_create_envs_only", "conda_cleanup_envs", "list_conda_envs"),
)
# Lines that Snakemake prints for every job, even when it is told to be quiet.
CHATTER = re.compile(
    r"Select jobs to execute|Execute \d+ jobs|Touching output|Assuming unrestricted"
    r"|Job \d+ has been submitted|RuleException|Conda environments: ignored"
    r"|Activating conda environment|Warning: the following output files of rule"
    r"|Missing metadata for file"  # as for a result that shared its job, or came from another store
)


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
    """How Snakemake was started. It reads the Snakefile before it would say so itself."""

    targets: tuple[str, ...] | None = None  # None if they are unknown, or if none is needed
    cores: int | None = None
    cluster: bool = False
    slurm: bool = False
    runs_jobs: bool = True
    dry_run: bool = False
    deletes: bool = False  # --delete-all-output
    keep_going: bool = False
    quiet: bool = False
    verbose: bool = False
    shows_rules: bool = False  # --rulegraph and --filegraph
    shows_results: bool = False  # --summary and --report, which cover stored results too
    packs_report: bool = False  # --report
    force_all: bool = False
    forced: tuple[str, ...] = ()  # rules and files, from --force and --forcerun
    until: tuple[str, ...] = ()
    omit_from: tuple[str, ...] = ()
    prioritized: tuple[str, ...] = ()

    @classmethod
    def of(cls, workflow: Any) -> "Invocation":
        cores = workflow.resource_settings.cores
        if "snakemake" not in Path(sys.argv[0]).parts[-2:]:  # through Snakemake's Python API
            return cls(cores=cores)
        args = _parse(sys.argv[1:])
        if args.lint or args.list_rules or args.list_target_rules or args.print_compilation:
            return cls(runs_jobs=False, quiet=bool(args.quiet))
        if sum(word.partition("=")[0] in ("--config", "-C") for word in sys.argv) > 1:
            raise UserError("Snakemake keeps only the last --config. Put all values after one.")
        shows_rules = bool(args.rulegraph or args.filegraph)
        reports = (args.report or args.reporter) and not args.report_after_run
        shows_results = bool(args.summary or args.detailed_summary or reports)
        only_looks = shows_rules or shows_results or any(getattr(args, f) for f in RUN_NO_JOB)
        return cls(
            targets=tuple(args.targets),
            cores=cores,
            cluster=args.executor not in LOCAL_EXECUTORS,
            slurm=args.executor == "slurm",
            runs_jobs=not only_looks and args.executor not in ("dryrun", "touch"),
            dry_run=args.dryrun,
            deletes=args.delete_all_output,
            keep_going=args.keep_going,
            quiet=bool(args.quiet),
            verbose=args.verbose or args.printshellcmds,
            shows_rules=shows_rules,
            shows_results=shows_results,
            packs_report=bool(reports),
            force_all=args.forceall,
            forced=(*(args.forcerun or ()), *(args.targets if args.force else ())),
            until=tuple(args.until or ()),
            omit_from=tuple(args.omit_from or ()),
            prioritized=tuple(args.prioritize or ()),
        )


def is_controller(workflow: Any) -> bool:
    """False inside a cluster job, where Snakemake reads the Snakefile again."""
    return bool(workflow.is_main_process)


def uses_conda(workflow: Any) -> bool:
    settings = workflow.deployment_settings
    return bool(settings) and any(method.name == "CONDA" for method in settings.deployment_method)


def hush() -> None:
    logger = logging.getLogger("snakemake.logging")
    logger.addFilter(lambda record: not CHATTER.match(str(record.msg)))


def list_no_jobs(workflow: Any) -> None:
    """In a dry run, print only the count of jobs for each rule."""
    from snakemake.settings.enums import Quietness

    workflow.output_settings.quiet = {Quietness.RULES, Quietness.PROGRESS}


def ignore_recorded_changes(workflow: Any) -> None:
    """A job's inputs are whatever the store lacked when it ran, and its command has the path of a
    Python. So --summary would say of most results that they have changed. The keys decide that."""
    for check in ("input_changed", "code_changed"):
        setattr(workflow.persistence, check, lambda job, file=None: False)


def drop_idle_rate_limit(workflow: Any) -> None:
    """With a limit on the rate of jobs, Snakemake starts a repeating timer for each finished job,
    and soon fills a core. Its default limit, 100 jobs a second, is never reached here."""
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and limiter.max_jobs / limiter.timespan >= 100:
        workflow.scheduler.job_rate_limiter = None


def limit_gpus(workflow: Any, count: int) -> None:
    """As `--resources gpu=COUNT` would, unless the user has given that."""
    if "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", count)


def limit_jobs(workflow: Any, count: int) -> None:
    """In place of the profile's `jobs`. With --jobs on the command line, the lower one holds."""
    if any(argument.startswith(("-j", "--jobs")) for argument in sys.argv):
        count = min(count, workflow.nodes or count)
    workflow.register_resource("_nodes", count)
