"""Table 3: the Jensen-Shannon divergence between members' and non-members' likelihoods."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon
from scipy.special import logsumexp

from genvsdisc.attacks.files import read_outputs
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.transforms import exposed
from genvsdisc.metrics.aggregate import each_cell
from genvsdisc.metrics.roc import Floats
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


def run(spec: DivergenceSpec, task: Task) -> None:
    rows = []
    for columns, folder in each_cell(spec.cells, task):
        scoring = PARADIGMS[columns["paradigm"]].likelihood_scoring
        outputs = read_outputs(folder / f"{scoring}.parquet")
        test = outputs.take(~outputs.member)
        likelihood = columns.pop("likelihood", spec.likelihood)
        shared = {"bins": spec.bins, "likelihood": likelihood}
        shared |= asdict(utility(test.label, test.prediction))
        for score, values in divergences(outputs, spec.bins, likelihood).items():
            rows.append(columns | {"score": score} | values | shared)
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")
