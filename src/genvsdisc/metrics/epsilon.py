"""A lower bound on epsilon from one run with canaries (Steinke, Nasr and Jagielski 2023).

Each of m canaries is included by a coin flip. Under (epsilon, 0)-DP, the number of right guesses
among r is at most Binomial(r, 1 / (1 + exp(-epsilon))), and their Corollary 5.4 adds delta's term.
"""

import numpy as np
from scipy import optimize, stats
from scipy.special import expit

from genvsdisc.data.rows import Bools, Floats

RISK = 0.05
# The attacker guesses only for this share of the canaries at each end of the ranking. Which share
# does best is not known beforehand, so all are tried, and they divide the risk.
SHARES = (1 / 64, 1 / 16, 1 / 4)
MOST = 30.0


def p_value(right: int, guesses: int, canaries: int, epsilon: float, delta: float) -> float:
    """A bound on the chance of this many right guesses, if the run is (epsilon, delta)-DP."""
    binomial, gaps = stats.binom(guesses, expit(epsilon)), np.arange(1, right + 1)
    slope = (binomial.pmf(right - gaps).cumsum() / gaps).max(initial=0)
    return float(min(1, binomial.sf(right - 1) + 2 * canaries * delta * slope))


def lower_bound(right: int, guesses: int, canaries: int, delta: float, risk: float = RISK) -> float:
    """The largest epsilon that the guesses refute, or 0."""

    def excess(epsilon: float) -> float:
        return p_value(right, guesses, canaries, epsilon, delta) - risk

    return 0.0 if excess(0) >= 0 else float(optimize.brentq(excess, 0, MOST))


def audit(scores: Floats, included: Bools, delta: float) -> tuple[float, float]:
    """The 95% lower bound from scores that are higher for included canaries, and its ceiling,
    which is the bound if every guess were right."""
    ranked, risk, bounds = included[np.argsort(scores)], RISK / len(SHARES), []
    for share in SHARES:
        each = max(1, int(share * len(ranked)))
        right = int(ranked[-each:].sum() + (~ranked[:each]).sum())
        bounds.append(
            [lower_bound(n, 2 * each, len(ranked), delta, risk) for n in (right, 2 * each)]
        )
    bound, ceiling = np.max(bounds, axis=0)
    return float(bound), float(ceiling)
