"""A paradigm, an attack and a paper are each added as CONTRIBUTING.md says: with a module and a
line in a registry, in a copy of the package. All three must then reach what users see."""

import io
import json
import subprocess

import pandas as pd
import pytest
from helpers import replace_in, settings

from genvsdisc.data.generated import generate
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.graph import Graph

PARADIGM = """
import torch.nn.functional as F

from genvsdisc.models.paradigms import disc


class Model(disc.Model):
    def loss(self, batch):
        logits = self.logits(batch)
        return F.cross_entropy(logits, batch.targets, reduction="sum", label_smoothing=0.1)
"""
PARADIGM_LINE = """
    ParadigmInfo(
        scorings=(Scoring("smooth", Look("SMOOTH", "#009988"), "SMOOTH has softer labels."),),
        family="bert",
        head_share=0.0,
    ),"""
# It cheats, so that it is the strongest attack on every model, and the advice must reckon with it.
ATTACK = """
def scores(view):
    return view.outputs.member + 1e-3 * view.logits.max(1)
"""
ATTACK_LINE = 'Attack("oracle", "Oracle", "oracle:scores", sees="logits"),'
PAPER = """
from genvsdisc.config.axes import Axes
from genvsdisc.papers.claims import ORDINARY_MODEL, ClaimsOn, attack_evidence
from genvsdisc.papers.inputs import attack_results
from genvsdisc.papers.records import Artefact, Paper

leak = ClaimsOn(attack_evidence("third"), "auroc", **ORDINARY_MODEL)

PAPER = Paper(
    title="Third paper",
    description="It tries softer labels.",
    artefacts=(
        Artefact(
            "tables/third/table1",
            "The mean AUROC of each attack.",
            "third.tables:table1",
            attack_results(Axes(sizes=("large",))),
        ),
    ),
    claims=(leak("section 1", "The oracle beats entropy", ("attack", "oracle", "entropy")),),
)
"""
TABLES = """
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def table1(results):
    rows = [[name, f"{x:.2f}"] for name, x in results.groupby("attack")["auroc"].mean().items()]
    return Drawing(Table("Means.", ["Attack", "AUROC"], [Block("", rows)]), results, [])
"""
PUBLISHED = "artefact,row,column,value,metric,where\n"
PUBLISHED += "tables/third/table1,Oracle,AUROC,0.987,auroc,attack=oracle\n"
SUBSET = {"sizes": "large", "n_train": 32}


def add_line(registry, line):
    replace_in(registry, "_REGISTERED = (\n", f"_REGISTERED = (\n    {line}\n")


@pytest.mark.slow
def test_a_new_paradigm_attack_and_paper_reach_the_tables_the_report_and_the_audit(project):
    package, models = project.own_copy_of_the_package(), project.stored("train")
    (package / "models/paradigms/smooth.py").write_text(PARADIGM)
    add_line(package / "models/registry.py", PARADIGM_LINE)
    recipe = "  smooth: {epochs: 5, keep: val_loss, learning_rate: 0.01, init_std: 0.1}"
    for scale in package.glob("config/scales/*.yaml"):
        replace_in(scale, "\n  disc: {", f"\n{recipe}\n  disc: {{")

    (package / "attacks/oracle.py").write_text(ATTACK)
    add_line(package / "attacks/registry.py", ATTACK_LINE)

    (folder := package / "papers/third").mkdir()
    for name, text in {"paper.py": PAPER, "tables.py": TABLES, "published.csv": PUBLISHED}.items():
        (folder / name).write_text(text)
    add_line(package / "papers/registry.py", '"third",')

    tables = [f"tables/{name}.md" for name in ("grid", "table1", "table4", "table15", "table17")]
    project.run("third", *tables, "highlights", **SUBSET)
    assert_only_the_new_paradigm_was_trained(project, models)
    assert_in_the_tables(project)
    assert_in_the_report(project)
    assert_in_the_audit(project)
    # At paper scale, the papers' own tables keep their keys, so they have gained no departure.
    planned = project.run("tables/table6.md", "-n", scale="paper")
    assert ARTEFACTS["tables/table6"].node(Graph(settings(scale="paper"))).folder in planned


def assert_only_the_new_paradigm_was_trained(project, before):
    after = project.stored("train")
    assert before.items() <= after.items()
    assert [after[name]["spec"]["paradigm"] for name in after.keys() - before.keys()] == ["smooth"]


def assert_in_the_tables(project):
    grid = pd.read_csv(io.BytesIO(project.read("tables/grid.csv")))
    oracle = grid[grid["attack"] == "oracle"].set_index("paradigm")["auroc"]
    assert oracle[["smooth", "disc", "ar"]].tolist() == pytest.approx([1, 1, 1])
    assert b"SMOOTH" in project.read("tables/grid.md")
    for name in ("grid", "table1", "table15", "table17"):
        assert b"Oracle" in project.read(f"tables/{name}.md")
    # The attack needs logits, so hiding them is now a gain.
    assert b"The most leakage: AUROC 1.000" in project.read("tables/table4.md")
    assert b"AUROC -0." in project.read("tables/table4.md").partition(b"without its logits")[2][:99]


def assert_in_the_report(project):
    page = project.read("report/index.html").decode()
    third = page.partition("It tries softer labels.")[2].partition("<h2")[0]
    assert "The mean AUROC of each attack." in third
    assert '1 | <span class="paper">0.987' in third
    assert "SMOOTH" in page
    claims = pd.read_csv(project.root / "report/claims.csv").set_index("claim")
    claim = claims.loc["The oracle beats entropy"]
    assert (claim["source"], claim["effect"] > 0.3) == ("Third paper, section 1", True)


def assert_in_the_audit(project):
    generate("own", 2, 400).to_csv(project.root / "mine.csv", index=False)
    command = [project.python, "-m", "genvsdisc", "audit", "mine.csv", "--json", "--config"]
    command += ["scale=smoke", "paradigms=smooth"]
    audit = json.loads(subprocess.check_output(command, cwd=project.root, env=project.environment))
    model = audit["models"]["smooth"]
    assert (model["logits_attack"], model["logits"]) == ("oracle", 1)
    assert model["probabilities"] < 0.8
    assert "Never expose the logits of SMOOTH" in " ".join(audit["recommendation"]["reasons"])
    assert b"SMOOTH has softer labels." in project.read("audit/index.html")
