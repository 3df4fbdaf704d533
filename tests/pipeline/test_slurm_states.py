"""What one node cannot show: each of Slurm's end states, a forgotten job, and a silent squeue."""

import asyncio
import threading
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from genvsdisc.pipeline.running import slurm, slurm_states

GO_ON = "PENDING RUNNING SUSPENDED COMPLETING CONFIGURING REQUEUED REQUEUE_FED RESIZING STAGE_OUT"
RETRIED = (
    "BOOT_FAIL CANCELLED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY TIMEOUT REVOKED SPECIAL_EXIT "
    "REQUEUE_HOLD RESV_DEL_HOLD LAUNCH_FAILED"
)


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    monkeypatch.setattr(slurm.subprocess, "run", lambda *arguments, **options: None)

    def of(states, attempt=1):
        monkeypatch.setattr(slurm, "job_states", lambda *arguments: states)
        executor, told = object.__new__(slurm.SiteExecutor), []
        vars(executor).update(
            workflow=MagicMock(),
            run_uuid="run",
            _submitted_job_clusters=set(),
            _next_seconds_between_status_checks=1,
            _cancelled=threading.Event(),
            _job_submission_executor=SimpleNamespace(submit=lambda *_: told.append("submitted")),
            _give_up=lambda *_: told.append("given up"),
            report_job_success=lambda _: told.append("done"),
            report_job_error=lambda *_, **__: told.append("retried"),
        )
        job = SimpleNamespace(output=[tmp_path / "done"], attempt=attempt, restart_times=1)
        info = SimpleNamespace(job=job, external_jobid="7", aux={"slurm_logfile": tmp_path / "log"})

        async def check():
            return ["awaited" async for _ in executor.check_active_jobs([info])]

        return asyncio.run(check()) + told

    return of


def test_no_job_is_awaited_once_it_has_ended(outcome):
    assert all(outcome({"7": state}) == ["awaited"] for state in GO_ON.split())
    assert all(outcome({"7": state}) == ["retried"] for state in RETRIED.split())
    assert outcome({"7": "PREEMPTED"}, attempt=2) == ["submitted"]
    assert outcome({"7": "FAILED"}, attempt=2) == ["given up", "done"]
    assert outcome({"7": "COMPLETED"}) == ["done"]


@pytest.mark.parametrize(
    ("listed", "state"),
    [
        ("PENDING|launch failed requeued held", "LAUNCH_FAILED"),
        ("PENDING|user env retrieval failed requeued held", "LAUNCH_FAILED"),
        ("PENDING|job requeued in held state", "REQUEUE_HOLD"),
        ("PENDING|JobHeldUser", "PENDING"),
        ("PENDING|JobHeldAdmin", "PENDING"),
        ("PENDING|ReqNodeNotAvail, UnavailableNodes:a|b", "PENDING"),
        ("CANCELLED|launch failed requeued held", "CANCELLED"),
    ],
)
def test_a_pending_job_has_ended_if_it_was_requeued_and_held(listed, state, monkeypatch):
    answer = SimpleNamespace(stdout=f"CLUSTER: test\n7|{listed}\n8|RUNNING|None\n")
    monkeypatch.setattr(slurm_states.subprocess, "run", lambda *arguments, **options: answer)
    assert slurm_states.job_states("run") == {"7": state, "8": "RUNNING"}


def test_no_filter_of_the_users_and_no_hidden_partition_hides_a_job(tmp_path, monkeypatch):
    script = '#!/bin/sh\n[ "$1" = --all ] && [ -z "$SQUEUE_PARTITION" ] && echo "7|RUNNING|None"\n'
    (tmp_path / "squeue").write_text(script)
    (tmp_path / "squeue").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    assert slurm_states.job_states("run") == {"7": "RUNNING"}


def test_a_forgotten_job_is_judged_by_its_output_but_not_while_slurm_is_silent(outcome, tmp_path):
    assert outcome(None) == ["awaited"]
    assert outcome({}) == ["retried"]
    (tmp_path / "done").touch()
    assert outcome({}) == ["done"]
