"""The folder that an audit writes to, and the workflow that it runs there."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from genvsdisc.config.settings import RESOLVED, Settings
from genvsdisc.pipeline.running.console import say
from genvsdisc.store import written
from genvsdisc.store.folders import Store
from genvsdisc.store.locks import try_lock
from genvsdisc.system import TYPED_IN

PAGE, NUMBERS, EXPOSED, RISK = "index.html", "audit.json", "exposed.csv", "risk.csv"
ROWS, SCORES = "rows.csv", "scores.parquet"  # of the audit of a file, and of a trained model
WORKFLOW = Path(written.OURS, "workflow")  # its working folder
STDERR = 2  # in a notebook, sys.stderr has no number


@dataclass(frozen=True)
class Out:
    """Making one refuses a folder in which the audit would replace a file of the user's."""

    folder: Path
    inputs: Sequence[Path]
    names: Sequence[str] = (PAGE, NUMBERS, EXPOSED, RISK, SCORES)
    store: Store | None = None

    def __post_init__(self) -> None:
        self._check()

    def _check(self) -> None:
        paths = [self.folder / name for name in self.names]
        remedy = "Name another folder with --out, or move what is in the way."
        written.require_replaceable(paths, remedy, self.inputs, self.store)

    @contextmanager
    def claimed(self) -> Iterator["Out"]:
        """This folder, or while another audit is using it, the first free one of DIR-2, DIR-3..."""
        for number in count(1):
            out = self
            if number > 1:
                out = replace(self, folder=Path(f"{self.folder.resolve()}-{number}"))
            (out.folder / written.OURS).mkdir(parents=True, exist_ok=True)
            lock, acquired = try_lock(str(out.folder / written.OURS / "lock"))
            if acquired:
                break
        if out is not self:
            say(f"Another audit is using {self.folder}/, so this one goes to {out.folder}/.")
        try:
            yield out
        finally:
            lock.release()

    @contextmanager
    def drafting(self, *, private: bool) -> Iterator[Path]:
        """A folder whose files go to this one once they are all written."""
        with written.draft_in(self.folder / written.OURS) as draft:
            yield draft
            self.fill({name: draft / name for name in self.names}, private=private)

    def fill(self, sources: Mapping[str, Path], *, private: bool) -> None:
        self._check()  # a file may have come during the work
        for name, source in sources.items():
            written.copy(source, self.folder / name, private=private)
        if SCORES not in sources:
            written.remove(self.folder / SCORES)
        if ROWS not in sources and written.remove(self.folder / ROWS):
            say(
                f"This replaces the audit of a file in {self.folder}/. Its command brings that "
                "back with no training, and --out keeps both."
            )

    def run(self, target: str, settings: Settings, profile: str | None, cores: int | None) -> int:
        """Gives the workflow's exit status. Every path in the settings must be absolute."""
        (work := self.folder / WORKFLOW).mkdir(exist_ok=True)
        (work / RESOLVED).write_text(settings.model_dump_json(exclude_unset=True), "utf-8")
        command = [sys.executable, "-m", "genvsdisc", "run", target]
        command += ["--directory", str(work.absolute())]
        command += ["--profile", profile] if profile else []
        command += ["--cores", str(cores)] if cores else []
        environment = os.environ | {TYPED_IN: str(Path.cwd())}
        with subprocess.Popen(command, stdout=STDERR, env=environment) as process:
            try:
                process.wait()
            finally:  # Ctrl-C reaches Snakemake too, which then stops its jobs
                process.wait()
        return process.returncode
