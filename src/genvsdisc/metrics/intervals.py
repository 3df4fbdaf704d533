"""The mean of paired differences, with an interval over data sets, seeds and rows.

Every data set weighs the same, and within it every seed. Two errors are estimated. One is the
spread between data sets, or between seeds if there is one data set. The other comes from the rows,
which the models share, so that no spread between them shows all of it. Each gets its own quantile
of Student's t, and they add in quadrature (Banerjee 1961). Pooling their degrees of freedom, as
Welch does, covers too seldom with two seeds.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, stats

from genvsdisc.data.catalogue import SAME_SENTENCES
from genvsdisc.data.rows import Floats
from genvsdisc.metrics.blocks import BLOCKS, DEVIATIONS

RISK = 0.05
LEAST_RISK = 1e-12
# A rate near 0 or 1 can show no variance at all: the few rows that would move it were not drawn.
# So an interval is never narrower than what this many rows could change.
UNSEEN_ROWS = 2


@dataclass(frozen=True)
class Estimate:
    effect: float
    units: int  # the number of data sets, or of seeds if there is one data set
    spread_error: float
    row_error: float
    least_margin: float

    @property
    def has_interval(self) -> bool:
        """False for a single seed of a simulation."""
        return self.units > 1 or self.row_error > 0 or self.least_margin > 0

    def margin(self, risk: float = RISK) -> float:
        """How far the interval reaches to each side of the effect."""
        spread = stats.t.isf(risk / 2, max(1, self.units - 1)) * self.spread_error
        rows = stats.t.isf(risk / 2, BLOCKS - 1) * self.row_error
        unseen = self.least_margin * math.log(risk) / math.log(RISK)
        return math.hypot(spread, rows, unseen)

    def interval(self, least: float = -1, most: float = 1) -> tuple[float, float]:
        """The 95% interval, within the values that the effect can take."""
        return max(least, self.effect - self.margin()), min(most, self.effect + self.margin())

    def text(self) -> str:
        low, high = self.interval()
        return f"{self.effect:+.3f} ({low:+.3f} to {high:+.3f})"

    def p_value(self, distance: float) -> float:
        """The risk at which the interval reaches just this far from the effect."""
        if distance <= 0:
            return 1.0
        if self.margin(LEAST_RISK) <= distance:
            return LEAST_RISK
        log_risk = optimize.brentq(
            lambda x: self.margin(math.exp(x)) - distance, math.log(LEAST_RISK), 0
        )
        return math.exp(log_risk)


def with_deviations(rows: pd.DataFrame, value: str) -> Floats:
    """(N, 1 + BLOCKS): each row's value, and then its deviations. A simulation has none, since each
    of its seeds draws new rows."""
    matrix = np.zeros((len(rows), 1 + BLOCKS))
    matrix[:, 0] = rows[value].astype(float)
    if value + DEVIATIONS in rows:
        known = rows[value + DEVIATIONS].notna().to_numpy()
        matrix[known, 1:] = np.reshape(list(rows.loc[known, value + DEVIATIONS]), (-1, BLOCKS))
    return matrix


def estimate(pairs: pd.DataFrame, differences: Floats) -> Estimate:
    """`pairs` has each pair's dataset, seed and `fewest_rows`. `differences` is laid out as by
    `with_deviations`."""
    dataset, seed = pairs["dataset"].to_numpy(), pairs["seed"].to_numpy()
    source = pairs["dataset"].replace(SAME_SENTENCES).to_numpy()
    columns = pd.DataFrame(differences).assign(least=UNSEEN_ROWS / pairs["fewest_rows"].to_numpy())
    replicates = columns.groupby([source, seed, dataset]).mean().groupby(level=[0, 1]).mean()
    units = replicates.groupby(level=0).mean() if len(set(source)) > 1 else replicates
    effect, *deviations, least = units.mean()
    spread_error = units[0].sem() if len(units) > 1 else 0.0
    return Estimate(effect, len(units), spread_error, math.hypot(*deviations), least)


def paired_change(after: pd.DataFrame, before: pd.DataFrame, on: list[str], value: str) -> Estimate:
    """The change in a column of attack results, between the rows that agree in the columns `on`."""
    pairs = after.assign(a=range(len(after))).merge(before[on].assign(b=range(len(before))), on=on)
    differences = with_deviations(pairs, value) - with_deviations(before, value)[pairs["b"]]
    return estimate(pairs.assign(fewest_rows=fewest_rows(pairs, value)), differences)


def fewest_rows(results: pd.DataFrame, value: str) -> pd.Series:
    """The number of rows that limits how well this value is known. A simulation has no limit."""
    if value.startswith("auroc_rare"):
        return results[["rare_members", "rare_nonmembers"]].min(axis=1)
    if "worst_group" in value and "worst_group_rows" in results:
        return results["worst_group_rows"]
    if "rows_attacked" not in results:
        return results.get("n_test", pd.Series(np.inf, results.index))
    if value in ("f1", "accuracy"):
        return results["n_nonmembers"]
    return np.minimum(results["n_nonmembers"], results["rows_attacked"] - results["n_nonmembers"])


def holm(p_values: pd.Series) -> pd.Series:
    """Which tests still reject when they share one risk of 5% (Holm 1979)."""
    ordered = p_values.sort_values()
    rejects = (ordered * np.arange(len(ordered), 0, -1) <= RISK).cummin()
    return rejects.reindex(p_values.index)
