import numpy as np
import pandas as pd
import pytest
import torch
from helpers import build, settings
from scipy.stats import norm

from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.papers.shortcut.simulations.data import bayes_log_odds, draw
from genvsdisc.papers.shortcut.simulations.fit import fit
from genvsdisc.papers.shortcut.simulations.models import (
    AutoregressiveTransformer,
    Made,
    MixtureMade,
    Mlp,
)
from genvsdisc.pipeline.planning.graph import Graph

TOYS = settings(scale="paper").shortcut.toys
BASE = TOYS.mlp.base
DENSITIES = [Made, AutoregressiveTransformer]


def test_table_3_counts_the_papers_parameters(tmp_path):
    chosen = settings(scale="paper", results=tmp_path)
    folder = build(ARTEFACTS["tables/shortcut/table3"].node(Graph(chosen)), chosen)
    assert list(pd.read_csv(folder / "table3.csv")["parameters"]) == [17_410, 18_440]
    wide = [sum(p.numel() for p in kind(66, 128, 2).parameters()) for kind in (Mlp, Made)]
    assert wide == [25_346, 42_372]  # its appendix A


@pytest.mark.parametrize(("width", "depth"), [(4, 1), (32, 2)])
@pytest.mark.parametrize("kind", DENSITIES)
def test_a_coordinate_is_predicted_from_the_label_and_earlier_ones_alone(kind, width, depth):
    torch.manual_seed(0)
    model, x, y = kind(6, width, depth), torch.randn(50, 6), torch.zeros(50, dtype=int)
    with torch.no_grad():  # as in validation, where torch may take another path
        before = torch.stack(model.gaussians(x, y))
        moved = [torch.stack(model.gaussians(x + torch.eye(6)[i], y)) for i in range(6)]
        relabelled = torch.stack(model.gaussians(x, y + 1))
    sees = torch.stack([(after != before).any(1).any(0) for after in moved], 1)  # output, input
    assert not sees.triu().any()
    if width > 6:
        assert sees.equal(torch.ones(6, 6, dtype=bool).tril(-1))
        assert (relabelled != before).any(1).all()


@pytest.mark.parametrize("kind", [*DENSITIES, MixtureMade])
def test_densities_integrate_to_one(kind):
    torch.manual_seed(0)
    model, axis = kind(2, 8, 2), torch.linspace(-16, 16, 321)
    with torch.no_grad():
        mass = model(torch.cartesian_prod(axis, axis)).exp().sum(0) * 0.1**2
    assert mass.tolist() == pytest.approx([1, 1], abs=2e-3)


def test_the_data_and_its_bayes_classifier():
    data = TOYS.data.model_copy(update={"n_test": 100_000})
    test, shifted = (draw(data, BASE, split, 0) for split in ("test", "shifted"))
    assert [(s.label == s.attribute).mean() for s in (test, shifted)] == pytest.approx(
        [0.9, 0.5], abs=0.01
    )
    centred = test.x - np.column_stack([0.75 * (2 * test.label - 1), 2 * test.attribute - 1]) @ (
        np.eye(2, 4)
    )
    np.testing.assert_allclose(np.cov(centred.T), np.diag([0.36, 0.01, 1, 1]), atol=0.012)

    x = np.random.default_rng(0).normal(0, 0.1, (50, 4))

    def density(y):
        mixture = 0.9 * norm.pdf(x[:, 1], y, 0.1) + 0.1 * norm.pdf(x[:, 1], -y, 0.1)
        return norm.pdf(x[:, 0], 0.75 * y, 0.6) * mixture

    np.testing.assert_allclose(bayes_log_odds(data, BASE, x), np.log(density(1) / density(-1)))
    # Against its attribute, a row is right only if its core outweighs log 9.
    minority = shifted.label != shifted.attribute
    right = (bayes_log_odds(data, BASE, shifted.x) > 0) == shifted.label
    expected = norm.sf(np.log(9) * 0.36 / 1.5, 0.75, 0.6)
    assert right[minority].mean() == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_the_controls_have_their_closed_forms_and_two_gaussians_close_the_gap(tmp_path):
    recipe = {"learning_rate": 3e-3, "epochs": 150, "patience": 25}
    toys = {"data": {"n_validation": 1024, "n_test": 20_000}}
    toys["mlp"] = {"recipe": recipe | {"batch_size": 512}, "base": {"n_train": 4096, "width": 16}}
    chosen = settings(results=tmp_path, shortcut={"toys": toys})
    (node,) = ARTEFACTS["figures/shortcut/fig2"].node(Graph(chosen)).upstream.values()
    fits = pd.read_parquet(build(node, chosen) / "results.parquet").query("kind == 'fit'")
    worst = fits.query("stopping != 'val_accuracy'").set_index("model")["worst_group_accuracy"]

    def against_the_shortcut(log_odds):
        """The share of the rows whose core feature outweighs these log-odds."""
        return norm.sf(log_odds * 0.36 / 1.5, 0.75, 0.6)

    # One Gaussian gives the spurious feature a mean of 0.8, and a variance of 0.37. The classes'
    # fitted variances differ by chance, which lowers one of the two rare groups.
    assert worst["naive_bayes"] == pytest.approx(against_the_shortcut(1.6 / 0.37), abs=0.1)
    assert worst["core_only"] == pytest.approx(against_the_shortcut(0), abs=0.015)
    assert worst["made_mixture"] == pytest.approx(against_the_shortcut(np.log(9)), abs=0.07)
    assert worst["made"] < worst["made_mixture"] - 0.2


class Scripted(Mlp):
    def __init__(self, losses):
        super().__init__(4, 4, 1)
        self.losses = iter(losses)

    def forward(self, x):
        return 0 * super().forward(x)

    def loss(self, x, y):
        return super().loss(x, y) if torch.is_grad_enabled() else torch.tensor(next(self.losses))


def test_each_rule_stops_on_its_own():
    recipe = TOYS.mlp.recipe.model_copy(update={"patience": 2})
    sample, model = draw(TOYS.data, BASE, "train", 0), Scripted([5, 4, 6, 3, 7, 7, 1])
    kept = fit(model, sample, sample, recipe)
    assert {rule: checkpoint.epoch for rule, checkpoint in kept.items()} == {
        "val_accuracy": 1,
        "val_loss": 4,
    }
    assert next(model.losses) == 1


def test_the_papers_sweep_is_whole_and_shares_few_folders():
    points = TOYS.mlp.points()
    assert len(points) == 8 * 2 * 6 * 5 * 3 + 4
    nodes = ARTEFACTS["figures/shortcut/fig1"].node(Graph(settings(scale="paper"))).upstream
    assert sum(len(node.spec.points) for node in nodes.values()) == 5 * len(points)
    assert len(nodes) < 1500
