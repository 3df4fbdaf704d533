import pytest
from helpers import settings

from genvsdisc.papers.registry import ARTEFACTS, GROUPS, PAPERS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.report.ledger import departures_of

BY_TEXT = {claim.text: claim for paper in PAPERS.values() for claim in paper.claims}


def departures(name="figures/fig2", **overrides):
    graph = Graph(settings(**{"scale": "paper"} | overrides))
    ARTEFACTS[name].node(graph)
    return graph.departures[name]


def test_the_shipped_paper_scale_departs_only_where_the_papers_left_us_no_choice():
    graph = Graph(settings(scale="paper"))
    for artefact in GROUPS["all"]:
        artefact.node(graph)
    found = {name: [d.text for d in own] for name, own in graph.departures.items() if own}
    assert all("shortcut" in name or "robustness" in name for name in found)
    assert {text.split()[0] for texts in found.values() for text in texts} == {"Styles", "The"}
    assert "no variances" in found["figures/shortcut/fig1"][0]
    assert "tables/shortcut/table4" not in found


@pytest.mark.parametrize(
    ("overrides", "kinds"),
    [
        ({"tune": True}, set()),
        ({"training": {"ar": {"learning_rate": 2e-5, "batch_size": 64}}}, set()),
        ({"training": {"disc": {"keep": "last"}}}, set()),
        ({"training": {"diff": {"steps": 9}}}, set()),  # the claim is not about diff
        ({"paradigms": "ar,disc"}, set()),
        ({"tune": True, "search": {"learning_rates": [1e-5, 1e-3]}}, {"settings"}),
        ({"tune": True, "search": {"fine_tuning_rates": [1e-3]}}, {"settings"}),
        ({"training": {"ar": {"epochs": 20}}}, {"budget"}),
        ({"training": {"all": {"patience_from": "majority"}}}, {"stopping"}),
        ({"training": {"ar": {"prior": "uniform"}}}, {"objective"}),
        ({"attack": {"likelihood": "sum"}}, {"settings"}),
        ({"models": {"large": {"layers": 2}}}, {"size"}),
        ({"seeds": 0}, {"subset"}),
        ({"grid": {"seeds": [0]}}, {"subset"}),
        ({"source": "generated"}, {"data"}),
    ],
)
def test_what_stands_between_a_claim_and_reproduced(overrides, kinds):
    found = departures_of(BY_TEXT["AR leaks more than DISC"], {"attacks": departures(**overrides)})
    assert {departure.kind for departure in found} == kinds


def test_a_departure_says_what_differs():
    (found,) = departures(training={"diff": {"denoiser": "bert"}})
    assert found.text == "DIFF: denoiser is bert, where the paper's is dit."
    texts = [d.text for d in departures(scale="quick", recipe="label_weight")]
    assert "DIFF (label_weight): label_weight is 100, where the paper's is 1." in texts


def test_each_claim_names_a_figure_or_table_that_holds_its_evidence():
    graph = Graph(settings())
    for claim in (claim for claim in BY_TEXT.values() if claim.shown_in):
        inputs = ARTEFACTS[claim.shown_in].node(graph).upstream.values()
        assert any(claim.evidence.selects(node.spec) for node in inputs), claim.text
