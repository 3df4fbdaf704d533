"""One start of Snakemake: its plan, its job files, and what it tells the user.

Snakemake is never given a stored file as an output, since it deletes outputs before a job and
after a failure. It gets a receipt instead: logs/<run>/<stage>/<job>.done, beside the job's frozen
spec (.json) and its log. Each run has its own folder, so no receipt is ever stale.
"""

import time
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from genvsdisc.driver import announce, publish
from genvsdisc.driver.console import duration, hush_snakemake, refusing, say
from genvsdisc.driver.invocation import Invocation
from genvsdisc.driver.progress import Progress
from genvsdisc.driver.resources import resource_names, resources
from genvsdisc.driver.targets import FILES, PAGES, Targets
from genvsdisc.errors import UserError
from genvsdisc.plan import config
from genvsdisc.plan.collector import uncollected
from genvsdisc.plan.estimate import estimate
from genvsdisc.plan.grid import Graph
from genvsdisc.plan.jobs import Job, JobFile, Needs, Order
from genvsdisc.plan.machine import Machine
from genvsdisc.plan.project import commit_of
from genvsdisc.plan.schedule import WAIT, Schedule

LISTED_JOBS = 1000  # the most that a dry run shows one by one
SHOWN_FAILURES = 5
SHOWN_SUMMARIES = 4  # of more artefacts than this, the headlines alone are shown
HEADLINES = ("figures/fig2", "tables/table8", "tables/table4", "tables/shortcut/rewrites")


class Run:
    def __init__(self, project: Path, overrides: Mapping[str, Any], cores: int | None) -> None:
        self.project = project
        self.logs = Path("logs") / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
        self.progress: Progress | None = None
        self.inputs_to_publish = cache(self._inputs_to_publish)
        how = Invocation.current()
        if how.quiet:
            hush_snakemake()
        with refusing(), uncollected():
            settings = config.load(project, overrides, cluster=how.cluster)
            say(announce.scale_line(settings.scale))
            self.targets = Targets(Graph(settings))
            machine = Machine.detect(settings, cores, cluster=how.cluster)
            self.schedule = Schedule(settings, machine, keep_going=how.keep_going)
            if how.targets is not None:
                self.files(*how.targets)
                self._announce(how)
        self.cluster = settings.cluster if how.cluster else None
        self.resource_names = resource_names(self.cluster)
        many = len(self.schedule.jobs) > LISTED_JOBS
        self.too_long_to_list = many and how.dry_run and not how.verbose
        if self.too_long_to_list:
            say("Too many jobs to list; --verbose lists them all the same.")

    def files(self, *targets: str) -> list[str]:
        """Plans the targets, and gives the files that they stand for."""
        with refusing():
            names = self.targets.resolve(targets)
            nodes = [self.targets.nodes[name] for name in names]
            if new := [node for node in nodes if node.key not in self.schedule.graph]:
                self.schedule.add(new)
        return [file for name in names for file in FILES[name]]

    def _announce(self, how: Invocation) -> None:
        left, machine = estimate(self.schedule), self.schedule.machine
        say("\n".join(announce.estimate_lines(left, machine)))
        if not (how.dry_run or self.schedule.settings.confirm):
            announce.require_confirmation(left, machine)
        if not how.dry_run and not any(map(self.inputs_to_publish, list(self.targets.nodes))):
            self._show_results()

    def stored(self, name: str) -> Path:
        self.files(FILES[name][0])
        return self.schedule.store.root / self.targets.nodes[name].folder

    def _inputs_to_publish(self, name: str) -> list[str]:
        folder, files = self.stored(name), FILES[name]
        job = self.schedule.job_of(self.targets.nodes[name])
        if job is None and publish.is_current(folder, files):
            return []
        return [publish.fresh_stamp(files), *([self._receipt(job)] if job else [])]

    def _receipt(self, job: Job) -> str:
        return f"{self.logs}/{job.name}.done"

    def inputs(self, name: str) -> list[str]:
        return [self._receipt(job) for job in self.schedule.jobs[name].after]

    def needs(self, name: str, run: str) -> Needs:
        return self.schedule.jobs[name].needs

    def resource(self, name: str, run: str, resource: str, attempt: int) -> int | str | None:
        return resources(self.needs(name, run), attempt, self.cluster).get(resource)

    def _freeze(self) -> None:
        execution, commit = self.schedule.settings.execution, commit_of(self.project)
        for name, job in self.schedule.jobs.items():
            frozen = JobFile(
                orders=tuple(Order.of(n, again=n.key in self.schedule.again) for n in job.nodes),
                execution=execution,
                commit=commit,
                needs=job.needs,
                only_wait=name.startswith(f"{WAIT}/"),
            )
            path = self.logs / f"{name}.json"
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(frozen.model_dump_json(), "utf-8")
            except OSError as error:
                raise UserError(
                    f"Cannot write {path}: {error.strerror}. Free some space or fix permissions."
                ) from None

    def start(self) -> None:
        with refusing():
            self._freeze()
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
        names = shown = [name for name in self.targets.nodes if name not in PAGES]
        if len(names) > SHOWN_SUMMARIES:
            shown = [name for name in HEADLINES if name in names]
        self._summarise(shown)
        if shown != names:
            say(f"\n{len(names)} figures and tables are in figures/ and tables/.")
        for name, reason in self.targets.left_out.items():
            say(f"Left out: {name}. {reason}")
        say(f"\nEvery model, logit and attack is kept in {self.schedule.store.root}/")
        self._summarise([name for name in PAGES if name in self.targets.nodes])

    def _summarise(self, names: list[str]) -> None:
        for name in names:
            summary = self.stored(name) / "summary.txt"
            if summary.exists():
                say(f"\n{summary.read_text('utf-8')}  -> {', '.join(FILES[name])}")

    def fail(self) -> None:
        if self.progress:
            self.progress.stop()
            say(self.progress.counts())
        logs = {name: self.logs / f"{name}.log" for name in self.schedule.jobs}
        failed = [
            name
            for name, log in logs.items()
            if log.exists() and not log.with_suffix(".done").exists()
        ]
        for name in failed[:SHOWN_FAILURES]:
            say(f"\nError in {self._reason(name, logs[name])}")
        if len(failed) > SHOWN_FAILURES:
            say(f"\n{len(failed) - SHOWN_FAILURES} more jobs failed: see `genvsdisc status`.")
        if self.schedule.machine.cluster:
            say("\nSlurm's own logs of failed jobs are in .snakemake/slurm_logs/.")
        say("\nFinished work is kept. The same command goes on from here.")

    def _reason(self, name: str, log: Path) -> str:
        for node in self.schedule.jobs[name].nodes:
            if failure := self.schedule.store.failure(node.folder):
                return f"{node.folder}: {failure}"
        # Killed, or the store could not take the note.
        last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        return f"{name}, which did not finish. Its last words: {last or 'none'}\nLog: {log}"
