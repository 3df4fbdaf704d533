"""From the names that a user types to artefacts and their nodes."""

import os
from collections.abc import Iterable

from genvsdisc.artefacts.registry import ARTEFACTS, GROUPS, Artefact
from genvsdisc.audit.needs import audit_node
from genvsdisc.errors import Unavailable, UserError, suggest
from genvsdisc.plan.grid import Graph
from genvsdisc.plan.nodes import Node, walk
from genvsdisc.report.needs import report_node

PAGES = {
    "report": ["report/index.html", "report/claims.csv"],
    "audit": ["report/audit.html", "report/audit.json", "report/exposed.csv"],
}
WITH_REPORT = ("all", "demo")
FILES = {name: artefact.files for name, artefact in ARTEFACTS.items()} | PAGES
NAMES = {file: name for name, files in FILES.items() for file in files}


class Targets:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes: dict[str, Node] = {}  # by artefact or page
        self.left_out: dict[str, str] = {}  # of a group, with how to get each

    def resolve(self, targets: Iterable[str]) -> list[str]:
        """Their artefacts' and pages' names. No target means `all`."""
        found: list[str] = []
        targets, reports = list(targets) or ["all"], []
        for target in targets:
            name = target if target in PAGES else NAMES.get(os.path.relpath(target or "."))
            if target in GROUPS:
                found += [a.name for a in GROUPS[target] if self._available(a)]
                reports += [False] * (target in WITH_REPORT)
            elif name == "report":
                reports.append(True)
            elif name:
                self._plan(name)
                found.append(name)
            elif "=" in target:
                raise UserError(f"'{target}' is not a target. Put --config before settings.")
            else:
                guess = suggest(target, [*GROUPS, *PAGES, *NAMES]).partition("Valid:")[0]
                raise UserError(
                    f"Unknown target '{target}'. {guess}Targets are {', '.join(GROUPS)}, report, "
                    "figures/figN.pdf, tables/tableN.md, and the same under figures/shortcut/ and "
                    "tables/shortcut/."
                )
        if reports and "report" not in self.nodes:  # last, as it shows what the others build
            planned = {node.key for node in walk(self.nodes.values())}
            self.nodes["report"] = report_node(self.graph, planned, draw_more=any(reports))
        return list(dict.fromkeys(found + ["report"] * bool(reports)))

    def _plan(self, name: str) -> None:
        if name not in self.nodes:
            self.nodes[name] = (audit_node if name == "audit" else ARTEFACTS[name].node)(self.graph)

    def _available(self, artefact: Artefact) -> bool:
        settings = self.graph.settings
        if artefact.own_data and settings.scale == "quick" and not settings.subset.datasets:
            self.left_out[artefact.name] = (
                f"It needs other data. Run: genvsdisc run {artefact.files[0]} "
                f"--config datasets={','.join(artefact.own_data)}"
            )
            return False
        if artefact.optional and settings.scale == "quick":
            self.left_out[artefact.name] = f"It is optional. Run: genvsdisc run {artefact.files[0]}"
            return False
        try:
            self._plan(artefact.name)
        except Unavailable as reason:
            self.left_out[artefact.name] = str(reason)
            return False
        return True
