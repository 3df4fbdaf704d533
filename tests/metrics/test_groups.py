import json

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, count
from scipy.stats import binomtest, norm
from sklearn.metrics import accuracy_score, f1_score

from genvsdisc.cli import main
from genvsdisc.metrics.evaluate import tuned_predictions
from genvsdisc.metrics.groups import evaluate, wilson


def report(label, prediction, **attributes):
    classes = range(max(*label, *prediction) + 1)
    return evaluate(pd.Categorical(label, classes), pd.Categorical(prediction, classes), attributes)


@pytest.mark.parametrize("seed", range(4))
def test_groups_agree_with_fairlearn(seed):
    rng = np.random.default_rng(seed)
    label = rng.integers(3, size=80)
    prediction = np.where(rng.random(80) < 0.7, label, rng.integers(3, size=80))
    attributes = {"a": rng.choice(["x", "y", "z"], 80, p=[0.6, 0.37, 0.03]), "b": label % 2}
    ours, worst = report(label, prediction, **attributes), []
    for name, values in attributes.items():
        theirs = MetricFrame(
            metrics={"accuracy": accuracy_score, "count": count},
            y_true=label,
            y_pred=prediction,
            sensitive_features=pd.DataFrame({"value": values, "label": label}),
        )
        groups = pd.DataFrame([g for g in ours["groups"] if g["attribute"] == name])
        np.testing.assert_allclose(groups["accuracy"].astype(float), theirs.by_group["accuracy"])
        assert list(groups["count"]) == list(theirs.by_group["count"].fillna(0))
        worst.append(theirs.group_min()["accuracy"])
    assert ours["worst_group_accuracy"] == pytest.approx(min(worst))
    assert ours["accuracy"] == pytest.approx(theirs.overall["accuracy"])
    assert ours["f1"] == pytest.approx(f1_score(label, prediction, average="weighted"))


@pytest.mark.parametrize(("correct", "rows"), [(0, 1), (3, 10), (40, 40), (500, 777)])
def test_intervals_are_wilsons(correct, rows):
    expected = binomtest(correct, rows).proportion_ci(method="wilson")
    assert wilson(correct, rows) == pytest.approx(tuple(expected))


def test_the_worst_groups_interval_covers_the_truth_when_all_groups_tie():
    rng, covered = np.random.default_rng(0), 0
    label, group = np.arange(640) % 2, np.arange(640) // 80
    for _ in range(100):
        guess = np.where(rng.random(640) < 0.7, label, 1 - label)
        low, high = report(label, guess, group=group)["worst_group_accuracy_ci"]
        covered += low <= 0.7 <= high
    assert covered >= 93


def run(tmp_path, capsys, text, *flags, status=0):
    (tmp_path / "a.csv").write_text(text)
    assert main(["groups", str(tmp_path / "a.csv"), *flags]) == status
    captured = capsys.readouterr()
    return json.loads(captured.out) if "--json" in flags else captured.out + captured.err


def test_words_unknowns_and_empty_groups(tmp_path, capsys):
    text = (
        "id,Label,pred,region\n1,good,\uff27ood,NA\n2,bad,good,NA\n3,bad,bad,NA\n4,good,good,EU\n"
    )
    found = run(tmp_path, capsys, text + "5,good,bad,\n", "--json")
    groups = [(g["value"], g["label"], g["count"], g["accuracy"]) for g in found["groups"]]
    assert groups == [
        ("EU", "bad", 0, None),
        ("EU", "good", 1, 1),
        ("NA", "bad", 2, 0.5),
        ("NA", "good", 1, 1),
        ("(empty)", "bad", 0, None),
        ("(empty)", "good", 1, 0),
    ]
    assert (found["accuracy"], found["worst_group_accuracy"]) == (0.6, None)


def test_a_tiny_group_is_not_the_worst_but_rows_with_no_value_can_be(tmp_path, capsys):
    rows = "a,a,big\n" * 95 + "a,b,big\n" * 5 + "a,b,tiny\n" * 6 + "a,a,\n" * 15 + "a,b,\n" * 5
    found = run(tmp_path, capsys, "label,prediction,town\n" + rows, "--json")
    assert (found["worst_group"]["value"], found["worst_group_accuracy"]) == ("(empty)", 0.75)
    assert "1 of the 3 groups have under 20 rows" in found["warnings"][-2]
    assert "Only 0 of 6 rows are right in the class a with town = tiny" in found["warnings"][-1]


def test_a_column_that_follows_from_the_answers_is_no_attribute(tmp_path, capsys):
    rows = ("a,a,yes,x\n" * 80 + "a,b,no,x\n" * 20).replace("\n", ",EU\n")
    found = run(tmp_path, capsys, "label,prediction,correct,kind,region\n" + rows, "--json")
    assert found["worst_group_accuracy"] == 0.8
    found = run(tmp_path, capsys, "label,prediction,style,kind,region\n" + rows, "--json")
    assert (found["worst_group_accuracy"], "style tells" in str(found["warnings"])) == (0, True)


def test_identities_overlap_and_collapse_is_flagged(tmp_path, capsys):
    text = "label,prediction,a,b\n1.0,0,0.5,0.9\n0,0,0.49,1\n0,0,,0\n"
    found = run(tmp_path, capsys, text, "--json", "--identities")
    assert [g["count"] for g in found["groups"]] == [0, 1, 1, 1]
    assert "collapse" in run(tmp_path, capsys, text, "--group", "B")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("label,prediction\n0,1\n1,1", "no attribute"),
        ("label,guess,a\n0,1,1", "no column 'prediction'"),
        ("label,prediction,a\n0,1,1\n1,,1", "line 3: prediction is empty"),
        ("label,prediction,a\nno,0,1\nmaybe,1,1", "same way in both columns"),
        ("label,prediction,a\n0,0.0,1\n1,0.97,1", "a class, not a score"),
        ("label,pred,y_pred,a\n0,1,1,1", "could be in y_pred or pred"),
        ("label,prediction,a\n" + "".join(f"0,0,v{i}\n" for i in range(300)), "300 values"),
    ],
    ids=range(7),
)
def test_bad_files_get_a_message(tmp_path, capsys, text, expected):
    assert expected in run(tmp_path, capsys, text, status=2)


@pytest.mark.parametrize("offset", [-3, 0, 2])
def test_a_tuned_threshold_gives_the_best_worst_group_whatever_the_models_offset(offset):
    rng, label = np.random.default_rng(0), np.repeat([0, 0, 1, 1], [9000, 2000, 2000, 4000])
    group = np.repeat(np.arange(4), [9000, 2000, 2000, 4000])
    margin = rng.normal(np.array([-2, -0.5, 0.5, 2])[group] + offset)
    masks, blocks = [group == g for g in range(4)], rng.integers(32, size=len(label))
    right = tuned_predictions(np.c_[0 * margin, margin], label, masks, blocks) == label
    assert min(right[x].mean() for x in masks) == pytest.approx(norm.cdf(0.5), abs=0.02)


def test_crossing_finds_a_group_that_no_single_attribute_shows(tmp_path, capsys):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(2, size=(800, 4)), columns=["label", "a", "b", "c"])
    rows["prediction"] = rows["label"] ^ (rows["a"] != rows["b"])
    found = run(tmp_path, capsys, rows.to_csv(index=False), "--json", "--cross")
    assert run(tmp_path, capsys, rows.to_csv(index=False), "--json")["worst_group_accuracy"] > 0.4
    assert (found["worst_group_accuracy"], found["worst_group"]["attribute"]) == (0, "a × b")
    expected = rows.groupby(["a", "b", "c", "label"]).size()
    assert [x["count"] for x in found["groups"] if x["attribute"] == "a × b × c"] == list(expected)
    assert "needs two" in run(tmp_path, capsys, rows.to_csv(), "--cross", "--group=a", status=2)


def test_numbers_are_cut_at_their_quartiles_but_a_confidence_is_no_attribute(tmp_path, capsys):
    number = np.arange(400)
    rows = pd.DataFrame(
        {"label": number % 2, "prediction": number % 3 % 2, "confidence": number / 400}
    )
    rows["spend"] = np.where(number < 200, 0, number / 2)
    rows.loc[399, "spend"] = np.nan
    found = run(tmp_path, capsys, rows.to_csv(index=False, sep=";", decimal=","), "--json")
    values = list(dict.fromkeys(group["value"] for group in found["groups"]))
    assert values == ["0", "100 to 149", "149.5 to 199", "(empty)"]


@pytest.mark.parametrize(
    "written",
    [
        "{:,}".format,
        "{:,.2f}".format,
        "{:.2f}".format,
        lambda n: f"{n:,}".replace(",", "."),
        lambda n: f"{n:,.2f}".translate(str.maketrans(",.", ".,")),
        lambda n: f"{n / 1000:.3f}",
    ],
)
def test_amounts_get_the_same_bands_however_they_are_written(tmp_path, capsys, written):
    amounts = 110 + 37 * np.arange(80)
    rows = pd.DataFrame({"label": 1, "prediction": (amounts > amounts[19]) * 1})
    rows["income"] = list(map(written, amounts))
    rows.loc[80], rows.loc[81] = [1, 1, "NA"], [1, 0, "unknown"]
    found = run(tmp_path, capsys, rows.to_csv(index=False), "--json")
    counts = [(x["count"], x["correct"]) for x in found["groups"] if x["label"] == "1"]
    assert counts == [(20, 0), (20, 20), (20, 20), (20, 20), (1, 0), (1, 1)]
