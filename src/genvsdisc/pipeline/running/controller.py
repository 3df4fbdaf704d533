"""One run of the workflow, in the process that the user started: the Snakefile's `RUN`."""

import json
import os
import re
import time
import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from genvsdisc import config
from genvsdisc.config.project import commit_of
from genvsdisc.config.settings import RESOLVED, Settings
from genvsdisc.errors import UserError
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.estimate import estimate
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.jobs import Resources
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running import announce, outcome, snakemake_internals
from genvsdisc.pipeline.running.console import duration, refusing, say
from genvsdisc.pipeline.running.dag import Dag
from genvsdisc.pipeline.running.job_files import write_job_files
from genvsdisc.pipeline.running.progress import Progress
from genvsdisc.pipeline.running.publish import is_current
from genvsdisc.pipeline.running.redraw import drawn_by_other_code
from genvsdisc.pipeline.running.remote import LOGS_VARIABLE, STORE_VARIABLE
from genvsdisc.pipeline.running.snakemake_internals import Invocation
from genvsdisc.pipeline.running.targets import (
    FILES,
    NAME_OF_FILE,
    Targets,
    folder_of,
    is_target,
)
from genvsdisc.store import runs, written
from genvsdisc.store.folders import STAGES
from genvsdisc.store.keys import Node, walk
from genvsdisc.store.specs.results import DrawSpec
from genvsdisc.system import TYPED_IN, as_typed, collect_garbage_seldom, without_garbage_collection

LISTED_JOBS = 1000  # the most that a dry run shows one by one


class Controller:
    def __init__(self, workflow: Any, overrides: Mapping[str, Any]) -> None:
        """Plans the targets on the command line, so that a mistake is refused before any work."""
        self.workflow, self.project = workflow, Path(workflow.basedir)
        with refusing():
            self.invocation = how = Invocation.of(workflow)
        self.logs = f"logs/{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
        self.progress: Progress | None = None
        self.registration = ExitStack()
        self.counts_only = False  # a dry run of so many jobs that it only counts them
        collect_garbage_seldom()
        if how.quiet:
            snakemake_internals.hush()
        with refusing(), without_garbage_collection():
            if TYPED_IN in os.environ:  # `genvsdisc audit` has resolved them
                settings = Settings(**json.loads(Path(RESOLVED).read_bytes()))
            else:
                settings = config.load(self.project, overrides, cluster=how.cluster)
            if how.shows_results:
                settings = settings.model_copy(update={"prune": False})
            machine = Machine.detect(settings, how.cores, cluster=how.cluster)
            self.cluster = settings.cluster if how.cluster else None
            self.targets = Targets(Graph(settings))
            self.schedule = Schedule(
                settings,
                machine,
                keep_going=how.keep_going,
                by_stage=bool(how.until or how.omit_from),
                outdated=self._outdated,
            )
            if machine.gpu and not how.cluster:
                snakemake_internals.limit_gpus(workflow, machine.gpus)
            if self.cluster and self.cluster.max_jobs:
                snakemake_internals.limit_jobs(workflow, self.cluster.max_jobs)
            self.dag = Dag(self.schedule, self.logs, how)
            self.store = self.schedule.store.spelling
            self.out = self.targets.out
            for key, path in (("results", self.store), ("out", self.out)):
                if re.search(r"[{}]|<\w+>", path):
                    raise UserError(
                        f"Snakemake would read part of {key}={path} as a wildcard. "
                        "Rename that folder, or give a symbolic link to it."
                    )
            if how.slurm and how.runs_jobs:
                from genvsdisc.pipeline.running import slurm  # the plugin loads slowly

                slurm.register(partial(outcome.give_up, self.schedule))
            if how.targets is not None:
                say(announce.scale_line(settings.scale))
                # Snakemake also builds any target that is named after one of these flags.
                flagged = filter(is_target, (*how.forced, *how.until, *how.prioritized))
                self._plan(*(how.targets or ["all"]), *flagged)
                if how.packs_report:
                    self._require_published()
                if how.runs_jobs or how.dry_run or how.deletes:
                    self._require_replaceable()
                self._announce()
        os.environ |= {STORE_VARIABLE: self.store, LOGS_VARIABLE: self.logs}

    # What the rules ask. Under Snakemake's Python API, a target is first heard of here.

    def target_inputs(self, target: str) -> list[str]:
        """Of a rule such as `all` or `models`."""
        files = [file for name in self._plan(target) for file in self.targets.published(name)]
        if target in self.targets.results:
            # With no input at all, Snakemake would run the rule and not say that nothing is left.
            return self.dag.markers(self.targets.results[target]) or [self.store]
        return files

    @property
    def aliases(self) -> list[str]:
        """The files on the command line that leave out the folder `out`."""
        how = self.invocation
        given = {*(how.targets or ()), *how.forced, *how.until, *how.prioritized}
        return [name for name in given if self.out and os.path.relpath(name) in NAME_OF_FILE]

    def stage_inputs(self, folder: str) -> list[str]:
        self._prepare_summary()
        if self.dag.node(folder) is None:
            self._plan(self.schedule.store.marker(folder))
        return self.dag.inputs(folder)

    def publish_inputs(self, name: str) -> list[str]:
        self._prepare_summary()
        markers = self.dag.markers([self._drawing(name)])
        if self._published(name):
            return markers
        return [*markers, *self.dag.forcing(self.targets.published(name))]

    def drawing_folder(self, name: str) -> str:
        return f"{self.store}/{self._drawing(name).folder}"

    def caption(self, name: str) -> str:
        """For `snakemake --report`, with all that is special in reStructuredText escaped."""
        spec = self._drawing(name).spec
        assert isinstance(spec, DrawSpec)
        return re.sub(r"([\\*`_|])", r"\\\1", " ".join([ARTEFACTS[name].caption, *spec.notes]))

    def resources(self, folder: str) -> Resources:
        job = self.schedule.jobs.get(folder)
        return job.resources if job else Resources()

    # Snakemake's hooks.

    def start(self) -> None:
        snakemake_internals.drop_idle_rate_limit(self.workflow)
        with refusing():
            self._require_replaceable()  # under Snakemake's Python API, the targets are known now
            write_job_files(self.schedule, Path(self.logs), commit_of(self.project))
        needed = (node.folder for node in walk(self.targets.roots))
        plan = runs.registered(self.schedule.store.root, Path(self.logs).name, needed)
        self.registration.enter_context(plan)
        if self.schedule.jobs:
            say(f"Logs: {as_typed(self.logs)}/")
        self.progress = Progress(self.schedule, self._selected())
        self.progress.start()

    def succeed(self) -> None:
        if self.cluster and outcome.unfinished(self.schedule, self._selected()):
            self.fail()  # a job was given up, which Snakemake has taken for a success
            raise SystemExit(1)
        if self.progress:
            self.progress.stop()
            say(f"{self.progress.counts()} Finished in {duration(self.progress.elapsed)}.")
        self.registration.close()
        with refusing():
            outcome.show_results(self.targets)

    def fail(self) -> None:
        self.registration.close()
        if self.progress:
            self.progress.stop()
            say(self.progress.counts())
        outcome.remove_empty_markers(self.schedule)
        outcome.show_failures(self.schedule, Path(self.logs))

    def _prepare_summary(self) -> None:
        """Called as the rules' inputs are read: Snakemake has no record of jobs before then."""
        if self.invocation.shows_results:
            snakemake_internals.ignore_recorded_changes(self.workflow)

    def _plan(self, *targets: str) -> list[str]:
        """Gives the names of their artefacts and pages."""
        with refusing():
            names = self.targets.resolve(targets)
            if new := [node for node in self.targets.roots if node.key not in self.schedule.graph]:
                self.schedule.add(new)
        return names

    def _drawing(self, name: str) -> Node:
        if name not in self.targets.drawings:
            self._plan(FILES[name][0] if name in FILES else name)
        return self.targets.drawings[name]

    def _published(self, name: str) -> bool:
        job = self.schedule.job_of(self._drawing(name))
        return job is None and is_current(
            Path(self.drawing_folder(name)), self.targets.published(name)
        )

    def _outdated(self, drawing: Node) -> bool:
        """Snakemake's flags can force a drawing to be made again, but no other stored result."""
        how = self.invocation
        if how.force_all or "draw" in how.forced or drawing.folder in map(folder_of, how.forced):
            return True
        names = (self.targets.name_of(name) or name for name in how.forced)
        if any(self.targets.drawings.get(name) is drawing for name in names):
            return True
        return drawn_by_other_code(drawing, self.schedule.store)

    def _selected(self) -> list[Node]:
        """The nodes that will be built, given --until and --omit-from."""
        until = {name for item in self.invocation.until for name in self._jobs_named(item)}
        omit_from = {folder_of(item) or item for item in self.invocation.omit_from}
        if until & {"publish_figures", "publish_tables"}:
            until.add("draw")
        return self.schedule.selected(until, omit_from)

    def _jobs_named(self, item: str) -> list[str]:
        """The item itself, and if it is a target, the folders that it stands for."""
        if not is_target(item):
            return [item]
        nodes = [self.targets.drawings[name] for name in self._plan(item)]
        nodes += self.targets.results.get(folder_of(item) or item, [])
        return [item, *(node.folder for node in nodes)]

    def _require_published(self) -> None:
        """Snakemake would pack whatever file has the name, even one from other settings."""
        for name in self.targets.drawings:
            if not self._published(name):
                raise UserError(
                    f"{self.targets.published(name)[0]} is missing, or was made with other "
                    "settings or code. Run the same command without --report first, or name only "
                    "targets that are built, as in: snakemake demo --report demo.html"
                )

    def _require_replaceable(self) -> None:
        """Snakemake deletes a job's outputs before the job starts, so the job cannot check."""
        files = [
            Path(file) for name in self.targets.drawings for file in self.targets.published(name)
        ]
        remedy = "Move what is in the way, or write elsewhere: add out=elsewhere to --config."
        inputs = [
            path for own in self.schedule.settings.own_datasets.values() for path in own.files
        ]
        written.require_replaceable(files, remedy, inputs, self.schedule.store)

    def _announce(self) -> None:
        how, schedule = self.invocation, self.schedule
        if not (how.runs_jobs or how.dry_run):
            return
        left = estimate(schedule, only=self._selected())
        say("\n".join(announce.estimate_lines(left, schedule.machine)))
        if how.force_all or set(how.forced) & (set(STAGES) - {"draw"}):
            say(announce.FORCED)
        if schedule.not_redrawn:
            say(announce.not_redrawn(sorted(schedule.not_redrawn)))
        stale = (name for name in list(self.targets.drawings) if not self._published(name))
        files = (self.targets.published(name)[0] for name in stale)
        if replaced := list(filter(os.path.exists, files)):
            say(announce.replacing(replaced))
        if how.dry_run:
            if any(len(job.nodes) > 1 for job in schedule.jobs.values()):
                say(announce.BUNDLED)
            if len(schedule.jobs) > LISTED_JOBS and not how.verbose:
                say("There are too many jobs to list. --verbose lists them all the same.")
                snakemake_internals.list_no_jobs(self.workflow)
                self.counts_only = True
            return
        if not schedule.settings.confirm:
            announce.require_confirmation(left, schedule.machine)
        if not schedule.jobs and all(map(self._published, list(self.targets.drawings))):
            outcome.show_results(self.targets)  # Snakemake calls no hook when nothing is to be done
