"""From the names that a user types to artefacts and their nodes."""

import os
from collections.abc import Iterable

from genvsdisc.artefacts.registry import ARTEFACTS, GROUPS, Artefact
from genvsdisc.errors import Unavailable, UserError, suggest
from genvsdisc.plan.grid import Graph
from genvsdisc.plan.nodes import Node

FILES = {file: artefact for artefact in ARTEFACTS.values() for file in artefact.files}


class Targets:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes: dict[str, Node] = {}  # by artefact
        self.left_out: dict[str, str] = {}  # of a group, with how to get each

    def resolve(self, targets: Iterable[str]) -> list[Artefact]:
        """No target means `all`."""
        found: list[Artefact] = []
        for target in list(targets) or ["all"]:
            if target in GROUPS:
                found += filter(self._available, GROUPS[target])
            elif artefact := FILES.get(os.path.relpath(target or ".")):
                self._plan(artefact)
                found.append(artefact)
            elif "=" in target:
                raise UserError(f"'{target}' is not a target. Put --config before settings.")
            else:
                guess = suggest(target, [*GROUPS, *FILES]).partition("Valid:")[0]
                raise UserError(
                    f"Unknown target '{target}'. {guess}Targets are {', '.join(GROUPS)}, "
                    "figures/figN.pdf and tables/tableN.md: see docs/artefacts.md."
                )
        return list(dict.fromkeys(found))

    def _plan(self, artefact: Artefact) -> None:
        if artefact.name not in self.nodes:
            self.nodes[artefact.name] = artefact.node(self.graph)

    def _available(self, artefact: Artefact) -> bool:
        settings = self.graph.settings
        if artefact.own_data and settings.scale == "quick" and not settings.subset.datasets:
            self.left_out[artefact.name] = (
                f"It needs other data. Run: snakemake {artefact.files[0]} "
                f"--config datasets={','.join(artefact.own_data)}"
            )
            return False
        if artefact.optional and settings.scale == "quick":
            self.left_out[artefact.name] = f"It is optional. Run: snakemake {artefact.files[0]}"
            return False
        try:
            self._plan(artefact)
        except Unavailable as reason:
            self.left_out[artefact.name] = str(reason)
            return False
        return True
