import numpy as np
import pytest
from opacus.accountants import PRVAccountant
from scipy import stats

from genvsdisc.classifiers import frozen, private_heads
from genvsdisc.classifiers.heads import Labels
from genvsdisc.classifiers.private_heads import fit, noisy_sums

HEADS = ["regression", "lda"]


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(private_heads.secrets, "token_bytes", np.random.default_rng(0).bytes)
    monkeypatch.setattr(private_heads, "CANARIES", 500)


def noisy_sum(left, right, clip, deviation):
    return noisy_sums([(left, right)], clip, deviation)[0]


def vectors(rows, seed=0):
    rng = np.random.default_rng(seed)
    label = rng.integers(3, size=rows)
    x = 2 + rng.normal(size=(rows, 16)) + 3 * np.eye(16)[label]
    return x / np.linalg.norm(x, axis=1, keepdims=True), Labels(label, 3)


def test_no_row_moves_a_sum_by_more_than_the_clip_and_the_noise_is_gaussian():
    rng = np.random.default_rng(0)
    left, right = (
        rng.normal(size=(20, 5)) * np.geomspace(0.01, 100, 20)[:, None],
        rng.normal(size=(20, 3)),
    )
    for row in range(20):
        others = np.arange(20) != row
        change = noisy_sum(left, right, 0.5, 0) - noisy_sum(left[others], right[others], 0.5, 0)
        term = np.outer(left[row], right[row])
        np.testing.assert_allclose(change, term * min(1, 0.5 / np.linalg.norm(term)), atol=1e-9)
    noise = noisy_sum(np.zeros((1, 100)), np.zeros((1, 100)), 1, 7).ravel()
    assert stats.kstest(noise, stats.norm(0, 7).cdf).pvalue > 0.01


@pytest.mark.filterwarnings("ignore:Optimal order")
@pytest.mark.parametrize("head", HEADS)
def test_another_accountant_agrees_on_the_noise_that_was_really_added(head, monkeypatch):
    x, labels, multipliers = *vectors(200), []

    def watched(blocks, clip, deviation):
        multipliers.append(deviation / clip)
        return noisy_sums(blocks, clip, deviation)

    monkeypatch.setattr(private_heads, "noisy_sums", watched)
    _, promise = fit(head, x, labels, 1)
    peer, (values, counts) = (
        PRVAccountant(),
        np.unique(np.round(multipliers, 9), return_counts=True),
    )
    peer.history = [(value, 1.0, count) for value, count in zip(values, counts, strict=True)]
    with np.errstate(divide="ignore"):
        assert peer.get_epsilon(promise["delta"]) == pytest.approx(1, abs=0.015)
    assert promise["epsilon_audited"] < 0.999 < promise["epsilon_spent"] <= 1


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("fault", ["no noise", "no clip"])
def test_the_canaries_refute_a_faulty_mechanism(head, fault, monkeypatch):
    def faulty(blocks, clip, deviation):
        if fault == "no noise":
            return noisy_sums(blocks, clip, 0)
        return noisy_sums(blocks, 1e9, deviation)

    monkeypatch.setattr(private_heads, "noisy_sums", faulty)
    assert fit(head, *vectors(100), 1)[1]["epsilon_audited"] > 2


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("epsilon", [1, 1000])
def test_a_private_head_learns(head, epsilon):
    (x, labels), (new, truth) = vectors(1000), vectors(1000, seed=1)
    model = frozen.Model(list("abc"), 8, fit(head, x, labels, epsilon)[0])
    assert (model.answers_of(new).prediction == truth.label).mean() > 0.93
