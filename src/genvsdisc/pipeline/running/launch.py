"""The commands that start the workflow from any folder, and that start one of its jobs."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import genvsdisc
from genvsdisc.config.project import project_dir


def job_command(*, conda: bool) -> str:
    """`genvsdisc`, for a rule's shell. A rule's conda environment has only our dependencies, so
    its Python is pointed at this copy of the package: jobs then run the code that planned them."""
    if conda:
        return shlex.join(["python", "-P", str(Path(genvsdisc.__file__).with_name("__main__.py"))])
    return shlex.join([sys.executable, "-m", "genvsdisc"])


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
                pairs += [value] if value else []
            else:
                others.append(argument)
        elif in_config:
            (pairs if "=" in argument else targets).append(argument)
        else:
            others.append(argument)
    return [*targets, *others, "--config", *pairs] if pairs else [*targets, *others]


def snakemake_arguments(arguments: Sequence[str]) -> list[str]:
    project, arguments = project_dir(), _merged(arguments)
    if not Path("slurm/config.yaml").exists():  # a profile of the user's own comes first
        ours = str(project / "profiles" / "slurm")
        for index, argument in enumerate(arguments):
            if argument == "--profile=slurm":
                arguments[index] = f"--profile={ours}"
            elif arguments[index - 1 : index + 1] == ["--profile", "slurm"]:
                arguments[index] = ours
    return ["--snakefile", str(project / "Snakefile"), *arguments]
