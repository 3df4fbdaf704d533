"""No command replaces or deletes a file that it did not write."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import settings, wait_for

from genvsdisc.cli import main
from genvsdisc.data.generated import generate
from genvsdisc.store import written


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)
    logits = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2))).add_prefix("logit_")
    logits.assign(member=logits.index < 20, label=logits.index % 2).to_csv("rows.csv", index=False)
    return tmp_path / "rows.csv"


def test_attack_keeps_its_input_and_replaces_only_its_own_unchanged_files(scores, capsys):
    given = scores.read_bytes()
    for _ in range(2):
        assert main(["attack", "rows.csv", "--out", "."]) == 0
    assert scores.read_bytes() == given
    with scores.with_name("exposed.csv").open("a") as file:
        file.write("my note\n")
    before = contents(scores.parent)
    assert main(["attack", "rows.csv", "--out", "."]) == 2
    assert "replace exposed.csv, which" in capsys.readouterr().err
    assert contents(scores.parent) == before


@pytest.mark.parametrize("command", ["attack rows.csv", "audit a.csv", "audit --model absent"])
@pytest.mark.parametrize("obstacle", ["file", "link", "folder", "the folder is a file"])
def test_what_is_in_the_way_is_refused_before_any_work(scores, capsys, command, obstacle):
    generate("own", 2, 200).to_csv("a.csv")
    out = scores.with_name("out")
    if obstacle == "the folder is a file":
        out.touch()
    else:
        out.mkdir()
        make = {"file": lambda p: p.write_text("mine"), "link": lambda p: p.symlink_to(scores)}
        make.get(obstacle, lambda p: p.mkdir())(out / "index.html")
    files = ["--members", "a.csv", "--nonmembers", "a.csv"] if "--model" in command else []
    before = set(scores.parent.rglob("*")), contents(scores.parent)
    assert main([*command.split(), *files, "--out", "out"]) == 2
    assert "--out" in capsys.readouterr().err
    assert (set(scores.parent.rglob("*")), contents(scores.parent)) == before


@pytest.mark.slow
def test_an_audit_in_the_users_project_leaves_it_alone_and_names_only_real_paths(
    tmp_path, warm_python
):
    (tmp_path / "proj/workflow").mkdir(parents=True)
    (tmp_path / "proj/workflow/config.yaml").write_text("mine: true")
    generate("own", 2, 200).to_csv(tmp_path / "proj/rows.csv")

    def audit(file):
        command = [warm_python, "-m", "genvsdisc", "audit", file, "--out", "proj", "--config"]
        command += ["scale=smoke", "paradigms=disc"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    before = contents(tmp_path)
    assert "its own input" in audit("proj/rows.csv").stderr
    assert contents(tmp_path) == before
    (tmp_path / "proj/rows.csv").rename(tmp_path / "proj/mine.csv")
    audit("proj/mine.csv")
    generate("other", 2, 200).to_csv(tmp_path / "proj/mine.csv")
    again = audit("proj/mine.csv")
    assert (again.returncode, "out=" in again.stderr) == (0, False)
    assert (tmp_path / "proj/workflow/config.yaml").read_text() == "mine: true"
    paths = [w.rstrip(".,") for w in (again.stderr + again.stdout).split() if "/" in w]
    assert [path for path in paths if not (tmp_path / path).exists()] in ([], ["GFLOP/s"])


@pytest.mark.parametrize("flags", [(), ("--delete-all-output",), ("--forceall",)])
def test_the_workflow_keeps_a_table_that_the_user_has_edited(project, flags):
    (project.root / "tables/table1.tex").write_text("mine")
    output = project.run("tables/table1.csv", *flags, ok=False)
    assert ("tables/table1.tex" in output, "out=elsewhere" in output) == (True, True)
    assert project.read("tables/table1.tex") == b"mine"


@pytest.mark.parametrize("target", ["new/model", ".", "link", "link to nothing"])
def test_a_new_folder_may_be_here_or_behind_a_link(tmp_path, monkeypatch, target):
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
    (tmp_path / "link").symlink_to("there")
    (tmp_path / "link to nothing").symlink_to("absent")
    monkeypatch.chdir(tmp_path / "here" if target == "." else tmp_path)
    with written.new_folder(Path(target), private=True) as draft:
        (draft / "a").write_text("whole")
    assert {p.name: p.stat().st_mode & 0o777 for p in Path(target).iterdir()} == {"a": 0o600}
    assert not list(tmp_path.rglob(".genvsdisc*"))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_nothing_stays_of_a_folder_whose_writer_is_killed(tmp_path, number):
    code = """
import pathlib, time
from genvsdisc.store import written
with written.new_folder(pathlib.Path("model"), private=True) as draft:
    (draft / "half").touch()
    time.sleep(600)
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=tmp_path, start_new_session=True
    ) as run:
        wait_for(lambda: list(tmp_path.glob("*/half")))
        os.killpg(run.pid, number)
    wait_for(lambda: not list(tmp_path.iterdir()), 30)
