"""How far apart members' and non-members' likelihoods lie (Table 3)."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon
from scipy.special import logsumexp

from genvsdisc.attacks.files import read_outputs
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.transforms import exposed
from genvsdisc.metrics.aggregate import each_cell
from genvsdisc.metrics.roc import Floats
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.papers.membership.specs import DivergenceSpec
from genvsdisc.store.folders import Task


def js_divergence(a: Floats, b: Floats, edges: Floats) -> float:
    """In bits, from 0 to 1, between the histograms of two samples."""
    counts = (np.histogram(sample, edges)[0] for sample in (a, b))
    return float(np.nan_to_num(jensenshannon(*counts, base=2)) ** 2)


def divergences(outputs: Outputs, bins: int, likelihood: str) -> dict[str, dict[str, float]]:
    """For log p(x) and log p(x, y): the divergence of members from non-members. What finite samples
    alone give shows in that of two halves of the non-members, and with membership shuffled."""
    true = outputs.logits[np.arange(len(outputs.label)), outputs.label]
    both = np.column_stack([logsumexp(outputs.logits, axis=1), true])
    scores, result = exposed(both, outputs.n_tokens, likelihood), {}
    for name, score in zip(("marginal", "joint"), scores.T, strict=True):
        edges = np.histogram_bin_edges(score, bins)
        outside = np.random.default_rng(0).permutation(score[~outputs.member])
        mixed = np.random.default_rng(0).permutation(score)
        result[name] = {
            "jsd": js_divergence(score[outputs.member], outside, edges),
            "jsd_nonmember_halves": js_divergence(outside[::2], outside[1::2], edges),
            "jsd_shuffled": js_divergence(mixed[outputs.member], mixed[~outputs.member], edges),
        }
    return result


def run_divergence(spec: DivergenceSpec, task: Task) -> None:
    rows = []
    for columns, folder in each_cell(spec.cells, task):
        joint = PARADIGMS[columns["paradigm"]].likelihood_scoring
        found = divergences(read_outputs(folder / f"{joint}.parquet"), spec.bins, spec.likelihood)
        rows += [columns | {"score": score} | values for score, values in found.items()]
    frame = pd.DataFrame(rows).assign(bins=spec.bins, likelihood=spec.likelihood)
    frame.to_parquet(task.output / "results.parquet")
