import numpy as np
import pandas as pd
import pytest

from genvsdisc.metrics.intervals import Estimate
from genvsdisc.papers.beyond.defences import privacy, question, strongest


def change(effect, error=0.002):
    return Estimate(effect, units=5, spread_error=error, row_error=0, least_margin=0)


def test_each_measure_of_a_model_comes_from_its_own_strongest_attack_on_the_fullest_scoring():
    columns = ["paradigm", "attack", "chosen", "auroc", strongest.TPR]
    rows = [
        ("par", "strongest", "log_loss", 0.6, 0.4),
        ("par_kpass", "joint", np.nan, 0.9, 0.4),
        ("par_kpass", "strongest", "marginal", 0.8, 0.1),
        ("par_kpass", "strongest_tpr", "joint", 0.7, 0.3),
    ]
    same = {"dataset": "a", "size": "s", "n_train": "8", "recipe": "r", "seed": 0, "learned": True}
    results = pd.DataFrame(rows, columns=columns).assign(**same)
    (model,) = strongest.by_model(strongest.attack_rows(results))[columns].to_numpy().tolist()
    assert model == ["par", "marginal", "marginal", 0.8, 0.3]


@pytest.mark.parametrize(
    ("accuracy", "auroc", "expected"),
    [
        (change(-0.01), change(0.02), "yes"),
        (change(0.1), change(-0.2), "yes"),
        (change(0.0, 0.01), change(0.0), "inconclusive"),
        (change(0.0), change(0.03), "inconclusive"),
        (change(-0.027), change(0.0), "inconclusive"),  # a no at 5%, but not at 5% ÷ 4
        (change(-0.04), change(-0.2), "no"),
        (change(0.1), change(0.05), "no"),
    ],
)
def test_the_open_question_is_answered_only_where_the_intervals_allow(accuracy, auroc, expected):
    assert question.verdict(accuracy, auroc, settings=2) == expected
    assert question.verdict(accuracy, auroc, settings=2, learned=False) != "yes"


def test_a_defence_beats_early_stopping_only_if_it_keeps_the_accuracy():
    assert privacy.verdict(change(-0.01), change(-0.1)) == "beats it"
    assert privacy.verdict(change(-0.1), change(-0.1)) == "a trade"
    assert privacy.verdict(change(0, 0.05), change(-0.1)) == "leaks less"
    assert privacy.verdict(change(0), change(0)) == "unclear"


@pytest.mark.parametrize(
    ("accuracy", "learned", "useless"),
    [(0.7, [True] * 3, False), (0.4, [True] * 3, True), (0.7, [True, False, False], True)],
)
def test_a_defence_gets_no_credit_for_models_that_are_of_no_use(accuracy, learned, useless):
    models = pd.DataFrame({"accuracy": accuracy, "learned": learned, "majority_accuracy": 0.5})
    assert privacy.is_useless(models) == useless
