"""Writes requirements.txt: the installed version of all that pyproject.toml depends on."""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

HERE = Path(__file__).parent


def pins() -> dict[str, str]:
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["dev"]]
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
    return found


if __name__ == "__main__":
    lines = [f"{name}=={version}" for name, version in sorted(pins().items())]
    header = "# Written by `make lock` from the dependencies in pyproject.toml."
    (HERE / "requirements.txt").write_text("\n".join([header, *lines, ""]))
