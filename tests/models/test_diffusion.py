"""DWDSE on a vocabulary so small that every noisy sequence can be listed."""

import itertools
import math

import numpy as np
import pytest
import reference
import torch
from helpers import random_model, random_rows
from scipy.linalg import expm

from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.models.paradigms.diff import noise_at
from genvsdisc.store.specs.training import ExtractSpec, Noise
from genvsdisc.training.loop import mean_loss

TINY = Vocabulary(tokenizer_size=2, classes=2, max_length=8)
MASK = TINY.mask
LOW, HIGH = 1e-4, 20


def network_scores(model):
    """(sequence, sigma) -> (L, V): the ratios p(unmasked to v) / p(sequence) that it predicts."""
    denoiser = reference.denoiser(model)

    @torch.no_grad()
    def scores(sequence, sigma):
        logits = denoiser(list(sequence), sigma).double()
        return logits.exp().numpy() / logits.shape[1] / math.expm1(sigma)

    return scores


def exact_dwdse(scores, clean):
    """Theorem 3.6 of Lou et al. as it is written: every mask, and quadrature over log sigma."""
    nodes, weights = np.polynomial.legendre.leggauss(40)
    half, total = math.log(HIGH / LOW) / 2, 0.0
    for node, weight in zip(nodes, weights, strict=True):
        sigma = LOW * math.exp((node + 1) * half)
        ratio, kept = 1 / math.expm1(sigma), math.exp(-sigma)
        for hidden in itertools.product([False, True], repeat=len(clean)):
            chance = math.prod(1 - kept if h else kept for h in hidden)
            s = scores([MASK if h else x for h, x in zip(hidden, clean, strict=True)], sigma)
            for i in np.flatnonzero(hidden):
                entropy = (
                    s[i].sum() - ratio * math.log(s[i, clean[i]]) + ratio * (math.log(ratio) - 1)
                )
                total += weight * half * sigma * chance * entropy
    return total


def exact_likelihoods(scores, length):
    """Solves the reverse chain's master equation, from all masks down to the least noise."""
    states = list(itertools.product(range(MASK + 1), repeat=length))
    index = {state: i for i, state in enumerate(states)}
    p = np.eye(len(states))[index[(MASK,) * length]]
    for upper, lower in itertools.pairwise(np.geomspace(HIGH, LOW, 60)):
        rates = np.zeros((len(states), len(states)))
        for state in (state for state in states if MASK in state):
            s = scores(state, math.sqrt(upper * lower))
            for i, word in itertools.product(range(length), range(MASK)):
                if state[i] == MASK:
                    rates[index[state], index[(*state[:i], word, *state[i + 1 :])]] = s[i, word]
        p = p @ expm((rates - np.diag(rates.sum(1))) * (upper - lower))
    return dict(zip(states, p, strict=True))


def test_the_yardstick_is_the_likelihood_when_the_scores_are_true():
    joint = np.random.default_rng(0).dirichlet(np.ones(MASK**2)).reshape(MASK, MASK)

    def true_scores(sequence, sigma):
        seen = [np.ones(MASK) if x == MASK else np.eye(MASK)[x] for x in sequence]
        posterior = joint * np.outer(*seen)
        return np.stack([posterior.sum(1), posterior.sum(0)]) / posterior.sum() / math.expm1(sigma)

    assert exact_dwdse(true_scores, (1, 4)) == pytest.approx(-math.log(joint[1, 4]), abs=2e-3)
    assert exact_likelihoods(true_scores, 2)[1, 4] == pytest.approx(joint[1, 4], rel=0.02)


@pytest.mark.parametrize("denoiser", ["bert", "dit"])
def test_logits_converge_to_the_exact_integral(denoiser):
    model, row = random_model("diff", TINY, denoiser=denoiser), Row(7, np.array([1, 0]), 0)
    exact = [exact_dwdse(network_scores(model), (1, 0, y)) for y in TINY.labels]
    logits = model.scores([row], ExtractSpec(noise_draws=6000))["diff"].logits[0]
    np.testing.assert_allclose(-logits, exact, rtol=0.01)
    assert logits[0] - logits[1] == pytest.approx(exact[1] - exact[0], abs=0.03)


def test_dwdse_bounds_the_exact_likelihood():
    model = random_model("diff", TINY)
    likelihood = exact_likelihoods(network_scores(model), 2)
    bound = model.dwdse([Row(word, np.array([word]), 0) for word in range(2)], 4000)
    exact = [[-math.log(likelihood[word, y]) for y in TINY.labels] for word in range(2)]
    assert np.all(bound > np.array(exact))


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["geometric", "loglinear"])
def test_the_training_loss_estimates_the_same_integral(schedule):
    model, row = random_model("diff", TINY, noise={"schedule": schedule}), Row(0, np.array([1]), 1)
    exact = exact_dwdse(network_scores(model), (1, TINY.labels[1]))
    per_token = mean_loss(model, [row] * 60_000, np.random.default_rng(0))
    assert 2 * per_token == pytest.approx(exact, rel=0.04)


@pytest.mark.parametrize("schedule", ["geometric", "loglinear"])
def test_schedules_have_their_ends_and_their_derivative(schedule):
    noise = Noise(schedule=schedule, sigma_min=LOW, sigma_max=HIGH)
    assert [noise_at(t, noise)[0] for t in (0, 1)] == pytest.approx([LOW, HIGH])
    for t in (0.1, 0.5, 0.9):
        slope = (noise_at(t + 1e-6, noise)[0] - noise_at(t - 1e-6, noise)[0]) / 2e-6
        assert noise_at(t, noise)[1] == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("denoiser", ["bert", "dit"])
@torch.no_grad()
def test_the_prediction_comes_from_masking_the_label_alone(denoiser):
    model, rows = random_model("diff", denoiser=denoiser), random_rows()
    logits, ids = reference.denoiser(model), model.vocabulary
    expected = np.array(
        [
            logits([*row.tokens, ids.mask], math.log1p(1 / (len(row.tokens) + 1)))[
                -1, list(ids.labels)
            ].numpy()
            for row in rows
        ]
    )
    np.testing.assert_allclose(model.classify(rows), expected, atol=1e-5)
    prediction = model.scores(rows, ExtractSpec(noise_draws=1))["diff"].prediction
    assert list(prediction) == list(expected.argmax(1))
