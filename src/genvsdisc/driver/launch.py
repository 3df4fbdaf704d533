"""The Snakemake command that runs this project's workflow from any folder."""

import sys
from collections.abc import Sequence
from pathlib import Path

from genvsdisc.plan.project import project_dir


def _merged(arguments: Sequence[str]) -> list[str]:
    """Snakemake keeps only the last --config, and takes a target after one for a setting."""
    targets: list[str] = []
    others: list[str] = []
    pairs: list[str] = []
    in_config = False
    for argument in arguments:
        if argument.startswith("-"):
            flag, _, value = argument.partition("=")
            if in_config := flag in ("--config", "-C"):
                pairs += [value] * bool(value)
            else:
                others.append(argument)
        elif in_config:
            (pairs if "=" in argument else targets).append(argument)
        else:
            others.append(argument)
    return [*targets, *others, *["--config", *pairs] * bool(pairs)]


def snakemake_command(arguments: Sequence[str]) -> list[str]:
    project, arguments = project_dir(), _merged(arguments)
    if not Path("slurm/config.yaml").exists():  # a profile of the user's own comes first
        ours = str(project / "profiles" / "slurm")
        for index, argument in enumerate(arguments):
            if argument == "--profile=slurm":
                arguments[index] = f"--profile={ours}"
            elif arguments[index - 1 : index + 1] == ["--profile", "slurm"]:
                arguments[index] = ours
    return [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        str(project / "Snakefile"),
        *arguments,
    ]
