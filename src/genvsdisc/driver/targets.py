"""From the names that a user types to artefacts."""

import os
from collections.abc import Iterable

from genvsdisc.artefacts.registry import ARTEFACTS, GROUPS, Artefact
from genvsdisc.errors import UserError, suggest

FILES = {file: artefact for artefact in ARTEFACTS.values() for file in artefact.files}


def artefacts_of(targets: Iterable[str]) -> list[Artefact]:
    """No target means `all`."""
    found: list[Artefact] = []
    for target in list(targets) or ["all"]:
        if target in GROUPS:
            found += [ARTEFACTS[name] for name in GROUPS[target]]
        elif (path := os.path.relpath(target)) in FILES:
            found.append(FILES[path])
        elif "=" in target:
            raise UserError(f"'{target}' is not a target. Put --config before settings.")
        else:
            raise UserError(f"Unknown target '{target}'. {suggest(target, [*GROUPS, *FILES])}")
    return list(dict.fromkeys(found))
