"""The ledger on generated results, whose effects are known."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import settings

from genvsdisc.papers.membership.claims import ATTACK_RESULTS, PROGRESS
from genvsdisc.papers.registry import ARTEFACTS, PAPERS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.report.comparison import beside, published
from genvsdisc.report.evidence import prepared
from genvsdisc.report.ledger import as_table, ledger, worded
from genvsdisc.report.plan import report_node
from genvsdisc.report.sensitivity import sensitivity
from genvsdisc.report.verdicts import judge
from genvsdisc.store.keys import walk
from genvsdisc.store.specs.results import Departure

BY_TEXT = {claim.text: claim for paper in PAPERS.values() for claim in paper.claims}
HEADLINE = BY_TEXT["AR leaks more than DISC"]
SIZES = {"small": 1, "large": 12}  # and their layers


def attacks(effect, seed=0, **changes):
    """Data sets and seeds differ by far more than the effect, so only pairing can find it."""
    rng, rows = np.random.default_rng(seed), []
    for dataset, replicate in itertools.product("abcde", range(5)):
        level = rng.uniform(0.5, 0.8)
        for paradigm, size, temperature in itertools.product(("ar", "disc"), SIZES, (None, 10)):
            shift = effect * (paradigm == "ar") * (size == "large")
            auroc = level + shift + effect * 4 * bool(temperature) + rng.normal(0, 0.005)
            names = {"dataset": dataset, "seed": replicate, "paradigm": paradigm, "size": size}
            rows.append(names | {"temperature": temperature, "auroc": auroc, "f1": auroc - 0.2})
    frame = pd.DataFrame(rows).assign(attack="gbm_logits", n_train="full")
    frame = frame.assign(learned=True, undertrained=False)
    frame = frame.assign(n_nonmembers=1000, rows_attacked=2000, blind_auroc=0.5)
    frame = frame.assign(shuffled_auroc=0.5, shuffled_low=0.45, shuffled_high=0.55)
    frame = frame.assign(auroc_majority=0.5, auroc_minority=0.5, **{"tpr_at_0.1": 0.1})
    return prepared(ATTACK_RESULTS, frame.assign(**changes), SIZES)


@pytest.mark.parametrize(
    ("effect", "own", "stand_in"),
    [
        (0.03, "reproduced", "consistent"),
        (-0.03, "contradicted", "inconsistent"),
        (0, "inconclusive", "inconclusive"),
    ],
)
def test_a_known_effect_its_opposite_and_none(effect, own, stand_in):
    for text in ("AR leaks more than DISC", "AR leaks more as it grows"):
        found = judge(BY_TEXT[text], attacks(effect), as_published=True)
        assert (found.verdict, found.replicates) == (own, 25)
        assert found.interval[0] < effect < found.interval[1]
        assert judge(BY_TEXT[text], attacks(effect), as_published=False).verdict == stand_in


@pytest.mark.parametrize(
    ("effect", "verdict"), [(0, "reproduced"), (0.03, "contradicted"), (0.0125, "inconclusive")]
)
def test_a_claim_that_nothing_changes(effect, verdict):
    claim = BY_TEXT["Temperature leaves the attack on logits as it is"]
    assert judge(claim, attacks(effect), as_published=True).verdict == verdict


@pytest.mark.parametrize(("effect", "verdict"), [(0.02, "consistent"), (0.1, "inconsistent")])
def test_a_claim_that_something_is_no_worse(effect, verdict):
    rows = attacks(effect, paradigm=lambda f: f["paradigm"].replace("disc", "par"))
    claim = BY_TEXT["P-AR classifies no worse than AR"]
    assert judge(claim, rows, as_published=True).verdict == verdict


def test_what_two_models_share_by_their_rows_cancels():
    shared = 0.03 * np.resize([1, -1], 32)

    def verdict(sign):
        rows = attacks(0.03)
        deviations = [shared if name == "ar" else sign * shared for name in rows["paradigm"]]
        return judge(HEADLINE, rows.assign(auroc_deviations=deviations), as_published=False).verdict

    assert (verdict(1), verdict(-1)) == ("consistent", "inconclusive")


def styled(slope, level=1):
    rows = pd.DataFrame(
        itertools.product(("ar", "disc"), (0.5, 0.7, 0.9), range(3)),
        columns=["paradigm", "correlation", "seed"],
    ).assign(dataset="a", size="large", n_train=9, learned=True)
    gap = (rows["paradigm"] == "disc") * (0.25 + slope * (rows["correlation"] - 0.5))
    return rows.assign(worst_group_accuracy=level * (1.05 - rows["correlation"] + gap))


@pytest.mark.parametrize("slope", [0.5, -0.5])
def test_a_difference_of_differences(slope):
    claim, rows = BY_TEXT["That gap widens with the correlation"], styled(slope)
    found = judge(claim, rows, as_published=False)
    assert found.effect == pytest.approx(0.4 * slope)
    assert found.verdict == ("consistent" if slope > 0 else "inconsistent")
    weak = rows.assign(learned=rows["paradigm"] == "disc")
    assert judge(claim, weak, as_published=False).verdict == "inconclusive"


def test_each_correlation_is_judged_with_all_of_its_seeds_even_at_the_floor():
    claim = BY_TEXT["Under a style shortcut, AR's worst group is worse than DISC's"]
    found = judge(claim, styled(0, level=0.2), as_published=False)
    assert (found.effect, found.replicates) == (pytest.approx(0.05), 3)
    assert "70/30, consistent at +0.050; 90/10, consistent at +0.050" in found.remarks[0]


def test_leaving_seeds_out_for_their_results_cannot_make_a_verdict():
    claim = BY_TEXT["Under a style shortcut, AR's worst group is worse than DISC's"]
    found = judge(claim, styled(0).assign(learned=lambda f: f["seed"] == 0), as_published=False)
    assert (found.verdict, found.interval, found.replicates) == ("inconclusive", None, 1)


def test_numbers_of_rows_that_disagree_are_not_pooled():
    rows = pd.concat([attacks(-0.03, n_train="256"), attacks(0.1, n_train="4096")])
    judged = ledger({"attacks": rows}, {})
    lines = as_table(judged, {}, "paper").query("claim == @HEADLINE.text").set_index("n_train")
    expected = {"": "inconclusive", "256": "contradicted", "4096": "reproduced"}
    assert lines["verdict"].to_dict() == expected
    assert judged[HEADLINE].effect is None


def test_attacks_with_opposite_effects_are_not_averaged():
    claim = BY_TEXT["At 10% false positives, AR's probabilities expose more members too"]

    def verdict(effect):
        rows = pd.concat([attacks(0.1, attack="log_loss"), attacks(effect, attack="entropy")])
        return judge(claim, rows.assign(**{"tpr_at_0.1": rows["auroc"]}), as_published=True).verdict

    assert (verdict(0.01), verdict(-0.01)) == ("reproduced", "inconclusive")
    effects = itertools.product(("256", "full"), {"log_loss": 0.1, "entropy": -0.01}.items())
    rows = pd.concat(attacks(size, attack=name, n_train=n) for n, (name, size) in effects)
    found = judge(claim, rows.assign(**{"tpr_at_0.1": rows["auroc"]}), as_published=True)
    assert {own.verdict for own in found.by_rows.values()} == {"inconclusive"}


def test_undertrained_models_decide_nothing():
    def few_rows(seeds):
        weak = {"undertrained": lambda f: (f["paradigm"] == "ar") & (f["seed"] < seeds)}
        return attacks(-0.1, n_train="256", learned=False, **weak)

    alone = judge(HEADLINE, few_rows(3), as_published=True)
    assert (alone.verdict, alone.effect) == ("inconclusive", None)
    assert alone.remarks == ["No evidence from AR: 15 of its 25 models are undertrained."]
    both = judge(HEADLINE, pd.concat([few_rows(3), attacks(0.03)]), as_published=True)
    assert (both.verdict, both.effect) == ("consistent", pytest.approx(0.03, abs=0.005))
    assert judge(HEADLINE, few_rows(2), as_published=True).verdict == "contradicted"


def test_a_claim_is_about_the_size_that_the_paper_ties_it_to():
    one_layer = BY_TEXT["With one layer, AR leaks no more than DISC"]
    rows = attacks(0.1)
    assert judge(one_layer, rows, as_published=True).verdict == "reproduced"
    shallow = rows[rows["size"] == "large"].assign(layers=1)
    assert judge(one_layer, shallow, as_published=False).verdict == "inconsistent"
    (remark,) = judge(HEADLINE, shallow, as_published=False).remarks
    assert remark == "The paper's models have 12 layers, and these at most 1."


def test_a_study_stands_in_unless_the_papers_own_models_have_been_run():
    claim, departs = BY_TEXT["AR leaks more as it grows"], [Departure(kind="scale", text="")]
    tables = {"attacks": attacks(0.03), PROGRESS.name: attacks(-0.03)}
    assert ledger(tables, {})[claim].verdict == "reproduced"
    assert ledger(tables, {"attacks": departs})[claim].verdict == "inconsistent"
    local_files = [Departure(kind="data", text="")]
    assert ledger(tables, {"attacks": local_files})[claim].verdict == "consistent"


def test_failed_controls_support_nothing_and_models_that_did_not_learn_are_named():
    def verdict(claim=HEADLINE, **changes):
        found = judge(claim, attacks(-0.03, **changes), as_published=True)
        return found.verdict, found.replicates

    assert verdict(shuffled_auroc=0.58) == ("inconclusive", 25)
    assert verdict(blind_auroc=0.76) == ("inconclusive", 0)
    assert verdict(blind_auroc=lambda f: 0.5 + 0.3 * (f["dataset"] == "a")) == ("inconsistent", 20)
    weak = attacks(-0.03, learned=lambda f: f["paradigm"] != "ar")
    fitted = "Of 25 AR models, 25 fit their members but not other rows."
    for text in ("AR leaks more than DISC", "DISC classifies better than AR"):
        found = judge(BY_TEXT[text], weak, as_published=True)
        assert (found.replicates, found.remarks) == (25, [fitted])


@pytest.mark.slow
def test_a_departure_forbids_reproduced_for_the_claims_that_it_touches():
    def line(*departures):
        found = {"attacks": departures}
        lines = as_table(ledger({"attacks": attacks(0.03)}, found), found, "paper")
        assert lines["verdict"].iloc[-1] == lines["verdict"].iloc[1] == "not run"
        return tuple(lines.loc[0, ["verdict", "scale", "survives_holm"]])

    assert line() == line(Departure(kind="budget", text="", paradigms=("diff",)))
    assert line() == ("reproduced", "paper", True)
    for paradigms in ((), ("ar",)):
        found = line(Departure(kind="budget", text="", paradigms=paradigms))
        assert found == ("consistent", "paper (subset or stand-in)", True)


def test_a_narrow_verdict_does_not_survive_holm():
    rows = attacks(0)
    spread = rows["dataset"].map(dict(zip("abcde", (0.01, 0.02, 0.04, 0.06, 0.07), strict=True)))
    rows["auroc"] = 0.6 + (rows["paradigm"] == "ar") * spread
    found = ledger({"attacks": rows}, {})[HEADLINE]
    assert (found.verdict, found.survives_holm) == ("reproduced", False)


def under_choices(rows, **changed):
    tables = {f"attacks/{name.replace('_', ' ')}": table for name, table in changed.items()}
    affected = {name: tuple(table["paradigm"].unique()) for name, table in tables.items()}
    affected["attacks/equal exposure"] = ("ar", "disc")
    tables["attacks"] = rows
    return sensitivity(ledger(tables, {}), tables, affected)[HEADLINE]


def test_each_choice_is_judged_on_its_own_results():
    rows = attacks(0.03)
    ar, disc = (rows[rows["paradigm"] == name] for name in ("ar", "disc"))
    stronger = rows.assign(attack="strongest", auroc=rows["auroc"] - 0.01)
    stronger.loc[disc.index, "auroc"] += 0.11
    found = under_choices(
        rows,
        strongest_attack=stronger,
        summed_likelihoods=ar[ar["seed"] < 2].assign(auroc=lambda f: f["auroc"] + 0.1),
        last_epoch=disc,
    )
    usual = judge(HEADLINE, rows, as_published=False).effect
    assert {name: own.verdict for name, own in found.items()} == {
        "strongest attack": "inconsistent",
        "summed likelihoods": "consistent",
        "equal exposure": "not run",
        "late patience": "not applicable",
        "last epoch": "not applicable",  # other models, with the same scores
        "only models that learned": "not applicable",
    }
    assert found["strongest attack"].effect == pytest.approx(usual - 0.11)
    assert "Run on 10 of 25 pairs" in found["summed likelihoods"].remarks[0]


def test_a_gap_that_rests_on_models_that_did_not_learn_is_found_out():
    rows = attacks(0.03, learned=lambda f: (f["paradigm"] == "disc") | (f["size"] == "small"))
    assert under_choices(rows)["only models that learned"].verdict == "inconclusive"


@pytest.mark.slow
def test_the_report_knows_what_is_missing_and_the_options_that_made_it(tmp_path):
    def spec(**overrides):
        graph = Graph(settings(results=tmp_path, **overrides))
        planned = {node.key for node in walk([ARTEFACTS["tables/lemmas"].node(graph)])}
        planned |= {node.key for node in walk([ARTEFACTS["figures/fig1"].node(graph)])}
        return report_node(graph, planned, draw_more=False).spec

    departures = spec(scale="paper").departures
    assert departures["lemmas"] == ()
    assert [departure.kind for departure in departures["lda"]] == ["subset"]
    assert spec(scale="quick", seeds="1", training={"ar": {"dropout": 0.5}}).options == (
        "scale=quick seeds=1 training='{ar: {dropout: 0.5}}' "
        "shortcut='{training: {ar: {dropout: 0.5}}}'"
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


def test_an_artefact_that_cannot_be_built_comes_with_its_remedy(tmp_path):
    chosen = settings(results=tmp_path, scale="quick", paradigms="disc")
    spec = report_node(Graph(chosen), (), draw_more=True).spec
    assert "paradigms=ar" in spec.obstacles["tables/table3"]


def test_few_rows_are_few_and_not_merely_the_fewest():
    claim = BY_TEXT["On few rows, AR classifies better than DISC"]
    verdicts = [
        judge(claim, attacks(0.03, n_train=n), as_published=False).verdict for n in ("256", "512")
    ]
    assert verdicts == ["consistent", "not run"]


def test_a_claim_that_is_judged_on_other_data_names_them():
    claim = BY_TEXT["On CivilComments, AR's worst group is worse than DISC's"]
    graph = Graph(settings(datasets="hatexplain"))
    ARTEFACTS["tables/shortcut/identities"].node(graph)
    departures = {"identities": graph.departures["tables/shortcut/identities"]}
    rows = pd.DataFrame({"paradigm": ["disc", "ar"] * 3, "seed": [0, 0, 1, 1, 2, 2]})
    rows = rows.assign(worst_group_accuracy=[0.5, 0.2, 0.6, 0.31, 0.4, 0.11], learned=True)
    rows = rows.assign(dataset="hatexplain", size="large", n_train="1024", groups="identities")
    evidence = {"identities": prepared(claim.stand_in.evidence, rows, SIZES)}
    judged = ledger(evidence, departures)
    assert worded(claim, judged[claim]) == f"{claim.text} (judged on HateXplain)"
    table = as_table(judged, departures, "quick").set_index("claim")
    assert table.loc[claim.text, "verdict"] == "consistent"
    assert "HateXplain stands in for CivilComments." in table.loc[claim.text, "remark"]
