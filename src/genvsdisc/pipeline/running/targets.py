"""From the names that a user types to the nodes that they stand for."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from genvsdisc.audit.plan import audit_node
from genvsdisc.audit.references import reference_nodes
from genvsdisc.config.axes import Axes
from genvsdisc.errors import Unavailable, UserError, suggest
from genvsdisc.papers.records import Artefact
from genvsdisc.papers.registry import ARTEFACTS, GROUPS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells, select
from genvsdisc.report.plan import report_node
from genvsdisc.store.folders import MARKER, STAGES, Store
from genvsdisc.store.keys import Node, walk
from genvsdisc.store.specs.results import AggregateSpec, Cell

SENSITIVITY_FILES = ("report/sensitivity.csv", "report/sensitivity.png")
AUDIT_FILES = ("audit.html", "audit.json", "exposed.csv", "risk.csv", "rows.csv")
PAGES = {
    "report": [
        "report/index.html",
        "report/claims.csv",
        "report/headlines.png",
        *SENSITIVITY_FILES,
    ],
    "audit": [f"report/{name}" for name in AUDIT_FILES],
}
PAGE_RULES = {rule: page for page in PAGES for rule in (page, f"publish_{page}")}
PAGE_RULES["sensitivity"] = "report"
REFERENCES = "references"  # the target of `genvsdisc audit --references`
WITH_REPORT = ("all", "demo", "highlights", "survey")
FILES = {name: artefact.files for name, artefact in ARTEFACTS.items()} | PAGES
NAME_OF_FILE = {file: name for name, files in FILES.items() for file in files}
# The targets that build the grid up to one stage, with the node that each wants of a cell.
GRID_TARGETS: dict[str, Callable[[Graph, Cell], Node]] = {
    "models": lambda graph, cell: graph.model(cell),
    "logits": lambda graph, cell: graph.logits(cell),
    "attacks": lambda graph, cell: graph.attack(cell),
}


def folder_of(target: str) -> str | None:
    """<stage>/<name>-<key>, if the target is the path of a marker."""
    parts = Path(target).parts
    return "/".join(parts[-3:-1]) if len(parts) >= 3 and parts[-1] == MARKER else None


def is_target(name: str) -> bool:
    """False for the name of a stage's rule, which Snakemake cannot build by that name alone."""
    return "/" in name or name in (*GROUPS, *GRID_TARGETS, *PAGE_RULES, REFERENCES)


def _asks_for_every_choice(target: str) -> bool:
    return target == "sensitivity" or target.endswith(SENSITIVITY_FILES)


class Targets:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.store = graph, Store(graph.settings.results)
        out = os.path.relpath(graph.settings.out)
        self.out = "" if out == "." else f"{out}/"
        self.drawings: dict[str, Node] = {}  # by the name of an artefact or a page
        self.results: dict[str, list[Node]] = {}  # by a grid target, or by a folder of the store
        self.left_out: dict[str, str] = {}  # artefacts of a group, with how to get each

    def published(self, name: str) -> list[str]:
        """The paths of an artefact's or a page's files, under `out`."""
        return [f"{self.out}{file}" for file in FILES[name]]

    def name_of(self, target: str) -> str | None:
        """The artefact or page that a file belongs to. Its path may leave out `out`."""
        path = os.path.relpath(target or ".")
        return NAME_OF_FILE.get(path) or NAME_OF_FILE.get(os.path.relpath(path, self.out or "."))

    @property
    def roots(self) -> list[Node]:
        results = (node for nodes in self.results.values() for node in nodes)
        return [*self.drawings.values(), *results]

    def resolve(self, targets: Iterable[str]) -> list[str]:
        """Plans them, and gives the names of their artefacts and pages. No target means `all`."""
        targets, names = list(targets) or ["all"], list[str]()
        report_by_name = False
        for target in targets:
            name = PAGE_RULES.get(target) or self.name_of(target)
            if name and os.path.isabs(target):
                raise UserError(f"Write that target as a relative path: {os.path.relpath(target)}")
            if target in GROUPS:
                names += [a.name for a in GROUPS[target] if self._available(a, target)]
            elif target in GRID_TARGETS:
                grid = cells(select(self.graph.settings, Axes()))
                self.results[target] = [GRID_TARGETS[target](self.graph, cell) for cell in grid]
            elif target == REFERENCES:
                self.results[target] = reference_nodes(self.graph.settings.audit.planned)
            elif folder := folder_of(target):
                self._plan_marker(target, folder)
            elif name == "report":
                report_by_name = True
            elif name:
                self._plan(name)
                names.append(name)
            else:
                raise UserError(_unknown(target))
        if report_by_name or any(target in WITH_REPORT for target in targets):
            names.append("report")
            if "report" not in self.drawings:  # it is planned last, as it shows all the others
                self._plan_report(report_by_name, any(map(_asks_for_every_choice, targets)))
        return list(dict.fromkeys(names))

    def _plan_report(self, by_name: bool, every_choice: bool) -> None:
        def report(*more: Node) -> Node:
            planned = {node.key for node in walk([*self.roots, *more])}
            return report_node(self.graph, planned, draw_more=by_name, every_choice=every_choice)

        node = report()
        if every_choice and not any(
            isinstance(n.spec, AggregateSpec) for n in node.upstream.values()
        ):
            # No model is there to be judged again, so the demo's are.
            node = report(*(artefact.node(self.graph) for artefact in GROUPS["demo"]))
        self.drawings["report"] = node

    def _plan(self, name: str) -> None:
        if name not in self.drawings:
            plan = audit_node if name == "audit" else ARTEFACTS[name].node
            self.drawings[name] = plan(self.graph)

    def _available(self, artefact: Artefact, target: str) -> bool:
        settings = self.graph.settings
        if artefact.only_on and settings.scale == "quick" and not settings.subset.datasets:
            self.left_out[artefact.name] = (
                f"It needs other data. Run: genvsdisc run {artefact.files[0]} "
                f"--config datasets={','.join(artefact.only_on)}"
            )
            return False
        if artefact.optional and settings.scale == "quick" and target not in artefact.also_in:
            self.left_out[artefact.name] = f"It is optional. Run: genvsdisc run {artefact.files[0]}"
            return False
        try:
            self._plan(artefact.name)
        except Unavailable as reason:
            self.left_out[artefact.name] = str(reason)
            return False
        return True

    def _plan_marker(self, target: str, folder: str) -> None:
        """A key cannot be turned back into its settings, so its node is searched for."""
        marker = self.store.marker(folder)
        if (target if os.path.isabs(target) else os.path.relpath(target)) != marker:
            raise UserError(
                f"The store is {self.store.root}, so write that target as {marker}. "
                "Or name another store with --config results=DIR."
            )
        stored = self.store.has(folder)
        if not stored or folder.startswith("draw/"):  # a stored drawing may be out of date
            for node in self._every_node():
                if node.folder == folder:
                    self.results[folder] = [node]
                    return
        if not stored:
            raise UserError(
                f"{folder} is not in the store, and this configuration has no result with that "
                "key. Give the same --config values as to the command that printed the path."
            )
        self.results[folder] = []

    def _every_node(self) -> Iterator[Node]:
        """The report comes in several forms, since it shows whatever the same run builds."""
        seen: set[str] = set()
        for target in (
            *(a.files[0] for a in ARTEFACTS.values()),
            *GRID_TARGETS,
            *PAGES,
            *WITH_REPORT,
            "sensitivity",
        ):
            other = Targets(self.graph)
            with suppress(UserError):  # this configuration cannot give that target
                other.resolve([target])
            nodes = walk(other.roots, lambda node: node.key in seen)
            seen.update(node.key for node in nodes)
            yield from nodes


def _unknown(target: str) -> str:
    if "=" in target:
        return f"'{target}' is not a target. Put --config before settings."
    if target in STAGES:
        return (
            f"'{target}' is a stage, and not a target. To stop there, use: all --until {target}. "
            f"Or build only the grid, with one of the targets {', '.join(GRID_TARGETS)}."
        )
    named = [*GROUPS, *GRID_TARGETS, *PAGES, "sensitivity"]
    guess = suggest(target, [*named, *NAME_OF_FILE]).partition("Valid:")[0]
    return (
        f"Unknown target '{target}'. {guess}Targets are {', '.join(named)}; files such as "
        "figures/fig2.pdf, tables/table1.md and figures/shortcut/fig1.pdf; and the paths that a "
        "dry run prints."
    )
