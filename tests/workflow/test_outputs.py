"""Where outputs go, what they say of their origin, and who may read them."""

import json
import os
import re
import shlex
import signal
import stat
import subprocess
import sys

import pytest
from helpers import build, cell, settings, wait_for

from genvsdisc.data.generated import generate
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.report.plan import report_node


@pytest.mark.slow
def test_a_subset_warns_before_it_overwrites_and_can_go_elsewhere(project):
    whole = project.read("tables/table1.csv")
    output = project.run("tables/table1.csv", "report", paradigms="ar", out="only ar")
    assert ("overwrite" in output, "only ar/report/index.html" in output) == (False, True)
    assert project.read("tables/table1.csv") == whole != project.read("only ar/tables/table1.csv")
    page = project.read("only ar/report/index.html").decode()
    assert re.search(r"Made on \d{4}-.*paradigms=ar.*Digest of its inputs: <code>\w{16}<", page)
    assert "Nothing to be done" in project.run(
        "only ar/tables/table1.md", paradigms="ar", out="only ar"
    )
    output = project.run("tables/table1.csv", paradigms="ar")
    assert re.search(r"will overwrite tables/table1.csv.*out=elsewhere", output)


def test_a_second_config_flag_is_refused_and_not_left_to_replace_the_first(empty):
    assert "only the last" in empty.run("models", "--config", "seeds=7", ok=False)


def test_an_edited_summary_is_not_printed(project):
    summary = next(project.root.glob("results/draw/table1-*/summary.txt"))
    summary.write_text(re.sub(r"0\.\d\d", "0.42", summary.read_text()))
    output = project.run("tables/table1.csv", ok=False)
    assert ("summary.txt differs" in output, "0.42" in output) == (True, False)


def test_a_changed_setting_is_on_the_face_of_the_figures_that_it_touches():
    def notes(name, **values):
        return " ".join(ARTEFACTS[name].node(Graph(settings(scale="quick", **values))).spec.notes)

    changed = {"training": {"ar": {"epochs": 3}, "mlm": {"epochs": 3}}, "attack": {"trees": 7}}
    assert "training.{ar,mlm}.epochs=3; attack.trees=7." in notes("figures/fig2", **changed)
    assert "Changed" not in notes("figures/fig2") + notes("figures/fig4", **changed)
    assert "n_test=50" in notes("figures/fig4", theory={"lda": {"toy": {"n_test": 50}}})


def test_the_reports_commands_keep_a_strange_name_as_one_word(tmp_path):
    size = {"my; size": {"layers": 1, "width": 8, "heads": 1}}
    graph = Graph(settings(models=size, sizes=["my; size"], results=tmp_path))
    words = shlex.split(report_node(graph, (), draw_more=False).spec.options)
    assert (words[1], len(words)) == ("sizes=my; size", 3)


@pytest.mark.parametrize(("private", "own_mode"), [(True, 0o600), (False, 0o640)])
def test_files_follow_the_umask_and_own_texts_are_private(tmp_path, private, own_mode):
    generate("own", 2, 200).to_csv(tmp_path / "a.csv")
    own = {"mine": {"path": tmp_path / "a.csv"}}
    chosen = settings(results=tmp_path / "store", own_datasets=own, private=private)
    before = os.umask(0o027)
    try:
        for dataset in ("sst5", "mine"):
            build(Graph(chosen).logits(cell(dataset=dataset)), chosen)
    finally:
        os.umask(before)
    for name, mode in (("sst5", 0o640), ("own", own_mode)):
        files = [path for path in chosen.results.glob(f"*/{name}-*/*") if path.name != "done"]
        assert {"weights.safetensors", "rows.parquet"} < {path.name for path in files}
        assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {mode}


@pytest.mark.slow
def test_two_audits_at_once_each_report_their_own_file(tmp_path, warm_python):
    runs = {}
    for rows in (200, 300):
        generate("own", 2, rows).to_csv(tmp_path / f"{rows}.csv")
        command = [warm_python, "-m", "genvsdisc", "audit", f"{rows}.csv", "--json", "--config"]
        command += ["scale=smoke", "paradigms=disc"]
        runs[rows] = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE)
    for rows, run in runs.items():
        found = json.loads(run.communicate()[0])
        assert (found["rows"]["read"], found["source"]) == (rows, f"{rows}.csv")
        pages = [path.read_text() for path in tmp_path.glob("audit*/index.html")]
        assert sum(found["digest"] in page and f"Of {rows}.csv" in page for page in pages) == 1


@pytest.mark.parametrize("arguments", [["attack", "a.csv"], ["run", "demo", "-n"]])
def test_ctrl_c_while_libraries_load_gives_one_line(tmp_path, arguments):
    log = tmp_path / "stderr"
    with log.open("w") as file:
        run = subprocess.Popen(
            [sys.executable, "-X", "importtime", "-m", "genvsdisc", *arguments],
            cwd=tmp_path,
            stderr=file,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_for(lambda: re.search("numpy|snakemake.exceptions", log.read_text()))
        run.send_signal(signal.SIGINT)
        assert run.wait() in (130, -signal.SIGINT)
    said = [line for line in log.read_text().splitlines() if not line.startswith("import time")]
    assert said == ["Interrupted. Finished work is kept."]
