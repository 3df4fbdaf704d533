"""Snakemake's Slurm executor, mended for what a real site does.

The plugin counts a submit limit as a failed attempt, refuses GPU types with a hyphen, and drops
SLURM_CONF from a job's step. It waits for ever on a job that was pre-empted or held, that Slurm has
forgotten, or that was running when squeue once failed. None of this has a setting, so this subclass
rests on the plugin's internals. Check it before raising the plugin's bound in pyproject.toml.
"""

import asyncio
import os
import shlex
import subprocess
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from genvsdisc.pipeline.running.console import say
from genvsdisc.pipeline.running.resources import gpu_option
from genvsdisc.pipeline.running.slurm_states import (
    ENDED,
    FORGOTTEN,
    LONGEST_PAUSE,
    PASSING,
    job_states,
    without_filters,
)
from genvsdisc.system import as_typed


def _gpu_arguments(job: Any) -> str:
    option = gpu_option(job.resources)
    return f" {shlex.quote(option)}" if option else ""


class SiteExecutor(plugin.Executor):  # type: ignore[misc]
    next_seconds_between_status_checks: int

    _give_up: Callable[[str, str], None]

    def __post_init__(self) -> None:
        self._cancelled = threading.Event()
        self._refusals: dict[Any, str] = {}  # by job: why sbatch refuses it for now
        self._told: set[str] = set()
        super().__post_init__()

    @property
    def _first_pause(self) -> int:
        return max(1, int(self.workflow.executor_settings.init_seconds_before_status_checks))

    def additional_general_args(self) -> str:
        return ""  # the job runs in its batch step, and starts no second Snakemake under srun

    def get_account_arg(self, job: Any) -> Iterator[str]:
        """The plugin would guess one, and ask Slurm's database about it before every job."""
        account = str(job.resources.get("slurm_account") or "").partition(",")[0]
        yield f" -A {shlex.quote(account)}" if account else ""

    def run_job(self, job: Any) -> None:
        pause = self._first_pause
        while not self._cancelled.is_set():
            super().run_job(job)
            refusal = self._refusals.pop(job, None)
            if refusal is None:
                return
            if refusal not in self._told:
                self._told.add(refusal)
                say(f"Slurm takes no more jobs for now ({refusal}). They wait, and lose no retry.")
            self._cancelled.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    def _report_job_error_threadsafe(self, job_info: Any, msg: str) -> None:
        if refusal := PASSING.search(msg.partition("sbatch call:")[0]):
            self._refusals[job_info.job] = refusal[0]
        else:
            super()._report_job_error_threadsafe(job_info, msg)

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        # The list is empty while they are being checked, and Ctrl-C must still find them.
        self._checking = active_jobs
        states = None
        if active_jobs:
            states = await asyncio.to_thread(
                job_states, self.run_uuid, self._submitted_job_clusters
            )
        pause = min(self.next_seconds_between_status_checks + 2, LONGEST_PAUSE)
        for info in active_jobs:
            state = "unknown" if states is None else states.get(info.external_jobid, FORGOTTEN)
            if state in ("COMPLETED", FORGOTTEN, *ENDED) and not self._cancelled.is_set():
                self._ended(info, state)
                pause = self._first_pause
            else:
                yield info
        self.next_seconds_between_status_checks = pause if active_jobs else self._first_pause

    async def sleep(self) -> None:
        """In short naps, since the plugin's shutdown waits for this to end."""
        for _ in range(int(self.next_seconds_between_status_checks)):
            if self.wait:
                await asyncio.sleep(1)

    def _ended(self, info: Any, state: str) -> None:
        job, log = info.job, info.aux["slurm_logfile"]
        # A job writes its output last.
        if state == "COMPLETED" or (state == FORGOTTEN and all(map(os.path.exists, job.output))):
            if not self.workflow.executor_settings.keep_successful_logs:
                with suppress(OSError):
                    log.unlink()
            self.report_job_success(info)
            return
        with suppress(subprocess.SubprocessError):  # so that it is not requeued beside its retry
            command = ["scancel", info.external_jobid]
            subprocess.run(command, capture_output=True, timeout=120, env=without_filters())
        reason = f"Slurm job {info.external_jobid} is {state}."
        if state == "PREEMPTED":  # no fault of the job's, so it needs no more time or memory
            say(f"{reason} It is submitted again, and goes on from its checkpoint.")
            self._job_submission_executor.submit(self.run_job, job)
        elif job.attempt <= job.restart_times or not self.workflow.execution_settings.keep_going:
            self.report_job_error(info, msg=f"{reason} ", aux_logs=[str(log)])
        else:
            self._give_up(str(job.output[0]), f"{reason}\nLog: {as_typed(log)}")
            self.report_job_success(info)

    def cancel(self) -> None:
        self._cancelled.set()
        self._job_submission_executor.shutdown(cancel_futures=True)
        with self.lock:
            known = {info.external_jobid: info for info in self.active_jobs}
            known |= {info.external_jobid: info for info in getattr(self, "_checking", ())}
        self.cancel_jobs(list(known.values()))
        self.shutdown()


def register(give_up: Callable[[str, str], None]) -> None:
    """Makes it the executor `slurm` of this run, with the plugin's own settings.

    `give_up(output, reason)` is called for a job that has failed at its last attempt. The job is
    then reported as done, so that Snakemake goes on with whatever it did finish.
    """
    SiteExecutor._give_up = staticmethod(give_up)
    plugin.set_gres_string = _gpu_arguments
    ours = ModuleType(plugin.__name__)
    vars(ours).update(vars(plugin), Executor=SiteExecutor)
    ExecutorPluginRegistry().register_plugin(plugin.__name__, ours)
