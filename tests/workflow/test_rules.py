"""The workflow as a user of Snakemake meets it: its rules, its targets and its flags."""

import io
import re
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import yaml
from helpers import ROOT, replace_in, settings

from genvsdisc.papers.registry import ARTEFACTS, GROUPS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running.launch import job_command
from genvsdisc.store.folders import STAGES

FIGURE = "figures/fig2.pdf"
TWO_MODELS = {"paradigms": "disc,ar", "sizes": "small", "n_train": 32}


def outputs(dry_run, stage):
    return re.findall(rf"output: (results/{stage}/\S+/done)", dry_run)


def edges(graph):
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    return {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}


def delete_markers(project):
    """Its store is then as an older version would have left it."""
    markers = list(project.root.glob("results/*/*/done"))
    assert len(markers) == len(project.stored())
    for marker in markers:
        marker.unlink()


def test_every_stage_and_every_group_is_a_rule_with_a_docstring(empty):
    lines = empty.run("--list-rules").splitlines()
    documented = {line.split()[0] for line in lines if re.fullmatch(r"\w+ \(.+\.\)", line)}
    assert documented >= {*STAGES, *GROUPS, "models", "logits", "attacks"}
    assert len(documented) == sum("profile" not in line for line in lines)


def test_the_rule_graph_is_the_pipeline_on_a_full_store_and_on_an_empty_one(project, empty):
    full = edges(project.run("highlights", "--rulegraph"))
    chain = ["prepare", "tokenize", "train", "extract", "attack", "aggregate", "draw"]
    assert set(zip(chain, [*chain[1:], "publish_figures"], strict=True)) <= full
    assert full == edges(empty.run("highlights", "--rulegraph"))


def test_the_manual_shows_todays_rule_graph(empty):
    picture = (ROOT / "docs/rulegraph.svg").read_text()
    graph = edges(empty.run("all", "--rulegraph", scale="paper", seeds=0, n_train=128))
    assert set(re.findall(r">(\w+)</text>", picture)) == {rule for edge in graph for rule in edge}
    assert picture.count('class="edge"') == len(graph)


def test_the_summary_lists_stored_results_and_says_which_are_missing(project):
    def summary(**values):
        output = project.run("tables/table1.md", "--summary", **values)
        return pd.read_csv(io.StringIO(output[output.index("output_file") :]), sep="\t")

    delete_markers(project)
    stored = summary()
    assert (set(stored["status"]), set(stored["plan"])) == ({"ok"}, {"no update"})
    assert (stored["rule"] == "train").sum() == 4
    models = summary(seeds="0,1").query("rule == 'train'")
    new = models["output_file"].str.contains("seed1")
    assert (new.sum(), len(models)) == (4, 8)
    assert list(new) == list(models["status"] == "missing") == list(models["plan"] != "no update")


@pytest.mark.slow
def test_snakemakes_report_has_each_artefact_with_its_caption_and_departures(project):
    assert "Missing metadata" not in project.run("highlights", "--report", "snakemake.zip")
    with zipfile.ZipFile(project.root / "snakemake.zip") as archive:
        names, page = archive.namelist(), archive.read("snakemake/report.html").decode()
    assert {"fig2.png", "table1.md", "index.html"} <= {name.rpartition("/")[2] for name in names}
    assert f"{ARTEFACTS['figures/fig2'].caption} Smoke scale, not the paper" in page
    assert "Shortcut paper" in page
    # The published figure is not the one that these settings give.
    refused = project.run(FIGURE, "--report", "other.zip", ok=False, paradigms="disc")
    assert "without --report first" in refused


@pytest.mark.slow
def test_models_logits_and_attacks_each_stop_at_their_stage(empty):
    steps = {
        "models": {"prepare", "tokenize", "train"},
        "logits": {"extract"},
        "attacks": {"extract", "attack"},  # the blind control is stored beside the logits
    }
    for target, rules in steps.items():
        jobs = empty.jobs()
        empty.run(target, **TWO_MODELS)
        assert empty.rules_run(jobs) == rules
    assert [len(empty.stored(stage)) for stage in ("train", "attack")] == [2, 2]
    assert "Nothing to be done" in empty.run("models", "logits", "attacks", **TWO_MODELS)


@pytest.mark.slow
def test_until_stops_at_a_rule_and_estimates_only_that_far(empty):
    output = empty.run(FIGURE, "--until", "train", **TWO_MODELS)
    assert empty.rules_run() == {"prepare", "tokenize", "train"}
    assert FIGURE not in output
    paper = {"scale": "paper", "device": "cpu", "datasets": "imdb", "seeds": 0}
    assert "days on" in empty.run(FIGURE, "-n", **paper)
    for flag, rule in (("--until", "tokenize"), ("--omit-from", "train")):
        assert " s on " in empty.run(FIGURE, "-n", flag, rule, **paper)


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--until", "--forcerun", "--prioritize"])
def test_a_target_after_a_flag_is_estimated_and_needs_confirming(empty, flag):
    paper = {"scale": "paper", "device": "cpu", "datasets": "imdb", "seeds": 0}
    output = empty.run("figures/fig1.pdf", flag, "models", ok=False, **paper)
    assert "105 needed, 105 to train" in output
    assert "confirm=true" in output


@pytest.mark.slow
def test_a_path_that_a_dry_run_prints_is_a_target(empty):
    first, second = outputs(empty.run("models", "-n", prune="false", **TWO_MODELS), "train")
    empty.run(first, **TWO_MODELS)
    assert [f"results/{folder}/done" for folder in empty.stored("train")] == [first]

    # Two that would share a job are both built, and a stored one needs no configuration.
    both = outputs(empty.run("logits", "-n", prune="false", **TWO_MODELS), "extract")
    empty.run(*both, **TWO_MODELS)
    assert all((empty.root / path).exists() for path in (*both, second))
    delete_markers(empty)
    assert "Nothing to be done" in empty.run(second, scale="quick")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("results/train/sst5-0123456789abcdef/done", "Give the same --config values"),
        ("elsewhere/train/sst5-0123456789abcdef/done", "write that target as results/train/"),
        ("train", "--until train"),
        ("{root}/figures/fig2.pdf", "as a relative path: figures/fig2.pdf"),
    ],
)
def test_a_path_or_a_stage_that_is_no_target_is_refused_with_the_remedy(empty, target, expected):
    assert expected in empty.run(target.format(root=empty.root), ok=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "prune"),
    [
        (["--forcerun", "train", "extract", "attack"], "true"),
        (["--forceall"], "true"),
        (["--forceall"], "false"),
        (["--delete-all-output"], "false"),
        (["--touch", "--forceall"], "false"),
        (["--rerun-triggers", "code", "input", "params", "mtime", "software-env"], "false"),
    ],
)
def test_no_flag_loses_a_stored_result_or_computes_one_again(project, flags, prune):
    shutil.rmtree(project.root / "results/tokenize")  # nothing needs it any more
    before = {name: m for name, m in project.stored().items() if m["stage"] != "draw"}
    project.run("tables/table1.md", *flags, prune=prune)
    assert "4 needed, 0 to train" in project.run("tables/table1.md", prune=prune)
    assert {name: m for name, m in project.stored().items() if m["stage"] != "draw"} == before
    assert project.read("tables/table1.md")


@pytest.mark.slow
def test_a_store_without_markers_needs_nothing_and_serves_new_work(project):
    delete_markers(project)
    assert "Nothing to be done" in project.run("highlights")
    jobs = project.jobs()
    project.run("tables/table1.md", attack="{trees: 3}")
    assert project.rules_run(jobs) == {"attack", "aggregate", "draw"}


def test_a_marker_on_a_damaged_folder_is_not_believed(project):
    (folder,) = project.root.glob("results/draw/table1-*")
    (folder / "table1.md").write_text("cut")
    project.run("tables/table1.md")
    assert (folder / "table1.md").read_bytes() == project.read("tables/table1.md") != b"cut"


@pytest.mark.slow
def test_a_job_that_fails_after_storing_a_model_loses_nothing(empty):
    rules = empty.root / "workflow/rules/train.smk"
    replace_in(rules, "        WORK", '        WORK.removeprefix("exec ") + " && false"')
    empty.run("models", ok=False, **TWO_MODELS)
    models = empty.stored("train")
    assert len(models) == 2
    shutil.copy(ROOT / "workflow/rules/train.smk", rules)
    assert "2 needed, 0 to train" in empty.run("logits", **TWO_MODELS)
    assert empty.stored("train") == models


def test_a_stored_drawing_that_cannot_be_published_says_why(project):
    (stored,) = project.root.glob("results/draw/table1-*/table1.md")
    stored.write_bytes(stored.read_bytes().swapcase())
    assert "genvsdisc verify --repair" in project.run("tables/table1.md", ok=False)


@pytest.mark.slow
def test_editing_a_figures_code_redraws_it_and_no_other(project):
    package, before = project.own_copy_of_the_package(), project.stored()
    assert "Nothing to be done" in project.run("highlights")
    code = package / "papers/membership/tables/attacks.py"
    replace_in(code, "by attack and paradigm.", "in other words.")
    project.run("highlights")
    assert b"in other words" in project.read("tables/table1.md")
    assert b"in other words" in project.read("report/index.html")
    after = project.stored()
    assert after.keys() == before.keys()
    changed = {name.rpartition("-")[0] for name in after if after[name] != before[name]}
    assert changed == {"draw/table1", "draw/table2", "draw/report"}

    # So does editing what it imports. If that fails, the last good drawing stays.
    replace_in(package / "plotting/table.py", "    def markdown(", "    def broken(")
    assert "AttributeError" in project.run("tables/table1.md", ok=False)
    assert project.stored() == after
    assert b"in other words" in project.read("tables/table1.md")

    # With --keep-going, that stops no other drawing.
    (project.root / FIGURE).unlink()
    project.run("tables/table1.md", FIGURE, "--keep-going", ok=False)
    assert project.read(FIGURE)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["-F"], ["-f"], ["-R", "draw"], ["-R", "tables/table1.md"]])
def test_forcing_redraws(project, flags):
    jobs = project.jobs()
    project.run("tables/table1.md", *flags)
    (log,) = project.jobs() - jobs
    assert "Stored draw/table1-" in log.read_text()


def test_nothing_expensive_is_computed_just_to_redraw(finished, empty):
    shutil.copytree(finished.root / "results/draw", empty.root / "results/draw")
    assert "Kept as drawn before" in empty.run(FIGURE, "figures/shortcut/fig2.pdf", "-F")
    assert empty.jobs() == set()
    assert empty.read(FIGURE) == finished.read(FIGURE)


def test_a_read_only_store_keeps_its_drawings(finished, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: False)  # root may write anywhere
    chosen = settings(results=finished.root / "results")
    schedule = Schedule(chosen, Machine(), outdated=lambda drawing: True)
    schedule.add([ARTEFACTS["figures/fig2"].node(Graph(chosen))])
    assert (schedule.jobs, schedule.not_redrawn) == ({}, {"fig2"})


def test_a_store_is_found_through_a_link_and_its_parent(finished, empty):
    (empty.root / "link").symlink_to(finished.root / "figures")
    empty.run(FIGURE, results="link/../results")
    assert empty.read(FIGURE) == finished.read(FIGURE)


@pytest.mark.slow
def test_snakemakes_python_api_builds_a_target(project):
    (project.root / "src").mkdir()
    (project.root / "src/through_api.py").write_text("""
from pathlib import Path
from snakemake import api
with api.SnakemakeApi() as snakemake:
    values = api.ConfigSettings(config={"scale": "smoke", "attack": {"trees": 3}})
    cores = api.ResourceSettings(cores=1)
    workflow = snakemake.workflow(cores, values, snakefile=Path("Snakefile"))
    workflow.dag(api.DAGSettings(targets={"tables/table1.md"})).execute_workflow()
""")
    jobs, command = project.jobs(), [project.python, "-m", "through_api"]
    subprocess.run(command, cwd=project.root, env=project.environment, check=True)
    assert project.rules_run(jobs) == {"attack", "aggregate", "draw"}


def test_the_rules_conda_environment_has_the_pinned_versions_and_finds_our_code(tmp_path):
    environment = yaml.safe_load((ROOT / "workflow/envs/genvsdisc.yaml").read_text())
    pins = set(environment["dependencies"][-1]["pip"])
    assert pins <= set((ROOT / "envs/requirements.txt").read_text().splitlines())
    assert {"torch", "transformers", "seaborn"} <= {pin.partition("==")[0] for pin in pins}
    # -S hides the installed package, as a new environment would.
    command = job_command(conda=True).replace("python", f"{sys.executable} -S", 1)
    assert subprocess.check_output(f"{command} --version", shell=True, cwd=tmp_path).startswith(
        b"genvsdisc "
    )
