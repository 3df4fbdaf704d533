"""Table 3: the Jensen-Shannon divergence between members' and non-members' likelihoods."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon
from scipy.special import logsumexp

from genvsdisc.attacks.files import read_outputs
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.rows import Bools, Floats, Ints
from genvsdisc.metrics.aggregate import each_cell
from genvsdisc.metrics.blocks import DEVIATIONS, blocks_of, jackknife
from genvsdisc.metrics.transforms import exposed
from genvsdisc.metrics.utility import utility
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.papers.membership.specs import DivergenceSpec
from genvsdisc.store.folders import Task


def js_divergence(a: Floats, b: Floats, edges: Floats) -> float:
    """The divergence between the histograms of two samples, in bits, so from 0 to 1."""
    counts = (np.histogram(sample, edges)[0] for sample in (a, b))
    return float(np.nan_to_num(jensenshannon(*counts, base=2)) ** 2)


def divergences(outputs: Outputs, bins: int, likelihood: str) -> dict[str, dict[str, float]]:
    """The divergence of members from non-members, for log p(x) and for log p(x, y).

    Finite samples diverge even when they come from one distribution. Two baselines show by how
    much: two halves of the non-members, and members against non-members after a shuffle.
    """
    joint = outputs.logits[np.arange(len(outputs.label)), outputs.label]
    marginal = logsumexp(outputs.logits, axis=1)
    scores = exposed(np.column_stack([marginal, joint]), outputs.n_tokens, likelihood)
    member, result = outputs.member, {}
    for name, score in zip(("marginal", "joint"), scores.T, strict=True):
        edges = np.histogram_bin_edges(score, bins)
        nonmembers = np.random.default_rng(0).permutation(score[~member])
        shuffled = np.random.default_rng(0).permutation(score)
        result[name] = {
            "jsd": js_divergence(score[member], nonmembers, edges),
            "jsd_nonmember_halves": js_divergence(nonmembers[::2], nonmembers[1::2], edges),
            "jsd_shuffled": js_divergence(shuffled[member], shuffled[~member], edges),
        }
    return result


def _excess_deviations(outputs: Outputs, blocks: Ints, bins: int, likelihood: str) -> list[float]:
    """How the divergence of log p(x), less its shuffled baseline, depends on the rows."""
    marginal = logsumexp(outputs.logits, axis=1, keepdims=True)
    score = exposed(marginal, outputs.n_tokens, likelihood)[:, 0]
    edges, member = np.histogram_bin_edges(score, bins), outputs.member
    shuffled = np.random.default_rng(0).permutation(score)

    def excess(rows: Bools) -> float:
        real, baseline = (
            js_divergence(each[rows & member], each[rows & ~member], edges)
            for each in (score, shuffled)
        )
        return real - baseline

    return jackknife(excess, blocks)


def run(spec: DivergenceSpec, task: Task) -> None:
    rows = []
    for columns, folder in each_cell(spec.cells, task):
        scoring = PARADIGMS[columns["paradigm"]].likelihood_scoring
        path = folder / f"{scoring}.parquet"
        outputs, ids = read_outputs(path), pd.read_parquet(path, columns=["id"])["id"].to_numpy()
        test = outputs.take(~outputs.member)
        likelihood = columns.pop("likelihood", spec.likelihood)
        shared = {"bins": spec.bins, "likelihood": likelihood}
        shared |= asdict(utility(test.label, test.prediction))
        found: dict[str, dict[str, Any]] = divergences(outputs, spec.bins, likelihood)
        deviations = _excess_deviations(outputs, blocks_of(ids), spec.bins, likelihood)
        found["marginal"][f"excess{DEVIATIONS}"] = deviations
        rows += [columns | {"score": score} | values | shared for score, values in found.items()]
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")
