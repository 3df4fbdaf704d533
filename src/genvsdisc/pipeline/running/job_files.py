"""Writes what each job is to do beside its log, before the run starts."""

from pathlib import Path

from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.pipeline.planning.schedule import SUBMITTED_STAGES, WAIT, Schedule
from genvsdisc.pipeline.running.redraw import code_digest


def write_job_files(schedule: Schedule, logs: Path, commit: str | None) -> None:
    machine = schedule.machine
    execution = schedule.settings.execution.model_copy(update={"run": logs.name})
    on_gpu = execution.model_copy(update={"device": "cuda"})  # it may not fall back to the CPU
    for job in schedule.jobs.values():
        orders = tuple(
            Order.of(node, again=node.key in schedule.again, code=code_digest(node))
            for node in job.nodes
        )
        file = JobFile(
            orders=orders,
            execution=on_gpu if job.resources.gpu else execution,
            commit=commit,
            resources=job.resources,
            only_wait=job.rule == WAIT,
            carries_on=machine.cluster and job.rule in (*SUBMITTED_STAGES, "evaluate", WAIT),
            gpus=machine.devices if job.resources.gpu and machine.gpus > 1 else (),
        )
        path = logs / f"{job.name}.json"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(file.model_dump_json(), "utf-8")
        except OSError as error:
            raise UserError(
                f"Cannot write {path}: {error.strerror}. Free some space or fix permissions."
            ) from None
