"""Times planning and aggregation at paper scale, with no network and no model.

    python benchmarks/planning.py

It generates logits of the real shape for each data set and training size, runs the real attack
stage on them with a one-tree GBM, and stores that result for each of the grid's 4,725 models that
has the shape. What is drawn from it means nothing, and is deleted.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from genvsdisc import config
from genvsdisc.config.axes import Axes
from genvsdisc.config.project import project_dir
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.cost import Workload
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.pipeline.planning.selection import cells, select
from genvsdisc.pipeline.running import worker
from genvsdisc.pipeline.running.redraw import code_digest
from genvsdisc.pipeline.running.targets import FILES, Targets
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import Node

ATTACK = {"trees": 1, "folds": 2}
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(project_dir() / "Snakefile")]
SLURM = ["--profile", str(project_dir() / "slurm")]


def measure(name: str, *command: str, values: tuple[str, ...] = ()) -> None:
    pairs = ["scale=paper", f"attack={json.dumps(ATTACK)}", *values]
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([*command, "--config", *pairs], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            sys.exit(output.read()[-3000:])
    seconds = time.perf_counter() - started
    print(f"| {name} | {seconds:.1f} s | {usage.ru_maxrss / 1024:.0f} MB |", flush=True)


def store_generated(store: Store, attack: Node) -> None:
    logits, blind = attack.upstream["logits"], attack.upstream["blind"]
    load, rng = Workload.of(logits.upstream["model"]), np.random.default_rng(0)
    rows = load.members + load.held_out
    frame = pd.DataFrame(rng.normal(size=(rows, load.classes))).add_prefix("logit_")
    frame["id"] = np.arange(rows)
    frame["member"] = np.arange(rows) < load.members
    frame["label"] = rng.integers(load.classes, size=rows)
    model = {"n_members": load.members, "majority_class": 0, "minority_class": 1}
    with store.writing(logits.folder) as output:
        frame.to_parquet(output / "disc.parquet")
        (output / "model.json").write_text(json.dumps(model))
        store.commit(logits.folder, output, {"spec": {"noise_draws": None}})
    with store.writing(blind.folder) as output:
        frame[["member"]].assign(score=rng.normal(size=rows)).to_parquet(output / "blind.parquet")
        store.commit(blind.folder, output, {})


def fill_store(graph: Graph) -> None:
    settings, store, results = graph.settings, Store(graph.settings.results), {}
    for cell in cells(select(settings, Axes())):
        node = graph.attack(cell)
        if (shape := (cell.dataset, cell.n_train)) not in results:
            store_generated(store, node)
            worker.build(Order.of(node), JobFile(orders=(), execution=settings.execution))
            results[shape] = json.loads((store.root / node.folder / "attacks.json").read_text())
            continue
        scorings = dict.fromkeys(
            PARADIGMS[cell.paradigm].scoring_names, results[shape]["scorings"]["disc"]
        )
        with store.writing(node.folder) as output:
            (output / "attacks.json").write_text(
                json.dumps(results[shape] | {"scorings": scorings})
            )
            store.commit(node.folder, output, {})


def mark_drawn(graph: Graph) -> None:
    """Empty files for the other artefacts, since a run with nothing to do reads no number."""
    store = Store(graph.settings.results)
    for name in (targets := Targets(graph)).resolve(["all"]):
        if not store.has(folder := targets.drawings[name].folder):
            with store.writing(folder) as output:
                for file in map(Path, FILES[name]):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.touch()
                    (output / file.name).touch()
                store.commit(folder, output, {"code": code_digest(targets.drawings[name])})


def in_subprocess(step: Callable[[Graph], None]) -> None:
    """In a child, since this process's peak memory would count toward every later measurement."""
    graph = Graph(config.load(project_dir(), {"scale": "paper", "attack": ATTACK}))
    child = multiprocessing.get_context("fork").Process(target=step, args=(graph,))
    child.start()
    child.join()
    if child.exitcode:
        sys.exit(child.exitcode)


def main() -> None:
    os.environ["HF_HUB_OFFLINE"] = "1"
    plan = [sys.executable, "-m", "genvsdisc", "plan"]
    print("| what | time | peak memory |\n|---|---|---|")
    measure("dry run of `all`, empty store", *SNAKEMAKE, *SLURM, "--dry-run", "all")
    for count in (5, 50):
        seeds = ",".join(map(str, range(count)))
        measure(f"`genvsdisc plan`, {count} seeds", *plan, values=(f"seeds={seeds}",))
    in_subprocess(fill_store)
    measure("aggregate, draw and publish Figure 2", *SNAKEMAKE, "figures/fig2.pdf")
    measure("the same for Table 1", *SNAKEMAKE, "tables/table1.csv")
    measure("the same for all 4,725 models (`tables/grid`)", *SNAKEMAKE, "tables/grid.csv")
    in_subprocess(mark_drawn)
    measure("`all` with nothing left to do", *SNAKEMAKE, "all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
