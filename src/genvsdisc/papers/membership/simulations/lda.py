"""Logistic regression against linear discriminant analysis (section 3.2 and appendix G)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.special import log_expit, logsumexp
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from genvsdisc.config.studies import LdaData
from genvsdisc.data.rows import Bools, Floats, Ints
from genvsdisc.metrics.roc import auroc
from genvsdisc.papers.membership.simulations.lemmas import least_overlap, lemma_3_3
from genvsdisc.papers.membership.specs import LdaSpec, ThresholdSpec
from genvsdisc.store.folders import Task


@dataclass(frozen=True)
class Sample:
    x: Floats  # (n_train + n_test, d), members first
    y: Ints  # 0 or 1, for the paper's -1 and +1
    member: Bools


def draw_sample(
    toy: LdaData, d: int, n_train: int, mu: float, prior: float, contamination: float, seed: int
) -> Sample:
    """Draws members and non-members. Only the first feature depends on the label.

    Each setting has its own random stream. The contamination does not enter the seed, so a
    contaminated sample is the clean one with some rows replaced by outliers.
    """
    rng = np.random.default_rng([seed, d, n_train, round(1e6 * mu), round(1e6 * prior)])
    rows = n_train + toy.n_test
    y = (rng.random(rows) < prior).astype(np.int64)
    while np.bincount(y[:n_train], minlength=2).min() < 2:  # LDA needs each class's spread
        y[:n_train] = rng.random(n_train) < prior
    z = rng.standard_normal((rows, d))
    x = toy.sigma_noise * z
    x[:, 0] = (2 * y - 1) * mu + toy.sigma * z[:, 0]
    replaced = rng.random(rows) < contamination
    x[replaced] = toy.outlier_scale * toy.sigma_noise * z[replaced]
    return Sample(x, y, np.arange(rows) < n_train)


def fit_lda(sample: Sample) -> LinearDiscriminantAnalysis:
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    return model.fit(sample.x[sample.member], sample.y[sample.member])


def log_joint(model: LinearDiscriminantAnalysis, x: Floats) -> Floats:
    """(N, 2): log P(y) + log N(x | mean of y, covariance). scikit-learn's `decision_function`
    leaves out the term in x alone, which is the one that leaks."""
    factor = np.linalg.cholesky(model.covariance_)
    whitened = solve_triangular(factor, x.T, lower=True).T
    means = solve_triangular(factor, model.means_.T, lower=True).T
    squares = np.stack([((whitened - mean) ** 2).sum(1) for mean in means], axis=1)
    constant = np.log(np.diag(factor)).sum() + x.shape[1] / 2 * np.log(2 * np.pi)
    result: Floats = np.log(model.priors_) - squares / 2 - constant
    return result


def _marginal_and_log_odds(joint: Floats, y: Ints) -> tuple[Floats, Floats]:
    """A = log p(x), and the log-odds of the true label, whose log-sigmoid is B = log p(y | x)."""
    return logsumexp(joint, axis=1), (2 * y - 1) * (joint[:, 1] - joint[:, 0])


def _fit_and_attack(sample: Sample) -> Iterator[dict[str, Any]]:
    """Fits both classifiers on the members, and yields a row for each of the three attacks."""
    x, y, member = sample.x, sample.y, sample.member
    logistic = LogisticRegression(max_iter=10_000).fit(x[member], y[member]).decision_function(x)
    joint = log_joint(fit_lda(sample), x)
    margin = joint[:, 1] - joint[:, 0]
    marginal, odds = _marginal_and_log_odds(joint, y)
    lemma = {
        "overlap": least_overlap(marginal[member], marginal[~member]).total,
        "auroc_gap": auroc(marginal + log_expit(odds), member) - auroc(odds, member),
    }
    # The largest probability is ranked by the size of the margin, which does not saturate.
    for name, decision, scores, extra in (
        ("lr_prob", logistic, np.abs(logistic), {}),
        ("lda_prob", margin, np.abs(margin), {}),
        ("lda_log_joint", margin, joint.max(1), lemma),
    ):
        area = auroc(scores, member)
        accuracy = ((decision > 0) == y)[~member].mean()
        # The paper takes the better of a score and its negative, in this study alone.
        flipped = max(area, 1 - area)
        yield {"attack": name, "accuracy": accuracy, "auroc": flipped, "raw_auroc": area, **extra}


def run(spec: LdaSpec, task: Task) -> None:
    rows = []
    for d, n_train, mu, seed in product(spec.d, spec.n_train, spec.mu, spec.seeds):
        sample = draw_sample(spec.toy, d, n_train, mu, spec.prior, spec.contamination, seed)
        setting = {"prior": spec.prior, "contamination": spec.contamination}
        setting |= {"d": d, "n_train": n_train, "mu": mu, "seed": seed}
        rows += [setting | result for result in _fit_and_attack(sample)]
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")


def run_thresholds(spec: ThresholdSpec, task: Task) -> None:
    """Evaluates Lemma 3.3 with each row's conditional score in turn as the threshold."""
    example = spec.example
    sample = draw_sample(
        spec.toy, example.d, example.n_train, example.mu, prior=0.5, contamination=0, seed=spec.seed
    )
    member = sample.member
    marginal, odds = _marginal_and_log_odds(log_joint(fit_lda(sample), sample.x), sample.y)
    conditional = log_expit(odds)
    overlap = least_overlap(marginal[member], marginal[~member])
    thresholds = np.unique(conditional)
    tpr_gap = lemma_3_3(marginal[member], conditional[member], overlap.cutoff, thresholds)
    fpr_gap = lemma_3_3(marginal[~member], conditional[~member], overlap.cutoff, thresholds)
    gaps = {"threshold": thresholds, "tpr_gap": tpr_gap, "fpr_gap": fpr_gap}
    bounds = {"tpr_gap_bound": -overlap.members, "fpr_gap_bound": overlap.nonmembers}
    frame = pd.DataFrame(example.model_dump() | {"seed": spec.seed} | gaps | bounds)
    frame.to_parquet(task.output / "results.parquet")
