"""Selects the results that a claim is about, and pairs them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.metrics.intervals import Estimate, estimate, fewest_rows, with_deviations
from genvsdisc.papers.claims import LEAST, AtMost, Claim, End, Step

REPLICATE = ["dataset", "seed"]
# What these columns hold in rows that are not from the column's own study. Such rows are not
# counted when a claim asks for the least or the greatest value.
STUDIES = {"queries": 0, "fixed_epochs": 0, "temperature": 1, "clip": 0}


def _among(rows: pd.DataFrame, column: str, level: Any) -> pd.Series:
    values = rows[column]
    if isinstance(level, AtMost):
        return values <= level.limit
    if isinstance(level, End) and len(rows):
        values = values.where(values != STUDIES[column]) if column in STUDIES else values
        level = values.min() if level is LEAST else values.max()
    return values.isin(level if isinstance(level, tuple) else [level]) & values.notna()


def selected(claim: Claim, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that the claim is about, with a column that gives their side of each step. Fixed
    values are selected first, so that LEAST and MOST are taken among the rows that remain."""
    for column, level in sorted(claim.where.items(), key=lambda item: isinstance(item[1], End)):
        rows = rows[_among(rows, column, level)]
    for column, a, b in claim.steps:
        first, second = _among(rows, column, a), _among(rows, column, b)
        rows = rows.assign(**{f"{column}_side": first})[first ^ second]
    return rows.dropna(subset=claim.value).reset_index(drop=True)


@dataclass(frozen=True)
class Pairs:
    """Each pair adds the values of some rows and subtracts those of others."""

    rows: pd.DataFrame
    table: pd.DataFrame  # each pair's keys, and the positions `plus` and `minus` of its rows

    def __len__(self) -> int:
        return len(self.table)

    def positions(self, side: str) -> np.ndarray:
        """(pairs, rows on that side of each)"""
        return np.array(list(self.table[side]), dtype=int)

    @property
    def used(self) -> pd.DataFrame:
        both = np.hstack([self.positions("plus"), self.positions("minus")])
        return self.rows.iloc[np.unique(both)]

    def sides(self, value: str) -> pd.DataFrame:
        """For a claim with one step: each replicate's mean on the side `plus`, and on `minus`."""
        values = self.rows[value].to_numpy(float)
        both = {side: values[self.positions(side)[:, 0]] for side in ("plus", "minus")}
        return self.table[REPLICATE].assign(**both).groupby(REPLICATE, observed=True).mean()

    def means(self, value: str) -> list[float]:
        """Of those two sides, weighted as the effect is, so that it is their difference."""
        values, table = self.rows[value].to_numpy(float), self.table.assign(fewest_rows=np.inf)
        return [estimate(table, values[self.positions(side)]).effect for side in ("plus", "minus")]

    def estimate(self, value: str) -> Estimate:
        plus, minus = self.positions("plus"), self.positions("minus")
        values = with_deviations(self.rows, value)
        fewest = fewest_rows(self.rows, value).to_numpy()[np.hstack([plus, minus])].min(1)
        differences = values[plus].sum(1) - values[minus].sum(1)
        return estimate(self.table.assign(fewest_rows=fewest), differences)


def paired(claim: Claim, rows: pd.DataFrame, steps: tuple[Step, ...] | None = None) -> Pairs:
    """Pairs the `selected` rows by the claim's steps, or by only the given first ones."""
    sides = [f"{column}_side" for column, _, _ in claim.steps]
    keys = [*REPLICATE, *claim.evidence.keys, *sides]
    table = rows[keys].assign(plus=[(i,) for i in range(len(rows))], minus=[()] * len(rows))
    for column, _, _ in claim.steps if steps is None else steps:
        side = f"{column}_side"
        keys = [key for key in keys if key not in (column, side)]
        both = table[table[side]].merge(table[~table[side]], on=keys)
        plus, minus = both["plus_x"] + both["minus_y"], both["minus_x"] + both["plus_y"]
        table = both[keys].assign(plus=plus, minus=minus)
    return Pairs(rows, table)
