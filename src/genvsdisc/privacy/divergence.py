"""How far apart members' and non-members' likelihoods lie (Table 3)."""

import numpy as np
from scipy.spatial.distance import jensenshannon
from scipy.special import logsumexp

from genvsdisc.privacy.attacks import Outputs
from genvsdisc.privacy.exposure import exposed
from genvsdisc.privacy.roc import Floats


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
