"""Follows a run by watching the store, so it works alike on a laptop and on a cluster."""

import threading
import time

from genvsdisc.driver.console import duration, say
from genvsdisc.plan.schedule import Schedule

POLL_SECONDS = 2
QUIET_SECONDS = 60  # the longest silence


class Progress:
    def __init__(self, schedule: Schedule) -> None:
        self.store, self.total = schedule.store, len(schedule.models)
        self.left = {node.folder: schedule.seconds(node) for node in schedule.nodes}
        self.planned = sum(self.left.values())
        self.resumed = self._partial()
        self.started = time.monotonic()
        self._stopped = threading.Event()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def start(self) -> None:
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _listed(self, pattern: str) -> set[str]:
        return {f"{path.parent.name}/{path.name}" for path in self.store.root.glob(pattern)}

    def _partial(self) -> float:
        begun = self._listed(".work/*/*") & self.left.keys()
        return sum(self.left[folder] * self.store.share_done(folder) for folder in begun)

    def _waiting(self, stage: str) -> int:
        return sum(folder.startswith(f"{stage}/") for folder in self.left)

    def counts(self) -> str:
        for folder in self._listed("[!.]*/*") & self.left.keys():
            if self.store.has(folder):
                del self.left[folder]
        trained, attacked = (self.total - self._waiting(stage) for stage in ("train", "attack"))
        return f"Models: {trained} of {self.total} trained, {attacked} attacked."

    def seconds_left(self) -> float | None:
        """The estimate of the work left, at the pace that this run has shown."""
        left = sum(self.left.values()) - self._partial()
        done = self.planned - self.resumed - left
        return self.elapsed * left / done if done > 0.02 * self.planned else None

    def _follow(self) -> None:
        last, spoke = self.counts(), 0.0
        # A long run is polled less often, to spare a shared file system.
        while not self._stopped.wait(min(60, POLL_SECONDS + self.elapsed / 100)):
            counts = self.counts()
            if counts != last or self.elapsed - spoke >= QUIET_SECONDS:
                left = self.seconds_left()
                outlook = "" if left is None else f", about {duration(left)} left"
                say(f"{counts} {duration(self.elapsed)} gone{outlook}.")
                last, spoke = counts, self.elapsed
