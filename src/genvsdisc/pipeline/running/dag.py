"""The inputs of Snakemake's jobs, which make Snakemake run just what the schedule says.

A job's output is the marker `done` in its first folder of the store. Its inputs are the markers of
the jobs that it waits for. A stored result is left out of the graph, so it needs no marker.
"""

import os
import uuid
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from snakemake.io import ancient

from genvsdisc.pipeline.planning.jobs import Job
from genvsdisc.pipeline.planning.schedule import WAIT, Schedule
from genvsdisc.pipeline.running.snakemake_internals import Invocation
from genvsdisc.store.keys import Node

STAMP = Path(".snakemake/genvsdisc-now")


class Dag:
    def __init__(self, schedule: Schedule, logs: str, invocation: Invocation) -> None:
        self.schedule, self.store = schedule, schedule.store
        self.logs, self.invocation = logs, invocation

    def output(self, job: Job) -> str:
        return f"{self.logs}/{job.name}.done" if job.rule == WAIT else self.store.marker(job.name)

    def node(self, folder: str) -> Node | None:
        return self.schedule.graph.get(folder.rpartition("-")[2])

    def inputs(self, folder: str) -> list[str]:
        """Of the rule that makes this folder's marker."""
        job, node = self.schedule.jobs.get(folder), self.node(folder)
        inputs = self.markers(node.upstream.values()) if node else []
        if self.invocation.shows_rules:
            return inputs
        if job:
            inputs += [self.output(earlier) for earlier in job.after]
            return [*dict.fromkeys(inputs), *self.forcing([self.output(job)])]
        if node and (bundle := self.schedule.job_of(node)):
            return [self.output(bundle)]  # it was asked for by name, and shares another's job
        if self.store.has(folder):
            self._mark(folder)
        return inputs

    def markers(self, nodes: Iterable[Node]) -> list[str]:
        """The inputs of a job that needs these nodes."""
        if self.invocation.shows_rules:
            # One node of each kind is enough to draw the rules, and the whole grid would be slow.
            examples = {_stages_up_to(node): node for node in nodes}
            return [self.store.marker(node.folder) for node in examples.values()]
        markers = []
        for node in nodes:
            if job := self.schedule.job_of(node):
                markers.append(self.output(job))
            elif self._shown_without_job(node):
                markers.append(ancient(self.store.marker(node.folder)))
        return list(dict.fromkeys(markers))

    def _shown_without_job(self, node: Node) -> bool:
        """A deleted result that nothing needs may be shown, but no flag may have it rebuilt."""
        if self.schedule.settings.prune:
            return False
        if self.store.has(node.folder):
            return self._mark(node.folder)
        return not self.invocation.runs_jobs

    def _mark(self, folder: str) -> bool:
        """Older stores have no markers, and Snakemake may have deleted one. False if the store is
        read-only and lacks it: Snakemake would then take the result for missing."""
        try:
            self.store.mark(folder)
        except OSError:
            return False
        return True

    def forcing(self, outputs: Iterable[str]) -> list[str]:
        """An input that makes Snakemake run a job although its outputs exist: a newer file."""
        existing = [Path(path) for path in outputs if os.path.exists(path)]
        for path in existing:
            if path.stat().st_mtime > self._before_stamp:
                os.utime(path, (self._before_stamp, self._before_stamp))
        return [str(STAMP)] if existing else []

    @cached_property
    def _before_stamp(self) -> float:
        STAMP.parent.mkdir(exist_ok=True)
        STAMP.write_text(uuid.uuid4().hex)  # Snakemake ignores a newer file with the same checksum
        return STAMP.stat().st_mtime - 2  # some file systems keep whole seconds only


@cache
def _stages_up_to(node: Node) -> tuple[str, frozenset[str]]:
    """Its own stage, and every stage that it rests on."""
    parents = map(_stages_up_to, node.upstream.values())
    return node.spec.stage, frozenset(s for own, earlier in parents for s in (own, *earlier))
