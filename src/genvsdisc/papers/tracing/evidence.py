"""Turns the simulated scores into the quantities that the notes' claims are about."""

import pandas as pd

from genvsdisc.papers.tracing.simulation import lower_bound


def moments(rows: pd.DataFrame) -> pd.DataFrame:
    """How far each simulated moment lies from what the notes say. Means are in units of d/n, and
    the variance is in units of its bound."""
    scores = rows[rows["sweep"] == "none"]
    d, n, alpha = scores[["d", "n", "alpha"]].iloc[0]
    sides = scores.pivot_table("score", ["mechanism", "seed"], "side", ["mean", "var"])
    table = {
        "out_mean": sides["mean", "out"] / (d / n),
        "in_excess": sides["mean", "in"] / (d / n) - 1,
        "above_bound": (sides["mean", "in"] - lower_bound(d, n, alpha)) / (d / n),
        "below_variance": 1 - sides["var", "out"] / (2 * (d / n + alpha**2 * d)),
    }
    return pd.DataFrame(table).reset_index()
