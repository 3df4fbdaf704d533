"""The Snakefile's `RUN` inside a cluster job, where Snakemake reads the Snakefile again.

It plans nothing and opens no configuration: the controller has written all that the job needs to
its job file, and says through two environment variables where that and the store are.
"""

import os
from pathlib import Path

from genvsdisc.pipeline.planning.jobs import JobFile, Resources

STORE_VARIABLE = "GENVSDISC_STORE"
LOGS_VARIABLE = "GENVSDISC_LOGS"


class RemoteJob:
    cluster = None  # the account, the partition and the time limit have been granted already
    counts_only = False
    aliases = ()
    out = ""  # only the controller publishes

    def __init__(self) -> None:
        self.store, self.logs = os.environ[STORE_VARIABLE], os.environ[LOGS_VARIABLE]

    def stage_inputs(self, folder: str) -> list[str]:
        return []

    def resources(self, folder: str) -> Resources:
        path = Path(self.logs, f"{folder}.json")
        return JobFile.read(path).resources if path.exists() else Resources()
