from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import rel_entr
from scipy.stats import norm

from genvsdisc.attacks.mitigations import clipped, tempered, within_budget
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.papers.membership.measurements.divergence import divergences, js_divergence


def outputs(logits, n_tokens=None):
    member = np.arange(len(logits)) % 4 == 0
    return Outputs(member, np.arange(len(logits)) % 2, logits, logits.argmax(1), n_tokens)


def test_clipping_is_at_pooled_percentiles_of_what_is_exposed_and_can_change_predictions():
    means = np.arange(101.0)[:100].reshape(50, 2)
    result = clipped(outputs(7 * means, np.full(50, 7)), 0.1, "mean")
    exposed = result.logits / result.n_tokens[:, None]
    assert (exposed.min(), exposed.max()) == pytest.approx((9.9, 89.1))
    np.testing.assert_array_equal(exposed[5:45], means[5:45])
    assert list(result.prediction) == [0] * 5 + [1] * 40 + [0] * 5  # a tie goes to the first


def test_clipping_leaves_a_prediction_that_does_not_come_from_the_logits():
    model = replace(outputs(np.arange(20.0).reshape(10, 2)), prediction=np.arange(10) % 2)
    assert list(clipped(model, 0.2, "mean").prediction) == list(model.prediction)


def test_temperature_divides_and_keeps_the_prediction():
    plain = outputs(np.random.default_rng(0).normal(size=(20, 2)), np.full(20, 5))
    result = tempered(plain, 2)
    np.testing.assert_allclose(result.logits, plain.logits / 2)
    assert list(result.prediction) == list(plain.prediction)


def test_a_budget_buys_fewer_rows_at_more_passes_a_row():
    plain = outputs(np.arange(800.0).reshape(400, 2))
    one, four, ample = (within_budget(plain, *terms) for terms in ((128, 1), (128, 4), (400, 1)))
    assert [(r.member.sum(), (~r.member).sum()) for r in (one, four, ample)] == [
        (64, 64),
        (16, 16),
        (100, 200),
    ]
    assert set(four.logits[:, 0]) < set(one.logits[:, 0])
    assert list(four.member) == list(four.logits[:, 0] % 8 == 0)
    assert within_budget(plain, 128, 64) is None


def test_the_divergence_is_the_integrals_in_bits():
    def density(x):
        p, q = norm.pdf(x), norm.pdf(x, 2)
        return (rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)) / 2 / np.log(2)

    rng, edges = np.random.default_rng(0), np.linspace(-5, 7, 80)
    a, b = rng.normal(size=50_000), rng.normal(2, size=50_000)
    assert js_divergence(a, b, edges) == pytest.approx(quad(density, -8, 10)[0], abs=0.01)
    assert js_divergence(a[a < 0], b[b > 2], edges) == pytest.approx(1)


def test_the_marginal_and_the_joint_are_told_apart():
    """Members' true label has more of the same p(x)."""
    rows, rng = np.arange(4000), np.random.default_rng(0)
    share = np.where(rows % 4 == 0, 0.99, 0.01)
    joint = np.log(np.where(np.eye(2)[rows % 2], share[:, None], 1 - share[:, None]))
    found = divergences(outputs(joint + rng.normal(0, 0.3, (4000, 1))), 20, "mean")
    assert found["joint"].pop("jsd") > 0.99
    assert max(*found["marginal"].values(), *found["joint"].values()) < 0.02
