"""What a first run gives."""

import io
import json
import re

import pandas as pd
import pytest
from helpers import HIGHLIGHT_FILES, ROOT


def table(project, name):
    return pd.read_csv(io.BytesIO(project.read(name)), dtype={"n_train": str})


def test_it_names_its_scale_counts_models_and_ends_with_numbers_and_files(finished):
    output = finished.read("output.txt").decode()
    assert next(line for line in output.splitlines() if "profile" not in line).startswith(
        "Scale: smoke"
    )
    assert "10 of 10 trained. Attacks: 10 of 10." in output
    assert "left." in output
    assert "AUROC, logits" in output
    for file in HIGHLIGHT_FILES:
        assert file in output
        assert finished.read(file)
    assert "report/index.html" in output.partition("Every model")[2]


@pytest.mark.slow
def test_the_report_is_built_from_what_has_finished_and_trains_nothing(project):
    before, jobs = project.read("report/index.html").count(b"<section id="), project.jobs()
    project.run("report/index.html")
    assert project.rules_run(jobs) <= {"aggregate", "draw"}
    page = project.read("report/index.html")
    assert page.count(b"<section id=") > before == 4
    assert b"genvsdisc run figures/fig9.pdf --config scale=smoke" in page
    claims = table(project, "report/claims.csv")
    verdicts = claims[claims["n_train"].isna()].set_index("claim")["verdict"]
    assert verdicts["AR leaks more as it grows"] == "not run"
    assert verdicts["AR leaks more than DISC"] != "not run"


def test_the_demo_opens_with_each_papers_answer_in_its_own_numbers(project):
    jobs, output = project.jobs(), project.run("demo")
    assert "train" not in project.rules_run(jobs)  # at smoke scale, its models are Table 1's
    assert " ".join(output.split()).count("in this run.") == 2
    page = project.read("report/index.html").decode()
    opening, toys = page.partition("<figure>")[0], table(project, "tables/shortcut/demo.csv")
    made = toys.query("stopping == 'val_accuracy'").pivot(index="seed", columns="model")
    claims = table(project, "report/claims.csv").query("n_train.isna()").set_index("claim")
    assert claims.loc["MADE's worst group is worse than the MLP's", "replicates"] == len(made)
    assert f"is right {made['worst_group_accuracy']['made'].mean():.0%} of the time" in opening
    assert (
        claims.loc["With the most rows, MADE's worst group is still the worse", "replicates"] == 0
    )
    words = re.sub("<[^>]*>", "", opening.partition("<h1>")[2])
    assert set(re.findall(r"\b[A-Z]{2,}\b", words)) <= {"AUROC", "SST"}  # the last is a data set
    kept = pd.read_csv(ROOT / "results/snapshot/claims.csv").iloc[0]
    row = page.partition(f"<td>{kept['claim']}\n")[2].partition("</tr>")[0]
    assert f"{kept['effect']:+.3f}" in row.partition("Our larger run")[2]


def test_the_figures_csv_holds_the_stored_attacks(finished):
    rows = table(finished, "figures/fig2.csv")
    assert len(rows) == 4 * 2 * 2
    for row in rows.itertuples():
        (path,) = finished.root.glob(f"results/attack/sst5-{row.paradigm}-*-n{row.n_train}-*/att*")
        stored = json.loads(path.read_text())["scorings"][row.paradigm]
        assert row.auroc == pytest.approx(stored["attacks"][row.attack]["auroc"])
        assert row.accuracy == pytest.approx(stored["utility"]["accuracy"])


def test_par_is_trained_once_and_scored_twice(finished):
    assert list(table(finished, "tables/table2.csv")["paradigm"].unique()) == [
        "ar",
        "par",
        "par_kpass",
    ]
    assert len(finished.stored("train")) == 5 * 2


def test_the_pdf_is_vector_and_the_tables_name_their_scale(finished):
    pdf = finished.read("figures/fig2.pdf")
    assert pdf.startswith(b"%PDF")
    assert b"/Image" not in pdf.replace(b"/ImageB", b"").replace(b"/ImageC", b"").replace(
        b"/ImageI", b""
    )
    assert b"/Type3" not in pdf
    for name in ("table1.md", "table1.tex", "table2.md", "table2.tex"):
        assert b"Smoke scale, not the paper's result" in finished.read(f"tables/{name}")


@pytest.mark.parametrize(
    ("target", "values", "expected"),
    [
        ("figures/fig2.pdf", {"seed": 1}, "Did you mean 'seeds'"),
        ("figure/fig2.pdf", {}, "Did you mean 'figures/fig2.pdf'"),
    ],
)
def test_a_slip_is_refused_before_any_work(empty, target, values, expected):
    assert expected in empty.run(target, ok=False, **values)
    assert not (empty.root / "results").exists()
    assert not (empty.root / "logs").exists()


def test_a_failure_names_its_cause_and_log_and_spares_what_is_published(project):
    before = project.read("figures/fig2.pdf")
    output = project.run("figures/fig2.pdf", ok=False, paradigms="disc", n_train=9999)
    assert "n_train=9999 is more than" in output
    log = output.partition("\nLog: ")[2].splitlines()[0]
    assert b"n_train=9999 is more than" in project.read(log)
    assert project.read("figures/fig2.pdf") == before


@pytest.mark.slow
def test_the_whole_dag_can_be_shown(finished, empty):
    store = finished.root / "results"
    assert "train" not in empty.run("highlights", "--dag", results=store).partition("digraph")[2]
    whole = empty.run("highlights", "--dag", results=store, prune="false")
    assert whole.count('label = "train') == 10


@pytest.mark.slow
def test_a_local_run_of_more_than_a_day_needs_confirming(empty):
    output = empty.run("figures/fig2.pdf", ok=False, scale="paper", device="cpu")
    assert "700 needed, 700 to train" in output
    assert "confirm=true" in output
    assert not (empty.root / "logs").exists()
    # Confirmed, it starts, and gets as far as the hub, which the tests keep out of reach.
    subset = {"datasets": "imdb", "paradigms": "diff", "n_train": "full", "seeds": 0}
    output = empty.run(
        "figures/fig2.pdf", ok=False, scale="paper", device="cpu", confirm="true", **subset
    )
    assert "Cannot load stanfordnlp/imdb" in output


def test_the_slurm_profile_means_paper_scale_and_keeps_its_cores(empty):
    subset = {"datasets": "sst5", "paradigms": "ar", "n_train": 128, "seeds": 0, "device": "cpu"}
    output = empty.run("--profile", "slurm", "-n", "figures/fig2.pdf", scale="auto", **subset)
    assert "Scale: paper" in output
    assert "threads: 8" in output


@pytest.mark.slow
def test_a_diverged_model_is_not_stored_stops_no_other_and_fails_its_table(empty):
    values = {"paradigms": "disc,diff", "n_train": 32, "training": "{diff: {learning_rate: 1e6}}"}
    output = empty.run("tables/table1.md", "--keep-going", ok=False, **values)
    assert "Training diverged" in output
    for stage in ("train", "attack"):
        assert [name.split("-")[1] for name in empty.stored(stage)] == ["disc"]
    assert not (empty.root / "tables/table1.md").exists()
