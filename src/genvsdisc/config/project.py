"""Where the workflow's own files are, and which commit they are at."""

import subprocess
from pathlib import Path


def project_dir() -> Path:
    """The folder with the Snakefile and config.yaml: inside the package, or else its checkout."""
    package = Path(__file__).parents[1]
    return package / "_project" if (package / "_project").is_dir() else package.parents[1]


def commit_of(project: Path) -> str | None:
    if not (project / ".git").exists():
        return None
    command = ["git", "-C", str(project), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
