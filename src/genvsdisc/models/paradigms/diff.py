"""Absorbing-state discrete diffusion, trained by score entropy (Lou, Meng and Ermon, 2024).

    text [label]

At noise level sigma each token is masked with probability m = 1 - exp(-sigma). For a masked
position the network gives the score s[v] = r u[v] of every word v, where r = (1 - m) / m and
u = exp(logit) / V. With x the true word, the position's denoising score entropy is

    sum(s) - r log s[x] + r (log r - 1)  =  r (sum(u) - log u[x] - 1)  =:  r loss.

The diffusion-weighted denoising score entropy (DWDSE) integrates its expectation over sigma, and
bounds -log p(text, label | length) from above. As r dsigma = dm / m,

    DWDSE = integral of E[sum of loss over masked positions] dm / m.

The logit of label y is -DWDSE(text, y). The prediction comes from masking the label alone.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from genvsdisc.data.rows import Answers, Floats, Ints, Row, Vocabulary
from genvsdisc.models.backbones.bert import MaskedEncoder
from genvsdisc.models.backbones.dit import DiffusionTransformer
from genvsdisc.models.kernels.head import score_entropy, token_losses, weighted_loss
from genvsdisc.models.kernels.packing import Batch, Example
from genvsdisc.models.paradigms.base import Paradigm, join, query
from genvsdisc.store.specs.training import Architecture, ExtractSpec, Noise, Recipe

FREQUENCIES = 16


def noise_at(t: float, noise: Noise) -> tuple[float, float]:
    """sigma and dsigma/dt for t in [0, 1]. Both schedules run from sigma_min to sigma_max."""
    if noise.schedule == "geometric":
        span = math.log(noise.sigma_max / noise.sigma_min)
        sigma = noise.sigma_min * math.exp(t * span)
        return sigma, sigma * span
    first, last = math.exp(-noise.sigma_min), math.exp(-noise.sigma_max)
    unmasked = (1 - t) * first + t * last
    return -math.log(unmasked), (first - last) / unmasked


class Model(Paradigm):
    def __init__(self, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__(recipe, vocabulary)
        assert recipe.noise is not None
        self.noise = recipe.noise
        self.encoder: MaskedEncoder | DiffusionTransformer
        if recipe.denoiser == "dit":
            self.encoder = DiffusionTransformer(shape, recipe, vocabulary)
            return
        self.encoder = MaskedEncoder(shape, recipe, vocabulary)
        output = nn.Linear(shape.width, shape.width, bias=False)
        nn.init.zeros_(output.weight)  # so that the time embedding cannot swamp the tokens at first
        self.time = nn.Sequential(nn.Linear(2 * FREQUENCIES, shape.width), nn.SiLU(), output)

    def states(self, batch: Batch) -> Tensor:
        """The states at the targets, (M, width)."""
        if isinstance(self.encoder, DiffusionTransformer):
            return self.encoder.forward(batch)
        # BERT knows nothing of time, so log sigma's embedding is added to each of its inputs.
        frequencies = torch.logspace(-1, 0.5, FREQUENCIES, device=batch.sigma.device)
        angles = batch.sigma.log()[:, None] * frequencies
        time = self.time(torch.cat([angles.sin(), angles.cos()], dim=1))  # (B, width)
        offset = time.repeat_interleave(batch.lengths, dim=0, output_size=len(batch.tokens))
        states: Tensor = self.encoder(batch, offset)
        return states

    def _head(self) -> tuple[Tensor, Tensor]:
        """The head's weights and bias without the mask token, which is last and never predicted."""
        return self.encoder.embeddings[:-1], self.encoder.bias[:-1]

    def _masked(self, row: Row, label: int, where: Ints, sigma: float, weight: float) -> Example:
        tokens = join(row.tokens, self.vocabulary.labels[label])
        targets = tokens[where]
        tokens[where] = self.vocabulary.mask
        return Example(tokens, where, targets, np.full(len(where), weight), len(tokens), sigma)

    def example(self, row: Row, rng: np.random.Generator) -> Example:
        sigma, rate = noise_at(rng.random(), self.noise)
        masked = -math.expm1(-sigma)
        where = np.flatnonzero(rng.random(len(row.tokens)) < masked)
        # The label is masked half of the time, and the draw is reweighted to keep the objective.
        # At its natural rate, it would seldom be masked while the text can still be read.
        hide_label = rng.random() < 0.5
        if hide_label:
            where = np.append(where, len(row.tokens))
        importance = 2 * (masked if hide_label else 1 - masked)
        example = self._masked(row, row.label, where, sigma, importance * rate / math.expm1(sigma))
        example.weights[where == len(row.tokens)] *= self.recipe.label_weight
        return example

    def loss(self, batch: Batch) -> Tensor:
        states = self.states(batch)
        return weighted_loss(states, *self._head(), batch.targets, batch.weights, score_entropy)

    def classify(self, rows: Sequence[Row]) -> Floats:
        ids = self.vocabulary
        # sigma is the level at which one of L tokens is expected to be masked, given that one is.
        queries = [
            query(join(row.tokens, ids.mask), -1, sigma=math.log1p(1 / (len(row.tokens) + 1)))
            for row in rows
        ]
        weights, bias = (part[ids.labels.start :] for part in self._head())
        return self.evaluate(queries, lambda batch: self.states(batch) @ weights.T + bias)

    def draws(self, row: Row, count: int) -> list[tuple[Ints, float, float]]:
        """Each draw's masked positions, sigma and weight. They depend on the row's id and length.

        Under the geometric schedule most times mask nothing, so we sample the same integral by
        the number k of masked tokens. Since C(L, k) m^(k-1) (1-m)^(L-k) is the density of
        Beta(k, L-k+1) over k, DWDSE = sum over k of E[sum of loss] / k. The k smallest of L
        uniforms give the positions, the k-th gives m, and k is stratified over 1..L.
        """
        rng = np.random.default_rng(row.id)
        length = len(row.tokens) + 1
        draws = []
        for stratum in range(count):
            k = min(length, 1 + int((stratum + rng.random()) / count * length))
            uniforms = rng.random(length)
            where = np.argsort(uniforms)[:k]
            sigma = -math.log1p(-uniforms[where[-1]])
            inside = self.noise.sigma_min <= sigma <= self.noise.sigma_max
            weight = length / (k * count) if inside else 0.0
            draws.append((where, sigma, weight))
        return draws

    def _entropies(self, batch: Batch) -> Tensor:
        """(B, K): the words' weighted losses, and in each column that label's if it is a target."""
        losses = token_losses(self.states(batch), *self._head(), batch.targets, score_entropy)
        labels, targets = self.vocabulary.labels, batch.targets[:, None]
        own = targets == torch.arange(labels.start, labels.stop, device=targets.device)
        each = (losses * batch.weights)[:, None] * (own | (targets < labels.start))
        total = torch.zeros(len(batch.lengths), len(labels), device=targets.device).double()
        return total.index_add_(0, batch.owner, each.double())

    def noisy_copies(self, row: Row, where: Ints, sigma: float, weight: float) -> list[Example]:
        """One draw with each label."""
        labels = range(self.vocabulary.classes)
        return [self._masked(row, label, where, sigma, weight) for label in labels]

    def _with_every_label(self, row: Row, where: Ints, sigma: float, weight: float) -> Example:
        """One pass for a draw that masks the label, since its copies have the same input."""
        labels, words = np.array(self.vocabulary.labels), where[where < len(row.tokens)]
        positions = join(words, np.full(len(labels), len(row.tokens)))
        example = self._masked(row, 0, positions, sigma, weight)
        example.targets[len(words) :] = labels
        return example

    def dwdse(self, rows: Sequence[Row], count: int) -> Floats:
        """Estimates DWDSE, (N, K), from `count` draws that all of a row's labels share."""
        one_each = np.eye(self.vocabulary.classes)
        passes, owners, serves = list[Example](), list[int](), list[Floats]()
        for index, row in enumerate(rows):
            for draw in self.draws(row, count):
                if len(row.tokens) in draw[0]:
                    passes.append(self._with_every_label(row, *draw))
                    serves.append(one_each.sum(0))
                else:
                    passes += self.noisy_copies(row, *draw)
                    serves += list(one_each)
            owners += [index] * (len(passes) - len(owners))
        result = np.zeros((len(rows), len(one_each)))
        np.add.at(result, owners, self.evaluate(passes, self._entropies) * serves)
        return result

    def scores(self, rows: Sequence[Row], spec: ExtractSpec) -> dict[str, Answers]:
        assert spec.noise_draws is not None
        logits = -self.dwdse(rows, spec.noise_draws)
        n_tokens = np.array([len(row.tokens) + 1 for row in rows])
        return {"diff": Answers(logits, self.classify(rows).argmax(1), n_tokens)}
