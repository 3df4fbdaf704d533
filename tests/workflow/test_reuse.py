"""Never pay twice for a model."""

import os
import shutil
import subprocess
import time

import pytest
from helpers import Project

FIGURE = "figures/fig2.pdf"


def test_a_second_run_and_touched_files_run_no_job(project):
    before = project.stored(), project.jobs()
    assert "10 needed, 0 to train" in project.run("highlights")
    # Upstream files newest: the worst order for a tool that goes by dates.
    for age, pattern in enumerate(
        ["*.yaml", "results/prepare/*/*", "results/train/*/*", "figures/*"]
    ):
        for path in project.root.glob(pattern):
            os.utime(path, (time.time() - 10 * age,) * 2)
    assert "AUROC, logits" in project.run("highlights")
    assert (project.stored(), project.jobs()) == before


def test_a_copy_runs_no_job(finished, tmp_path, warm_python):
    subprocess.run(["cp", "-r", finished.root, tmp_path / "copy"], check=True)
    copy = Project(tmp_path / "copy", warm_python)
    shutil.rmtree(copy.root / ".snakemake")
    shutil.rmtree(copy.root / "logs")
    copy.run("highlights")
    assert copy.jobs() == set()


def test_a_moved_store_serves_a_new_project(project, empty, tmp_path):
    moved = (project.root / "results").rename(tmp_path / "moved store")
    empty.run(FIGURE, results=moved)
    assert empty.jobs() == set()
    assert empty.read(FIGURE) == project.read(FIGURE)
    assert not (empty.root / "tables").exists()


def test_a_new_seed_trains_only_that_seed(project):
    before = project.stored("train")
    project.run(FIGURE, seeds="0,1", paradigms="disc,ar")
    after = project.stored("train")
    assert {name: after[name] for name in before} == before
    assert [after[name]["spec"]["seed"] for name in after.keys() - before.keys()] == [1] * 4
    rows = project.read("figures/fig2.csv").decode().splitlines()[1:]
    assert {tuple(row.split(",")[1:5:3]) for row in rows} == {
        (paradigm, seed) for paradigm in ("disc", "ar") for seed in "01"
    }


@pytest.mark.slow
def test_changing_a_setting_back_restores_the_figure_without_a_job(project):
    config, first = project.root / "config.yaml", project.read(FIGURE)
    original, models = config.read_text(), project.stored("train")
    config.write_text(original + "\ntraining: {ar: {learning_rate: 2e-2}}\n")
    project.run(FIGURE)
    assert project.read(FIGURE) != first
    new = project.stored("train").keys() - models.keys()
    assert [name.split("-")[1] for name in new] == ["ar", "ar"]

    config.write_text(original)
    os.utime(project.root / FIGURE, (time.time() + 3600,) * 2)  # a clock that was ahead
    jobs = project.jobs()
    project.run(FIGURE)
    assert project.read(FIGURE) == first
    assert project.jobs() == jobs


def test_a_new_attack_setting_needs_the_logits_only(project):
    for stage in ("prepare", "tokenize", "train"):
        shutil.rmtree(project.root / "results" / stage)
    jobs = project.jobs()
    project.run("tables/table2.md", attack="{likelihood: sum}")
    assert project.rules_run(jobs) == {"attack", "aggregate", "draw"}
    assert b"summed over tokens" in project.read("tables/table2.md")
