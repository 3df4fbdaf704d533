"""One start of Snakemake: its plan, its job files, and what it tells the user.

Snakemake is never given a stored file as an output, since it deletes outputs before a job and
after a failure. It gets a receipt instead: logs/<run>/<stage>/<job>.done, beside the job's frozen
spec (.json) and its log. Each run has its own folder, so no receipt is ever stale.
"""

import subprocess
import time
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from genvsdisc.artefacts.registry import ARTEFACTS, GROUPS
from genvsdisc.driver import publish
from genvsdisc.driver.console import duration, hush_snakemake, refusing, say
from genvsdisc.driver.invocation import Invocation
from genvsdisc.driver.progress import Progress
from genvsdisc.driver.targets import artefacts_of
from genvsdisc.plan import config
from genvsdisc.plan.grid import Graph
from genvsdisc.plan.jobs import Job, JobFile, Order
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.schedule import Schedule

SCALES = {
    "smoke": "generated text and toy models",
    "quick": "small models, for a laptop",
    "paper": "the papers' data and models",
}
SHOWN_FAILURES = 5


def group_files(group: str) -> list[str]:
    return [file for name in GROUPS[group] for file in ARTEFACTS[name].files]


class Run:
    def __init__(self, project: Path, overrides: Mapping[str, Any], cores: int) -> None:
        self.project = project
        self.logs = Path("logs") / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
        self.drawn: dict[str, Node] = {}
        self.progress: Progress | None = None
        self.inputs_to_publish = cache(self._inputs_to_publish)
        how = Invocation.current()
        if how.quiet:
            hush_snakemake()
        with refusing():
            settings = config.load(project, overrides, cluster=how.cluster)
            others = " or ".join(f"scale={scale}" for scale in SCALES if scale != settings.scale)
            say(f"Scale: {settings.scale} ({SCALES[settings.scale]}). Or: --config {others}")
            self.graph = Graph(settings)
            self.schedule = Schedule(settings, cores, isolate=how.cluster or how.keep_going)
            if how.targets is not None:
                self._plan([artefact.name for artefact in artefacts_of(how.targets)])
                self._announce(how)

    def _plan(self, names: list[str]) -> None:
        new = {name: ARTEFACTS[name].node(self.graph) for name in names if name not in self.drawn}
        self.drawn |= new
        self.schedule.add(new.values())

    def _announce(self, how: Invocation) -> None:
        store = self.schedule.store
        models = [node for node in self.schedule.nodes if node.spec.stage == "train"]
        left = sum(not store.has(node.folder) for node in models)
        say(f"Models: {len(self.schedule.models):,} needed, {left:,} to train.")
        if not how.dry_run and not any(map(self.inputs_to_publish, self.drawn)):
            self._show_results()

    def stored(self, name: str) -> Path:
        with refusing():
            self._plan([name])
        return self.schedule.store.root / self.drawn[name].folder

    def _inputs_to_publish(self, name: str) -> list[str]:
        folder, files = self.stored(name), ARTEFACTS[name].files
        job = self.schedule.job_of(self.drawn[name])
        if job is None and publish.is_current(folder, files):
            return []
        return [publish.fresh_stamp(files), *([self._receipt(job)] if job else [])]

    def _receipt(self, job: Job) -> str:
        return f"{self.logs}/{job.name}.done"

    def inputs(self, name: str) -> list[str]:
        return [self._receipt(job) for job in self.schedule.jobs[name].after]

    def resources(self, name: str, run: str) -> dict[str, int]:
        job = self.schedule.jobs[name]
        return {"threads": job.threads, "seconds": round(job.seconds)}

    def start(self) -> None:
        execution, commit = self.schedule.settings.execution, _commit(self.project)
        for name, job in self.schedule.jobs.items():
            orders = tuple(map(Order.of, job.nodes))
            resources = self.resources(name, self.logs.name)
            frozen = JobFile(orders=orders, execution=execution, commit=commit, resources=resources)
            path = self.logs / f"{name}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(frozen.model_dump_json(), "utf-8")
        if self.schedule.jobs:
            say(f"Logs: {self.logs}/")
        self.progress = Progress(self.schedule)
        self.progress.start()

    def succeed(self) -> None:
        if self.progress:
            self.progress.stop()
            say(f"{self.progress.counts()} Finished in {duration(self.progress.elapsed)}.")
        self._show_results()

    def _show_results(self) -> None:
        for name in self.drawn:
            summary = self.stored(name) / "summary.txt"
            if summary.exists():
                say(f"\n{summary.read_text('utf-8')}  -> {', '.join(ARTEFACTS[name].files)}")
        say(f"\nEvery model, logit and attack is kept in {self.schedule.store.root}/")

    def fail(self) -> None:
        if self.progress:
            self.progress.stop()
        logs = sorted(self.logs.glob("*/*.log"))
        failed = [log for log in logs if not log.with_suffix(".done").exists()]
        for log in failed[:SHOWN_FAILURES]:
            note = log.with_suffix(".failed")
            reason = note.read_text("utf-8") if note.exists() else "A job was stopped or killed."
            say(f"\nError: {reason}\nLog: {log}")
        if len(failed) > SHOWN_FAILURES:
            say(f"\n{len(failed) - SHOWN_FAILURES} more jobs failed: see {self.logs}/*/*.failed")
        say("\nFinished work is kept. The same command goes on from here.")


def _commit(project: Path) -> str | None:
    """Of the project's checkout, if it is one."""
    if not (project / ".git").exists():
        return None
    command = ["git", "-C", str(project), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
