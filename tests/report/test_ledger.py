"""The ledger on generated results, whose effects are known."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import settings

from genvsdisc.papers.membership.claims import ATTACK_RESULTS
from genvsdisc.papers.registry import ARTEFACTS, PAPERS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.report.comparison import beside, published
from genvsdisc.report.evidence import prepared
from genvsdisc.report.ledger import COLUMNS, interval, judge, ledger
from genvsdisc.report.plan import report_node
from genvsdisc.report.specs import Standing
from genvsdisc.store.keys import walk

BY_TEXT = {claim.text: claim for paper in PAPERS.values() for claim in paper.claims}
HEADLINE = BY_TEXT["AR leaks more than DISC"]
SIZES = ("small", "large")


def attacks(effect, seed=0, **changes):
    """Data sets and seeds differ by far more than the effect, so only pairing can find it."""
    rng, rows = np.random.default_rng(seed), []
    for dataset, replicate in itertools.product("abcde", range(5)):
        level = rng.uniform(0.5, 0.9)
        for paradigm, size, temperature in itertools.product(("ar", "disc"), SIZES, (None, 10)):
            shift = effect * (paradigm == "ar") * (size == "large") * 2
            auroc = level + shift + effect * 4 * bool(temperature) + rng.normal(0, 0.005)
            names = {"dataset": dataset, "seed": replicate, "paradigm": paradigm, "size": size}
            rows.append(names | {"temperature": temperature, "auroc": auroc, "f1": auroc - 0.2})
    frame = pd.DataFrame(rows).assign(attack="gbm_logits", n_train="full", n_nonmembers=10**5)
    frame = frame.assign(auroc_low=frame["auroc"] - 0.01, auroc_high=frame["auroc"] + 0.01)
    controls = {"shuffled_auroc": 0.5, "shuffled_low": 0.45, "shuffled_high": 0.55}
    frame = frame.assign(**controls, blind_auroc=0.5, collapsed=False, beats_majority=True)
    frame = frame.assign(**changes)
    return prepared(ATTACK_RESULTS, frame, SIZES)


@pytest.mark.parametrize(
    ("effect", "own", "stand_in"),
    [
        (0.03, "reproduced", "consistent"),
        (-0.03, "contradicted", "inconsistent"),
        (0, "inconclusive", "inconclusive"),
    ],
)
def test_a_known_effect_its_opposite_and_none(effect, own, stand_in):
    for text, size in (("AR leaks more than DISC", 1), ("AR leaks more as it grows", 2)):
        found = judge(BY_TEXT[text], attacks(effect), as_published=True)
        assert (found["verdict"], found["replicates"]) == (own, 25)
        assert found["ci_low"] < size * effect < found["ci_high"]
        assert judge(BY_TEXT[text], attacks(effect), as_published=False)["verdict"] == stand_in


@pytest.mark.parametrize(
    ("effect", "verdict"), [(0, "reproduced"), (0.03, "contradicted"), (0.0125, "inconclusive")]
)
def test_a_claim_that_nothing_changes(effect, verdict):
    claim = BY_TEXT["Temperature leaves the attack on logits as it is"]
    assert judge(claim, attacks(effect), as_published=True)["verdict"] == verdict


@pytest.mark.parametrize("slope", [0.5, -0.5])
def test_a_difference_of_differences(slope):
    rows = pd.DataFrame(
        itertools.product(("ar", "disc"), (0.5, 0.7, 0.9), range(3)),
        columns=["paradigm", "correlation", "seed"],
    ).assign(dataset="a", size="large", n_train=9, collapsed=False, beats_majority=True)
    gap = (rows["paradigm"] == "disc") * (0.1 + slope * (rows["correlation"] - 0.5))
    rows["worst_group_accuracy"] = 1 - rows["correlation"] + gap
    found = judge(BY_TEXT["That gap widens with the correlation"], rows, as_published=False)
    assert found["effect"] == pytest.approx(0.4 * slope)
    assert found["verdict"] == ("consistent" if slope > 0 else "inconsistent")
    weak = rows.assign(beats_majority=rows["paradigm"] == "disc")
    found = judge(BY_TEXT["That gap widens with the correlation"], weak, as_published=False)
    assert found["verdict"] == "inconclusive"


def test_failed_controls_and_collapsed_models_support_nothing():
    def verdict(claim=HEADLINE, **changes):
        found = judge(claim, attacks(-0.03, **changes), as_published=True)
        return found["verdict"], found["replicates"]

    assert verdict(shuffled_auroc=0.6) == ("inconclusive", 25)
    assert verdict(blind_auroc=0.76) == ("inconclusive", 0)
    assert verdict(blind_auroc=lambda f: 0.5 + 0.3 * (f["dataset"] == "a")) == ("inconsistent", 20)
    utility = BY_TEXT["DISC classifies better than AR"]
    assert verdict(utility) == ("reproduced", 25)
    assert verdict(utility, collapsed=lambda f: f["paradigm"] == "ar") == ("inconclusive", 0)
    assert verdict(collapsed=True) == ("contradicted", 25)  # it may still leak


@pytest.mark.parametrize(("count", "seeds"), [(1, 2), (1, 3), (5, 5)])
def test_intervals_cover_the_truth_with_few_replicates_too(count, seeds):
    rng, covered = np.random.default_rng(0), 0
    datasets = np.repeat(np.arange(count), seeds)
    for _ in range(150):
        shifts = rng.normal(0, 0.05, count) * (count > 1)
        effects = shifts[datasets] + rng.normal(0, 0.02, len(datasets))
        low, high = interval(pd.DataFrame({"dataset": datasets, "effect": effects, "error": 0.0}))
        covered += low <= 0 <= high
    assert 135 <= covered < 150


def test_part_of_the_papers_run_reproduces_nothing_and_the_rest_is_not_run():
    def verdicts(**standing):
        lines = ledger({"attacks": attacks(0.03)}, {"attacks": Standing(**standing)}, "paper")
        assert list(lines.columns[:8]) == COLUMNS
        assert lines["verdict"].iloc[-1] == lines["verdict"].iloc[1] == "not run"
        return lines["verdict"][0], lines["scale"][0]

    assert verdicts(whole=True, as_published=True) == ("reproduced", "paper")
    assert verdicts(whole=False, as_published=True) == ("consistent", "paper (in part)")
    assert verdicts(whole=True, as_published=False)[0] == "consistent"


def test_only_the_papers_own_settings_stand_as_published(tmp_path):
    def standings(**overrides):
        graph = Graph(settings(results=tmp_path, **overrides))
        planned = {node.key for node in walk([ARTEFACTS["figures/fig30"].node(graph)])}
        spec = report_node(graph, planned, draw_more=False).spec
        return {kind for kind, own in spec.standings.items() if own.as_published}, spec.options

    assert {"attacks", "lda", "civil"} <= (kinds := standings(scale="paper")[0])
    assert "styled" not in kinds
    assert standings(scale="quick", seeds="1", training={"ar": {"dropout": 0.5}}) == (
        set(),
        "scale=quick seeds=1 training='{ar: {dropout: 0.5}}' "
        "shortcut='{training: {ar: {dropout: 0.5}}}'",
    )


def test_published_values_stand_beside_ours_and_never_in_their_place():
    assert set(published()["artefact"]) <= set(ARTEFACTS)
    assert not published().duplicated(["artefact", "row", "column"]).any()
    ours = pd.DataFrame({"paradigm": "ar", "n_train": 4096, "size": "medium", "auroc": [0.7, 0.8]})
    row = beside("tables/table10", ours)["AR, 4096"]
    assert (row["6L (30M)"], row["1L (3.3M)"]) == (("0.75", "0.985"), ("–", "0.596"))


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    frame = pd.DataFrame({"label": ["=1+1", "@a", "-1", "ok"], "x": [-1.5, 0, 1, 2]})
    write_csv(frame, tmp_path / "a.csv")
    found = pd.read_csv(tmp_path / "a.csv")
    assert (list(found["label"]), found["x"][0]) == (["'=1+1", "'@a", "-1", "ok"], -1.5)


def test_an_artefact_that_the_scale_lacks_comes_with_its_remedy(tmp_path):
    spec = report_node(Graph(settings(results=tmp_path, scale="quick")), (), draw_more=True).spec
    assert list(spec.obstacles) == ["tables/table21"]
    assert "scale=paper" in spec.obstacles["tables/table21"]
