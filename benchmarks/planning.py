"""Times planning and aggregation at paper scale, with no network and no model.

    python benchmarks/planning.py

It fills a temporary store with generated logits of the real shapes for all 4,725 models, and runs
the real attack stage on them with a one-tree GBM. Models of one data set and training size share
their files by hard link. What is drawn from it means nothing, and is deleted.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd

from genvsdisc import worker
from genvsdisc.plan import config
from genvsdisc.plan.cost import Workload
from genvsdisc.plan.grid import Graph, cells, select
from genvsdisc.plan.jobs import JobFile, Order
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.paradigms import PARADIGMS
from genvsdisc.plan.project import project_dir
from genvsdisc.plan.settings import Axes
from genvsdisc.plan.store import Store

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
    frame["member"] = np.arange(rows) < load.members
    frame["label"] = rng.integers(load.classes, size=rows)
    with store.writing(logits.folder) as output:
        for scoring in {name for info in PARADIGMS.values() for name in info.scorings}:
            frame.to_parquet(output / f"{scoring}.parquet")
        (output / "model.json").write_text(json.dumps({"n_members": load.members}))
        store.commit(logits.folder, output, {})
    with store.writing(blind.folder) as output:
        frame[["member"]].assign(score=rng.normal(size=rows)).to_parquet(output / "blind.parquet")
        store.commit(blind.folder, output, {})


def fill_store() -> None:
    settings = config.load(project_dir(), {"scale": "paper", "attack": ATTACK})
    graph, store, first = Graph(settings), Store(settings.results), {}
    for cell in cells(select(settings, Axes())):
        node = graph.attack(cell)
        source = first.setdefault((cell.dataset, cell.n_train), node)
        if source is node:
            store_generated(store, node)
            worker.build(Order.of(node), JobFile(orders=(), execution=settings.execution))
        pairs = zip(
            [source, *source.upstream.values()], [node, *node.upstream.values()], strict=True
        )
        for old, new in pairs:
            if not (store.root / new.folder).exists():
                shutil.copytree(
                    store.root / old.folder, store.root / new.folder, copy_function=os.link
                )


def main() -> None:
    os.environ["HF_HUB_OFFLINE"] = "1"
    plan = [sys.executable, "-m", "genvsdisc", "plan"]
    print("| what | time | peak memory |\n|---|---|---|")
    measure("dry run of `all`, empty store", *SNAKEMAKE, *SLURM, "--dry-run", "all")
    for count in (5, 50):
        seeds = ",".join(map(str, range(count)))
        measure(f"`genvsdisc plan`, {count} seeds", *plan, values=(f"seeds={seeds}",))
    fill_store()
    measure("aggregate, draw and publish Figure 2", *SNAKEMAKE, "figures/fig2.pdf")
    measure("aggregate, draw and publish Table 1", *SNAKEMAKE, "tables/table1.csv")
    measure("the same for the rest of `all`", *SNAKEMAKE, "all")
    measure("`all` with nothing left to do", *SNAKEMAKE, "all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
