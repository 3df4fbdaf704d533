"""Recipes, the survey and the sensitivity table, through Snakemake."""

import json

import pandas as pd
import pytest
from matplotlib.image import imread

from genvsdisc.data.generated import generate
from genvsdisc.report.choices import CHOICES

SUBSET = {"sizes": "large", "n_train": 32}


def table(project, name):
    return pd.read_csv(project.root / f"{name}.csv")


@pytest.mark.slow
def test_recipes_stand_side_by_side_and_are_never_averaged(project):
    chosen = SUBSET | {"paradigms": "disc,ar"}
    project.run("figures/fig2.pdf", **chosen)
    usual, before = table(project, "figures/fig2"), project.stored("train")
    height = len(imread(project.root / "figures/fig2.png"))
    assert set(usual["recipe"]) == {"default"}

    recipes = json.dumps({"long": {"ar": {"epochs": 9, "keep": "last", "patience": None}}})
    targets = ["figures/fig2.pdf", "tables/table1.md", "tables/beyond/recipes.md"]
    project.run(*targets, recipes=recipes, **chosen)
    assert len(project.stored("train")) == len(before) + 1
    both = table(project, "figures/fig2").set_index("recipe")
    assert list(both.loc["default", "auroc"]) == list(usual["auroc"])
    assert set(both.loc["long", "epochs"]) == {2, 9}
    assert len(imread(project.root / "figures/fig2.png")) > 2 * height
    assert b"Recipe long; Large models" in project.read("tables/table1.md")
    assert b"AR, long" in project.read("tables/beyond/recipes.md")


@pytest.mark.slow
def test_each_choice_gives_what_a_run_with_that_setting_gives(project):
    subset = SUBSET | {"n_train": "full", "paradigms": "disc,ar"}  # on 32 rows disc is undertrained
    project.run("report/sensitivity.csv", **subset)
    found = table(project, "report/sensitivity")
    assert list(found) == ["claim", "choice", "effect", "ci_low", "ci_high", "verdict", "n_train"]
    own = found[found["claim"] == "AR leaks more than DISC"].set_index("choice")
    assert list(own.index) == [choice.name for choice in CHOICES]
    assert "not run" not in set(own["verdict"])
    utility = found[found["claim"] == "DISC classifies better than AR"].set_index("choice")
    assert utility.loc["strongest attack", "verdict"] == "not applicable"

    jobs = project.jobs()
    project.run("report", **subset)  # it finds the choices' results, without being asked
    # At smoke scale Table 21 has the grid's models, so the strongest attacks have completed it.
    again, usual = table(project, "report/sensitivity"), ~found["claim"].str.match("Pretrained")
    pd.testing.assert_frame_equal(again[usual], found[usual])
    for choice, setting in (
        ("summed likelihoods", {"attack": "{likelihood: sum}"}),
        ("equal exposure", {"recipe": "equal_exposure"}),
    ):
        project.run("figures/fig2.csv", **subset | setting)
        auroc = table(project, "figures/fig2").set_index(["attack", "paradigm"])["auroc"]
        gap = auroc["gbm_logits", "ar"] - auroc["gbm_logits", "disc"]
        assert own.loc[choice, "effect"] == pytest.approx(gap, abs=1e-4)
    assert "train" not in project.rules_run(jobs)


@pytest.mark.slow
def test_the_survey_reads_local_data_caps_the_nonmembers_and_opens_the_report(empty):
    for name, classes in (("imdb", 2), ("ag_news", 4)):
        (folder := empty.root / "data" / name).mkdir(parents=True)
        rows = generate(name, classes, 400).sample(frac=1, random_state=0)[["text", "label"]]
        rows[:250].to_csv(folder / "train.csv", index=False)
        rows[250:].to_csv(folder / "test.csv", index=False)
    values = {"datasets": "imdb,ag_news", "paradigms": "disc,par", "roles": "{max_nonmembers: 40}"}
    empty.run("survey", data_dir="data", **values)
    rows = table(empty, "tables/survey")
    assert set(rows["paradigm"]) == {"disc", "par", "par_kpass"}
    assert (set(rows["dataset"]), set(rows["n_nonmembers"])) == ({"imdb", "ag_news"}, {40})
    page = empty.read("report/index.html").decode()
    assert "The Hidden Cost of Modeling" in page
    assert 'id="figures-survey"' in page


@pytest.mark.slow
def test_the_label_weight_is_a_study_of_two_recipes(project):
    project.run("tables/beyond/label_weight.md", n_train=32)
    rows = table(project, "tables/beyond/label_weight")
    assert set(rows["recipe"]) == {"default", "label_weight"}
    assert set(rows["paradigm"]) == {"par", "par_kpass", "mlm", "diff"}
    weights = {m["spec"]["recipe"].get("label_weight") for m in project.stored("train").values()}
    assert weights == {None, 10, 30, 100}
