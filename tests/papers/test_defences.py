import numpy as np
import pandas as pd
import pytest
from helpers import settings
from scipy import stats

from genvsdisc.errors import Unavailable
from genvsdisc.metrics.intervals import Estimate
from genvsdisc.papers.beyond.defences import group_prompt, privacy, question, strongest
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.plotting.table import Bold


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


def test_the_rare_rows_have_their_strongest_attack_on_logits_and_on_probabilities():
    rare = {"joint": 0.6, "strongest": 0.9, "strongest_probabilities": 0.7}
    same = {"dataset": "a", "paradigm": "ar", "size": "s", "n_train": "8", "seed": 0}
    results = pd.DataFrame(rare.items(), columns=["attack", "auroc_rare"])
    results = results.assign(**same, learned=True, chosen="joint")
    (model,) = strongest.by_model(strongest.attack_rows(results)).itertuples()
    assert (model.auroc_rare, model.auroc_rare_probabilities) == (0.9, 0.7)


def test_group_prompt_is_paired_by_seed_with_each_remedy_and_the_nearest_is_marked():
    worst = {
        ("ar", "group_prompt"): [0.6, 0.7, 0.8],
        ("ar", "default"): [0.6, 0.7, 0.8],
        ("ar", "balanced"): [0.1, 0.3, 0.2],
        ("disc", "balanced"): [0.7, 0.8, 0.7],
    }
    rows = [(*key, seed, x) for key, own in worst.items() for seed, x in enumerate(own)]
    models = pd.DataFrame(rows, columns=["paradigm", "recipe", "seed", "worst_group_accuracy"])
    far, near = group_prompt.rows_of(models.assign(dataset="a", learned=True))
    assert [isinstance(row[0], Bold) for row in (far, near)] == [False, True]
    test = stats.ttest_rel(worst["ar", "group_prompt"], worst["ar", "balanced"])
    assert far[:2] == [
        "AR, balanced",
        "+0.500 ({:+.3f} to {:+.3f})".format(*test.confidence_interval()),
    ]


def test_group_prompt_alone_is_refused_before_any_training():
    with pytest.raises(Unavailable, match="another remedy"):
        ARTEFACTS["tables/beyond/group_prompt"].node(Graph(settings(recipe="default,group_prompt")))


@pytest.mark.parametrize("share", [0, 0.2])
def test_a_table_says_when_group_labels_were_made_wrong(share):
    wrong = {"training": {"all": {"wrong_groups": share}}}
    graph = Graph(settings(shortcut=wrong, recipe="default,weighted"))
    ARTEFACTS["tables/beyond/debiasing"].node(graph)
    texts = [x.text for x in graph.departures["tables/beyond/debiasing"] if "wrong" in x.text]
    assert texts == ["20% of the group labels are made wrong for weighted."] * bool(share)
