"""Linear heads on fixed features: logistic regression, which is discriminative, and naive Bayes
and LDA, which are generative.

A head is a `matrix` (D, K) and a `bias` (K,). Each can also be fitted for its worst group, where a
cell is the rows of one group with one class. Regression then gives every cell the same weight. A
generative head learns p(x | y, g), has the shapes (D, G, K) and (G, K), and answers with
log sum_g p(x | y, g). Neither needs a text's group to predict.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from genvsdisc.data.rows import Floats, Ints

UNSEEN = -1e4  # the logit of a class or a group that has no training row
FULL_CELL = 10  # rows. A smaller cell counts for less, or one row could steer the model
PULL = 300  # a cell's mean is drawn to what its class and its group predict, as by this many rows
RAKES = 10
CHUNK = 4096  # rows scored at once

Features = Any  # (N, D), dense or sparse
Weights = dict[str, Floats]


@dataclass(frozen=True)
class Labels:
    """What a head is told of its N rows."""

    label: Ints
    classes: int
    groups: csr_array | None = None  # (N, G), with a 1 for each of a row's groups

    def take(self, rows: Ints) -> "Labels":
        groups = None if self.groups is None else self.groups[rows]
        return Labels(self.label[rows], self.classes, groups)

    @cached_property
    def cells(self) -> csr_array:
        """(G K, N), with a 1 for each row of the cell g K + y. With no groups, G is 1."""
        groups = csr_array(np.ones((len(self.label), 1))) if self.groups is None else self.groups
        row, group = groups.nonzero()
        places = group * self.classes + self.label[row], row
        return csr_array(
            (np.ones(len(row)), places), (groups.shape[1] * self.classes, len(self.label))
        )

    @cached_property
    def sizes(self) -> Floats:
        """(G, K)"""
        sizes: Floats = self.cells.sum(1).reshape(-1, self.classes)
        return sizes

    @cached_property
    def weights(self) -> Floats:
        """(N,), with a mean of 1. With groups, every cell starts with the same weight. Where groups
        overlap, that leaves each attribute some of its link to the class. So the weights are then
        raked, until within each group the classes weigh the same."""
        if self.groups is None:
            return np.ones(len(self.label))
        weights: Floats = self.cells.T @ (1 / self.sizes.ravel().clip(min=FULL_CELL))
        rows = np.split(self.cells.indices, self.cells.indptr[1:-1])
        by_group = [
            rows[first : first + self.classes] for first in range(0, len(rows), self.classes)
        ]
        for _ in range(RAKES):
            for group in by_group:
                full = [cell for cell in group if len(cell) >= FULL_CELL]
                masses = [weights[cell].sum() for cell in full]
                for cell, mass in zip(full, masses, strict=True):
                    weights[cell] *= sum(masses) / len(masses) / mass
        weights /= weights.mean()
        return weights

    @cached_property
    def weighted_cells(self) -> csr_array:
        """As `cells`, with the rows' weights, scaled so that each cell keeps its size."""
        scale = self.sizes.ravel() / (self.cells @ self.weights).clip(min=1e-300)
        return csr_array(self.cells * self.weights * scale[:, None])

    def sums(self, features: Features) -> Floats:
        """(G, K, D)"""
        sums = self.weighted_cells @ features
        dense: Floats = sums if isinstance(sums, np.ndarray) else sums.toarray()
        return dense.reshape(*self.sizes.shape, -1)


def logits(weights: Weights, features: Features) -> Floats:
    """(N, K)"""
    bias, parts = np.atleast_2d(weights["bias"]), []
    matrix = weights["matrix"].reshape(-1, bias.size)
    for first in range(0, features.shape[0], CHUNK):
        by_group = (features[first : first + CHUNK] @ matrix).reshape(-1, *bias.shape) + bias
        parts.append(logsumexp(by_group, axis=1))
    return np.concatenate(parts)


def regression(features: Features, labels: Labels, inverse_penalty: float) -> Weights:
    from sklearn.linear_model import LogisticRegression  # predicting does without it

    matrix, bias = np.zeros((features.shape[1], labels.classes)), np.full(labels.classes, UNSEEN)
    seen = np.unique(labels.label)
    bias[seen] = 0
    if len(seen) > 1:
        fitted = LogisticRegression(C=inverse_penalty, max_iter=1000)
        fitted.fit(features, labels.label, sample_weight=labels.weights)
        columns = seen[1:] if len(seen) == 2 else seen  # two classes share one logit
        matrix[:, columns], bias[columns] = fitted.coef_.T, fitted.intercept_
    return {"matrix": matrix, "bias": bias}


def _margins(sums: Floats, sizes: Floats) -> list[Floats]:
    """The means of each class, (1, K, D), of each group, (G, 1, D), and of all. They are taken over
    the cells, so that a class's mean does not lean toward its commonest group."""
    counts = sizes[..., None]
    means, weights = sums / counts.clip(min=1), counts.clip(max=FULL_CELL)
    of_all = (weights * means).sum((0, 1)) / weights.sum()

    def along(axis: int) -> Floats:
        """A class or a group with hardly any rows is filled up with the mean of all."""
        total = weights.sum(axis, keepdims=True)
        filled = (weights * means).sum(axis, keepdims=True) + (FULL_CELL - total).clip(0) * of_all
        mean: Floats = filled / total.clip(min=FULL_CELL)
        return mean

    return [along(0), along(1), of_all]


def _generative(slopes: Floats, offsets: Floats | float, labels: Labels) -> Weights:
    """From log p(x | y, g) = slopes · x + offsets, which are (G, K, D) and (G, K). With groups,
    every cell has the same prior, unless its class or its group has hardly any rows."""
    sizes = labels.sizes
    prior = sizes / sizes.sum()
    if labels.groups is not None:
        prior = np.outer(*((sizes.sum(axis) / FULL_CELL).clip(max=1) for axis in (1, 0)))
    bias = np.where(prior > 0, offsets + np.log(prior.clip(min=1e-12)), UNSEEN)
    matrix = np.moveaxis(slopes, 2, 0)
    if labels.groups is None:
        matrix, bias = matrix[:, 0], bias[0]
    return {"matrix": np.ascontiguousarray(matrix), "bias": bias}


def naive_bayes(features: Features, labels: Labels, smoothing: float) -> Weights:
    """`smoothing` is added to each count of a class, or of a class of the mean size."""
    counts = labels.sums(features)
    if labels.groups is None:
        counts = counts + smoothing
    else:
        rate = smoothing * labels.classes / len(labels.label)  # for each row
        of_class, of_group, of_all = (mean + rate for mean in _margins(counts, labels.sizes))
        counts = counts + rate * labels.sizes[..., None] + PULL * of_class * of_group / of_all
    return _generative(np.log(counts / counts.sum(2, keepdims=True)), 0.0, labels)


def lda(features: Features, labels: Labels, shrinkage: float) -> Weights:
    """The cells are Gaussians with one covariance, which is shrunk toward a multiple of I."""
    sums, sizes, width = labels.sums(features), labels.sizes[..., None], features.shape[1]
    means = sums / sizes.clip(min=1)
    scatter = (features.T * labels.weighted_cells.sum(0)) @ features
    scatter -= sums.reshape(-1, width).T @ means.reshape(-1, width)
    sphere = np.eye(width) * max(np.trace(scatter) / width, 1e-9)
    covariance = ((1 - shrinkage) * scatter + shrinkage * sphere) / sizes.sum()
    if labels.groups is not None:
        of_class, of_group, of_all = _margins(sums, labels.sizes)
        means = (sums + PULL * (of_class + of_group - of_all)) / (sizes + PULL)
    slopes = means @ np.linalg.inv(covariance)
    return _generative(slopes, -(slopes * means).sum(2) / 2, labels)


@dataclass(frozen=True)
class Head:
    fit: Callable[[Features, Labels, float], Weights]
    setting: str  # its name, for the page
    values: Sequence[float]  # to choose from; the most cautious comes first
    values_for_groups: Sequence[float]
    takes_counts: bool = False  # of words, and not their TF-IDF


REGRESSION = Head(regression, "C", (1, 5, 25), (0.05, 0.25, 1, 5))
NAIVE_BAYES = Head(naive_bayes, "smoothing", (1, 0.3, 0.1), (10, 3, 1, 0.3), takes_counts=True)
LDA = Head(lda, "shrinkage", (0.9, 0.6, 0.3, 0.1), (0.99, 0.9, 0.6, 0.2))
