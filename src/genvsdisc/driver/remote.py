"""Snakemake reads the Snakefile again inside each cluster job. That reading plans nothing and
opens no configuration: the controller has already frozen all that the job needs."""

from pathlib import Path

from genvsdisc.driver.resources import resource_names, resources
from genvsdisc.plan.jobs import JobFile, Needs


class RemoteRun:
    resource_names = resource_names(None)
    too_long_to_list = False

    def inputs(self, name: str) -> list[str]:
        return []

    def needs(self, name: str, run: str) -> Needs:
        return JobFile.read(Path("logs", run, f"{name}.json")).needs

    def resource(self, name: str, run: str, resource: str, attempt: int) -> int | str | None:
        return resources(self.needs(name, run), attempt, None).get(resource)
