"""Follows a run by watching the store, so it works alike on a laptop and on a cluster."""

import threading
import time

from genvsdisc.data.catalogue import OWN
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running.console import duration, say
from genvsdisc.store.folders import NOT_TRIED, read_manifest
from genvsdisc.store.keys import Node

POLL_SECONDS = 2
LEAST_SHARE = 0.02  # of the work, before a pace is trusted
QUIET_SECONDS = 60  # progress is printed at least this often


class Progress:
    def __init__(self, schedule: Schedule, selected: list[Node]) -> None:
        """`selected` are the missing nodes that this run will build."""
        self.store = schedule.store
        self.totals = {stage: len(schedule.stage(stage)) for stage in ("train", "attack")}
        # The estimated seconds that this run will spend on each missing folder.
        self.left = {node.folder: 0.0 for node in schedule.missing}
        self.left |= {node.folder: schedule.runtimes.seconds(node) for node in selected}
        # Failures that have been reported, or that are from earlier runs.
        self.failures = {(folder, self.store.failure(folder)) for folder in self._begun()}
        self.planned = sum(self.left.values())
        self.resumed = self._partial()
        self.started = time.monotonic()
        self._first: tuple[float, float] | None = None  # the time and the work done at that time
        self._end: float | None = None  # in seconds from the start, as last estimated
        self._estimated = 0.0  # and when
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _begun(self) -> set[str]:
        return self.store.listed(".work") & self.left.keys()

    def _partial(self) -> float:
        return sum(self.left[folder] * self.store.share_done(folder) for folder in self._begun())

    def counts(self) -> str:
        for folder in self.store.listed() & self.left.keys():
            if self.store.has(folder):
                del self.left[folder]
                self._tell_headline(folder)
        if not self.totals["train"]:
            return f"{len(self.left):,} steps to go."
        trained, attacked = (
            total - sum(folder.startswith(f"{stage}/") for folder in self.left)
            for stage, total in self.totals.items()
        )
        models, attacks = self.totals.values()
        rest = f" Attacks: {attacked:,} of {attacks:,}." if attacks else ""
        return f"Models: {trained:,} of {models:,} trained.{rest}"

    def _tell_headline(self, folder: str) -> None:
        """An audit's cheap models have figures long before its page does."""
        if folder.startswith(f"extract/{OWN}-"):
            details = (read_manifest(self.store.root / folder) or {}).get("details", {})
            if "headline" in details:
                say(details["headline"])

    def _tell_failures(self) -> None:
        for folder in self._begun():
            failure = self.store.failure(folder)
            if (
                failure
                and not failure.startswith(NOT_TRIED)
                and (folder, failure) not in self.failures
            ):
                self.failures.add((folder, failure))
                say(f"Failed: {folder}: {failure}")

    def seconds_left(self) -> float | None:
        """The estimate of the work left, at the pace that this run has shown.

        That pace swings as one kind of job follows another. So the time of the end moves only
        part of the way to each new estimate, and a larger part as the end draws near.
        """
        left, now = sum(self.left.values()) - self._partial(), self.elapsed
        done = self.planned - self.resumed - left
        if done < LEAST_SHARE * self.planned or done <= 0:
            return None
        self._first = self._first or (now, done)
        # The pace is taken from then on, since the first seconds go to starting up.
        if done - self._first[1] < LEAST_SHARE * self.planned:
            return None
        end = now + left * (now - self._first[0]) / (done - self._first[1])
        if self._end is not None:
            weight = min(1.0, 3 * (now - self._estimated) / max(1.0, self._end - now))
            end = self._end + weight * (end - self._end)
        self._end, self._estimated = end, now
        return max(0.0, end - now)

    def _follow(self) -> None:
        last, spoke = self.counts(), 0.0
        # A long run is polled less often, to spare a shared file system.
        while not self._stopped.wait(min(60, POLL_SECONDS + self.elapsed / 100)):
            counts = self.counts()
            self._tell_failures()
            left = self.seconds_left()
            if counts != last or self.elapsed - spoke >= QUIET_SECONDS:
                outlook = "" if left is None else f", about {duration(left)} left"
                say(f"{counts} {duration(self.elapsed)} gone{outlook}.")
                last, spoke = counts, self.elapsed
