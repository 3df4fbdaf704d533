"""Every artefact, at smoke scale."""

import io
import re
import shutil
import subprocess

import pandas as pd
import pytest
from helpers import settings

from genvsdisc.papers.registry import ARTEFACTS, GROUPS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.running.targets import Targets
from genvsdisc.plotting.table import Block, Bold, Table
from genvsdisc.store.keys import walk

SHORTCUT = [f"figures/shortcut/fig{n}" for n in range(1, 7)]
SHORTCUT += [
    f"tables/shortcut/{name}"
    for name in ("table1", "table2", "table3", "table4", "rewrites", "grid")
]
BEYOND = [f"figures/beyond/{name}" for name in ("exposure", "channels", "robustness")]
BEYOND += ["tables/beyond/calibrated", "figures/beyond/roc", "figures/beyond/progress"]
BEYOND += ["tables/shortcut/identities"]
DEMO = ["tables/demo", "tables/shortcut/demo"]
BY_NAME = [f"tables/beyond/{name}" for name in ("recipes", "label_weight", "patience")]
DEFENCES = [
    "figures/beyond/frontier",
    "figures/beyond/remedies",
    *(f"tables/beyond/{x}" for x in ("defences", "debiasing", "group_prompt", "question")),
]
SURVEY = ["figures/survey", "tables/survey"]


def compile_latex(tables, folder):
    body = "\\clearpage\n".join(tables)
    preamble = r"\documentclass{article}\usepackage{array,booktabs,graphicx}"
    (folder / "all.tex").write_text(f"{preamble}\\begin{{document}}{body}\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert "Overfull" not in run.stdout
    assert "too large" not in run.stdout


@pytest.mark.slow
def test_all_builds_and_a_new_mitigation_trains_and_extracts_nothing(project, tmp_path):
    assert "Left out" not in project.run("all", "calibrated", "progress", "identities")
    names = [f"figures/fig{n}" for n in range(1, 33)] + [f"tables/table{n}" for n in range(1, 23)]
    names += ["tables/grid", "tables/lemmas", *SHORTCUT, "figures/tracing", *BEYOND]
    assert set(ARTEFACTS) == {*names, *SURVEY, *BY_NAME, *DEFENCES, *DEMO}
    for name in names:
        assert all(map(project.read, ARTEFACTS[name].files))
        assert len(pd.read_csv(io.BytesIO(project.read(f"{name}.csv"))))
        if name.startswith("tables"):
            text = project.read(f"{name}.md").decode()
            assert "Smoke scale" in text
            assert "nan" not in text.lower().split()
    assert b"from scratch stand in" in project.read("tables/table21.md")
    if shutil.which("pdflatex"):
        compile_latex([path.read_text() for path in project.root.glob("tables/**/*.tex")], tmp_path)

    claims = pd.read_csv(project.root / "report/claims.csv")
    not_run = claims.loc[claims["verdict"] == "not run", "claim"]
    assert list(not_run) == []
    page = project.read("report/index.html").decode()
    assert page.count("<section id=") == len(names)
    assert '17,410 | <span class="paper">17,410' in page
    assert not re.search(r"""(src|href)="(?!data:|#)""", page)

    jobs = project.jobs()
    studies = "{clips: [0.3], temperatures: [5], queries: [100], divergence_bins: 5}"
    project.run(*(f"tables/table{n}.csv" for n in (3, 17, 18, 20)), studies=studies)
    assert project.rules_run(jobs) == {"attack", "aggregate", "draw"}
    budget = pd.read_csv(project.root / "tables/table20.csv")
    assert budget.groupby("paradigm")["rows_attacked"].max().to_dict() == {"disc": 82, "ar": 20}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_special_characters_survive_latex(tmp_path):
    odd = Table("100% a_b", ["#1", "{x}"], [Block("<&>", [["\\ ~ ^ $", Bold("1 ± 2 × 3†")]])])
    odd.blocks[0].rows.append(["[1] *", "\\end{tabular}\n\n"])
    compile_latex([odd.latex(["a|b"])], tmp_path)


def test_quick_scale_leaves_out_what_needs_other_data_and_says_how_to_get_it():
    targets = Targets(Graph(settings(scale="quick")))
    built = targets.resolve(["all"])
    left = [f"figures/fig{n}" for n in range(5, 9)] + [
        f"tables/table{n}" for n in (10, 11, 12, 13, 14, 21)
    ]
    left += ["tables/shortcut/table4", "tables/shortcut/grid"]
    assert list(targets.left_out) == left
    assert len(built) + len(left) == len(GROUPS["all"]) + 1  # the report
    assert all("genvsdisc run" in reason for reason in targets.left_out.values())
    notes = " ".join(targets.drawings["tables/table20"].spec.notes)
    assert "Rotten Tomatoes in place of AG News. 1024 rows in place of 4096." in notes
    assert targets.resolve(["pretrained"]) == ["tables/table21"]
    models = {x.name for x in walk([targets.drawings["tables/table21"]]) if x.spec.stage == "train"}
    assert len(models) == 3 * (2 + 8)
    assert {"ag_news-ar-gpt2-n128-seed2", "sst2-ar-distilgpt2-n512-seed0"} < models


def test_theory_needs_no_model_and_has_its_full_size_at_quick_scale():
    quick, paper = (Targets(Graph(settings(scale=scale))) for scale in ("quick", "paper"))
    for targets in (quick, paper):
        targets.resolve(["theory"])
    for name, node in quick.drawings.items():
        assert {n.spec.stage for n in node.upstream.values()} <= {"simulate"}
        assert [n.key for n in node.upstream.values()] == [
            n.key for n in paper.drawings[name].upstream.values()
        ]
        assert paper.drawings[name].spec.notes == ()
