"""Locks, with `flock` and on a file system that refuses it."""

import errno
import fcntl
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from genvsdisc.store import locks

HOLDER = """
import fcntl, sys, time
from genvsdisc.store import locks
def refuse(*arguments): raise OSError(int(sys.argv[2]), "refused")
if int(sys.argv[2]): fcntl.flock = refuse
with locks.holding(sys.argv[1]):
    print(flush=True)
    time.sleep(600)
"""


def refuse_flock(monkeypatch, number):
    def refuse(*arguments):
        raise OSError(number, "refused")

    monkeypatch.setattr(fcntl, "flock", refuse)


@pytest.mark.parametrize("number", [0, errno.ENOLCK, errno.ENOSYS])
def test_a_lock_holds_until_its_holder_is_killed(tmp_path, monkeypatch, number):
    path = str(tmp_path / "key.lock")
    if number:
        refuse_flock(monkeypatch, number)
    command = [sys.executable, "-c", HOLDER, path, str(number)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        held = locks.is_held(path), locks.try_lock(path)[1]
        holder.kill()
    assert held == (True, False)
    with locks.holding(path):
        assert locks.is_held(path)
    assert not locks.is_held(path)


def test_the_lease_of_a_holder_that_died_on_another_machine_is_taken_over(tmp_path, monkeypatch):
    refuse_flock(monkeypatch, errno.ENOLCK)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1)
    path = str(tmp_path / "key.lock")
    lease = Path(path + locks.LEASE_SUFFIX)
    with locks.holding(path):
        left_behind = lease.read_text().replace(os.uname().nodename, "another-node")
    lease.write_text(left_behind)
    assert locks.is_held(path)
    os.utime(lease, (time.time() - 2,) * 2)
    assert not locks.is_held(path)
    with locks.holding(path):
        assert "another-node" not in lease.read_text()
