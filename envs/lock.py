"""Pins the installed version of all that pyproject.toml depends on, in two files.

requirements.txt constrains `make install`. workflow/envs/genvsdisc.yaml is the conda environment of
the rules. Snakemake copies that file elsewhere before it is used, so it cannot refer to the other.
"""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
HEADER = "# Written by `make lock` from the dependencies in pyproject.toml."
CONDA = [
    "channels: [conda-forge]",
    "dependencies:",
    "  - python=3.11",
    "  - pip",
    "  - pip:",
]


def pins(wanted: list[str]) -> list[str]:
    pending, seen, found = list(map(Requirement, wanted)), set(), {}
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        package = distribution(name)
        found[name] = Version(package.version).public  # torch 2.13.0+cpu pins any 2.13.0 build
        for extra in {"", *requirement.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                needs = map(Requirement, package.requires or ())
                pending += [r for r in needs if not r.marker or r.marker.evaluate({"extra": extra})]
    return [f"{name}=={version}" for name, version in sorted(found.items())]


if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needed = [*project["dependencies"], *extras["apis"]]
    everything = pins([*needed, *extras["dev"]])
    (ROOT / "envs/requirements.txt").write_text("\n".join([HEADER, *everything, ""]))
    of_jobs = pins([name for name in needed if not name.startswith("snakemake")])
    lines = [HEADER, *CONDA, *(f"      - {pin}" for pin in of_jobs), ""]
    (ROOT / "workflow/envs/genvsdisc.yaml").write_text("\n".join(lines))
