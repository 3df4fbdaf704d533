"""Makes the snapshot's tables, verdicts and pictures from its scores. Nothing here can train."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from PIL import Image

from genvsdisc import config
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import UNKEYED
from genvsdisc.errors import UserError
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.pipeline.planning.schedule import CHEAP_STAGES
from genvsdisc.pipeline.running.targets import NAME_OF_FILE
from genvsdisc.pipeline.running.worker import build
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.report.plan import report_node
from genvsdisc.snapshot import archives
from genvsdisc.snapshot.quotes import requoted
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import Node, walk
from genvsdisc.store.specs.base import Frozen
from genvsdisc.store.specs.execution import Execution
from genvsdisc.system import job_threads

SCORE_STAGES = ("extract", "simulate")  # what takes data or training to make
FROM_SCORES = ("attack", *CHEAP_STAGES)
DECIMALS = 4

Tell = Callable[[str], None]


class Study(Frozen):
    """An entry of contents.yaml."""

    files: dict[str, str]  # for each file of the snapshot, the target that it is a copy of
    config: dict[str, Any] | None = None  # laid over config.yaml
    only_quoted: tuple[str, ...] = ()  # of the files: those that are too large to keep


@dataclass(frozen=True)
class Snapshot:
    folder: Path

    def __post_init__(self) -> None:
        if not (self.folder / "contents.yaml").is_file():
            raise UserError(
                f"There is no snapshot in {self.folder}. Run this in the top folder of a checkout "
                "of genvsdisc. To name a store, put --unpack or --keep before it."
            )

    @property
    def studies(self) -> dict[str, Study]:
        listed = config.read_file(self.folder / "contents.yaml")
        return {name: Study(**study) for name, study in listed.items()}

    @property
    def pages(self) -> list[Path]:
        """Those that may quote it."""
        root = self.folder.resolve().parents[1]
        return [
            *root.glob("README.md"),
            *sorted(root.glob("docs/*.md")),
            *sorted(self.folder.glob("*.md")),
        ]

    def unpack(self, store: Store) -> dict[Path, set[str]]:
        """Gives the folders of each archive."""
        paths = [
            *archives.listed(self.folder / "scores"),
            *archives.listed(self.folder / "attacks"),
        ]
        return {path: archives.unpack(path, store) for path in paths}

    def graph(self, study: Study, store: Store) -> Graph:
        """The project's config.yaml, which a user may have edited, has no say in any result. So
        the snapshot cannot take in a user's own data."""
        project = config.read_file(project_dir() / "config.yaml")
        unkeyed = {key: value for key, value in project.items() if key in UNKEYED}
        unkeyed |= {"results": store.root, "data_dir": None, "own_datasets": {}}
        own = config.read_file(self.folder / "config.yaml")
        return Graph(config.resolve([unkeyed, own, study.config or {}]))


def _drawings(study: Study, graph: Graph) -> dict[str, Node]:
    """By the name of the snapshot's file. The report judges whatever scores there are."""
    names = {file: NAME_OF_FILE[target] for file, target in study.files.items()}
    nodes = {name: ARTEFACTS[name].node(graph) for name in names.values() if name in ARTEFACTS}
    if "report" in names.values():
        nodes["report"] = report_node(graph, (), draw_more=False, may_attack=True)
    return {file: nodes[name] for file, name in names.items()}


def _command(snapshot: Snapshot, study: Study) -> str:
    targets = " ".join(study.files.values())
    values = (config.as_option(key, value) for key, value in (study.config or {}).items())
    return (
        f"snakemake {targets} --omit-from attack --configfile {snapshot.folder / 'config.yaml'} "
        f"--config results=STORE data_dir=DIR {' '.join(values)}"
    ).strip()


def _planned(snapshot: Snapshot, store: Store, tell: Tell) -> dict[str, Node]:
    """The drawings of the studies whose scores are all there."""
    found: dict[str, Node] = {}
    for name, study in snapshot.studies.items():
        drawings = _drawings(study, snapshot.graph(study, store))
        needed = walk(drawings.values(), lambda node: store.has(node.folder))
        if lacking := sum(node.spec.stage in SCORE_STAGES for node in needed):
            tell(f"Left out: {name}, which lacks {lacking:,} scores. {_command(snapshot, study)}")
        else:
            found |= drawings
    return found


def _use_one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"


def _build(nodes: Iterable[Node], store: Store) -> None:
    """The nodes that the store lacks, on every core."""
    missing = sorted(walk(nodes, lambda node: store.has(node.folder)), key=lambda node: node.depth)
    assert all(node.spec.stage in FROM_SCORES for node in missing)
    work = partial(build, job=JobFile(orders=(), execution=Execution(results=store.root)))
    with ProcessPoolExecutor(job_threads(), get_context("spawn"), _use_one_thread) as pool:
        for _, level in groupby(missing, key=lambda node: node.depth):
            list(pool.map(work, map(Order.of, level)))


def _update_attacks(
    snapshot: Snapshot,
    store: Store,
    needed: dict[str, Node],
    kept: dict[Path, set[str]],
    tell: Tell,
) -> None:
    """Runs the attacks that are new, keeps them, and drops those that nothing needs any more."""
    stale = [path for path, folders in kept.items() if not folders <= needed.keys()]
    new = needed.keys() - set().union(*(kept[path] for path in kept.keys() - stale))
    if new:
        tell(f"Running and keeping {len(new):,} sets of attacks.")
        _build((needed[folder] for folder in new), store)
        path = archives.pack(store, new, snapshot.folder / "attacks")
        for folder in new:  # the tables must come from the figures as they are kept
            shutil.rmtree(store.root / folder)
        archives.unpack(path, store)
    for path in stale:
        path.unlink()


def _copy(source: Path, target: Path) -> None:
    """In a form that takes less room: a picture gets 256 colours, and a table fewer decimals."""
    if source.suffix == ".png":
        with Image.open(source) as picture:
            picture.convert("RGB").quantize().save(target, optimize=True)
    elif source.suffix == ".csv":
        frame = pd.read_csv(source, dtype={"n_train": str}, low_memory=False)
        rates = [name for name in frame if name == "learning_rate"]
        write_csv(frame.round(DECIMALS).assign(**frame[rates]), target)
    else:
        shutil.copyfile(source, target)


def rebuilt(snapshot: Snapshot, tell: Tell, *, frozen: bool) -> Iterator[tuple[Path, bytes]]:
    """Each file of the snapshot and each page, with what it should hold. Unless it is `frozen`,
    the snapshot's attacks are brought up to date first."""
    with TemporaryDirectory() as scratch:
        store, numbers = Store(Path(scratch, "store")), Path(scratch, "numbers")
        tell("Unpacking the scores.")
        kept = {p: own for p, own in snapshot.unpack(store).items() if p.parent.name == "attacks"}
        drawings = _planned(snapshot, store, tell)
        needed = {n.folder: n for n in walk(drawings.values()) if n.spec.stage == "attack"}
        if not frozen:
            _update_attacks(snapshot, store, needed, kept, tell)
        elif needed.keys() != set().union(*kept.values()):
            raise UserError("The snapshot's attacks are not today's. Run: make snapshot")
        tell(f"Computing {len(drawings)} files from {len(needed):,} sets of attacks.")
        _build(drawings.values(), store)
        numbers.mkdir()
        for study in snapshot.studies.values():
            for file in study.files.keys() & drawings.keys():
                drawn = store.root / drawings[file].folder / Path(study.files[file]).name
                _copy(drawn, numbers / file)
                if (content := drawn.with_name("content.json")).exists():  # the report has none
                    shutil.copyfile(content, numbers / f"{file}.json")
                if file not in study.only_quoted:
                    yield snapshot.folder / file, (numbers / file).read_bytes()
        for page in snapshot.pages:
            text = requoted(page.read_text("utf-8"), snapshot.folder / "quotes", numbers)
            yield page, text.encode()


def keep(snapshot: Snapshot, source: Store) -> int:
    """Adds the scores that the source has and the snapshot lacks, and counts them. Only those that
    its settings call for go in, so no experiment and none of a user's own data does."""
    kept = set().union(*map(archives.folders_in, archives.listed(snapshot.folder / "scores")))
    wanted = [
        node
        for study in snapshot.studies.values()
        for node in _drawings(study, snapshot.graph(study, source)).values()
    ]
    scores = {node.folder for node in walk(wanted) if node.spec.stage in SCORE_STAGES}
    if new := list(filter(source.has, scores - kept)):
        archives.pack(source, new, snapshot.folder / "scores")
    return len(new)
