import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import build, cell, settings
from scipy.special import softmax
from scipy.stats import norm

from genvsdisc.attacks import calibrated
from genvsdisc.attacks.assess import PAPER_SETTINGS, attack_scores
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import in_suite
from genvsdisc.attacks.stages import run_attack
from genvsdisc.data.roles import member_ids, reference_ids
from genvsdisc.errors import UserError
from genvsdisc.metrics import roc
from genvsdisc.papers.beyond.exposure import at_equal_accuracy
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.results import AttackSpec


def test_offline_lira_is_one_sided():
    references = np.tile(norm.ppf(np.linspace(0, 1, 1002)[1:-1])[:, None], 2)
    references /= references.std(0, ddof=1)
    found = calibrated.lira_offline_one_sided(np.array([3, -3]), references, references > 9)
    assert norm.cdf(found) == pytest.approx([0.99865, 0.00135], abs=1e-6)


def test_rmia_counts_the_population_rows_that_are_outdone():
    population = np.log([0.5, 1, 3, 4])
    assert calibrated.rmia(np.log([2]), population) == [2]
    assert calibrated.rmia(np.log([3]), population) == [3]  # a tie counts


def test_rmia_still_orders_rows_that_outdo_no_population_row():
    scores = calibrated.rmia(np.log([0.1, 0.3, 0.2, 0.2]), np.log([1, 2]))
    assert 0 <= scores[0] < scores[2] == scores[3] < scores[1] < 1


def test_both_match_the_likelihood_ratio_test_on_a_gaussian_mean():
    """The model is the mean of n - 1 fresh N(0, I) rows and, if it is IN, the row x. Then
    T = <x, mean> is normal with variance |x|^2 / n, and mean |x|^2 / n or 0."""
    rng, (d, n, rows, models) = np.random.default_rng(0), (64, 16, 600, 256)
    x = rng.standard_normal((rows, d))
    x *= np.sqrt(d) / np.linalg.norm(x, axis=1, keepdims=True)
    inside = (np.arange(1 + models)[:, None] + np.arange(rows)) % 2 == 0
    means = rng.standard_normal((1 + models, 1, d)) / np.sqrt(n) + inside[..., None] * x / n
    means[0] = rng.standard_normal((rows, d)) / np.sqrt(n) + inside[0, :, None] * x / n
    t = (means * x).sum(2)
    exact = t[0] - d / n / 2
    found = calibrated.lira_online(t[0], t[1:], inside[1:])
    assert np.corrcoef(found, exact)[0, 1] > 0.99
    assert np.polyfit(exact, found, 1)[0] == pytest.approx(1, abs=0.1)
    best = norm.cdf(np.sqrt(d / n / 2))
    ratios = calibrated.log_ratio(t[0], t[1:])
    for scores in (found, calibrated.rmia(ratios, ratios[~inside[0]])):
        assert roc.auroc(scores, inside[0]) == pytest.approx(best, abs=0.03)


def models(count, leak, rows=2000):
    """Rows differ in difficulty by far more than training changes them."""
    rng = np.random.default_rng(0)
    difficulty, halves = rng.normal(0, 3, (2 * rows, 2)), rng.random((count, rows)) < 0.5
    insides = [halves[index // 2] ^ bool(index % 2) for index in range(1, count + 2)]

    def scored(inside, gain):
        logits = difficulty + rng.normal(0, 0.3, difficulty.shape)
        logits[:rows, 0] += gain * inside
        zeros, member = np.zeros(2 * rows, int), np.append(inside, np.zeros(rows, bool))
        both = Outputs(member, zeros, logits, zeros, zeros + 1)
        population = View(both.take(rows + np.arange(rows)), PAPER_SETTINGS)
        return View(both.take(np.arange(rows)), PAPER_SETTINGS, population)

    return scored(insides[0], leak), [scored(inside, 1) for inside in insides[1:]]


@pytest.mark.parametrize("leak", [0, 1])
def test_they_find_a_leak_and_stay_at_chance_on_a_model_that_never_saw_the_rows(leak):
    target, references = models(8, leak)
    scores = attack_scores(replace(target, references=references), in_suite("calibrated"))
    aurocs = [roc.auroc(values, target.outputs.member) for values in scores.values()]
    assert len(aurocs) == 10
    if leak:
        assert min(aurocs) > 0.75
    else:
        assert aurocs == pytest.approx([0.5] * 10, abs=0.04)
    assert roc.auroc(target.outputs.logits[:, 0], target.outputs.member) < 0.65


def test_standardised_lira_does_not_depend_on_how_confident_each_model_is():
    target, references = models(8, 1)
    scaled = [
        View(replace(view.outputs, logits=view.outputs.logits * (1 + index)), PAPER_SETTINGS)
        for index, view in enumerate(references)
    ]
    alike, unlike = (replace(target, references=views) for views in (references, scaled))
    attack = calibrated.lira_standardised_conditional
    np.testing.assert_allclose(attack(unlike), attack(alike), atol=1e-6)
    assert roc.auroc(calibrated.lira_offline_conditional(unlike), target.outputs.member) < 0.6


def test_missing_reference_models_are_a_refusal(tmp_path):
    chosen = settings(results=tmp_path)
    node = Graph(chosen).attack(cell())
    upstream = {role: build(parent, chosen) for role, parent in node.upstream.items()}
    upstream |= dict.fromkeys(("reference0", "reference1"), upstream["logits"])
    spec = AttackSpec(settings=chosen.attack, suite="calibrated", references=8)
    with pytest.raises(UserError, match="8 reference models were asked for, and 2 are present"):
        run_attack(spec, Task(upstream, tmp_path, tmp_path, chosen.execution))


@pytest.mark.parametrize("n_train", [10, 60])
def test_every_audited_row_is_in_half_of_the_reference_models(n_train):
    roles = np.repeat(["train", "nonmember", "population", "validation"], [100, 30, 9, 9])
    members = member_ids(roles, n_train, 3)
    chosen = [reference_ids(roles, members, 3, index) for index in range(6)]
    assert {len(set(ids)) for ids in chosen} == {n_train}
    counts = np.bincount(np.concatenate(chosen), minlength=len(roles))
    audited = min(n_train, 30)
    assert (counts[members] == 3).sum() == (counts[roles == "nonmember"] == 3).sum() == audited
    assert set(counts) <= {0, 3, 6}
    assert not counts[130:].any()


def test_channels_against_their_definitions():
    rng = np.random.default_rng(0)
    logits, label, count = rng.normal(-9, 1, (20, 3)), np.arange(20) % 3, np.arange(20) + 1
    summed = PAPER_SETTINGS.model_copy(update={"likelihood": "sum"})
    view = View(Outputs(label > 0, label, logits, label, count), summed)
    scores = attack_scores(view, in_suite("channels"))
    p, true = softmax(logits, 1), np.eye(3, dtype=bool)[label]
    entropy = -np.where(true, (1 - p) * np.log(p), p * np.log(1 - p)).sum(1)
    np.testing.assert_allclose(np.exp(-scores["modified_entropy"]), entropy)
    np.testing.assert_allclose(scores["joint_sum"] - scores["marginal_sum"], np.log(p[true]))
    np.testing.assert_allclose(scores["joint"], logits[true] / count)


def test_a_snapshot_is_the_model_that_stops_at_its_epoch(tmp_path):
    chosen = settings(results=tmp_path, training={"all": {"decay": "none"}})
    graph = Graph(chosen)
    along = cell(fixed_epochs=3, snapshots=(1, 3), epoch=1)
    found, expected = (
        json.loads((build(graph.attack(c), chosen) / "attacks.json").read_text())["scorings"]["ar"]
        for c in (along, cell(fixed_epochs=1))
    )
    assert found["utility"] == pytest.approx(expected["utility"])
    assert found["attacks"]["log_loss"]["auroc"] == expected["attacks"]["log_loss"]["auroc"]


def test_leakage_at_equal_accuracy_is_interpolated():
    runs = pd.DataFrame(
        {
            "paradigm": ["ar"] * 2 + ["disc"] * 2 + ["mlm"] * 2,
            "epoch": [1, 2] * 3,
            "accuracy": [0.5, 0.6, 0.5, 0.9, 0.7, 0.8],
            "auroc": [0.5, 0.9, 0.5, 0.7, 0.6, 0.6],
        }
    ).assign(dataset="a", size="large", n_train="9", seed=0, beats_majority=True)
    stuck = runs[:2].assign(paradigm="diff", accuracy=0.5, beats_majority=False)
    runs = pd.concat([runs, stuck])
    np.testing.assert_allclose(at_equal_accuracy(runs)["auroc"], [0.9, 0.55, np.nan, np.nan])
