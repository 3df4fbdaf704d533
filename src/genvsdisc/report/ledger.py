"""From a claim and its evidence to an effect, an interval and a verdict.

A replicate is one seed on one data set. The ledger is the table of all claims' verdicts.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from genvsdisc.metrics.controls import blind_failures, shuffled_failures
from genvsdisc.papers.claims import LEAST, ORDINARY_MODEL, Claim, End
from genvsdisc.papers.registry import PAPERS
from genvsdisc.report.specs import Standing

FLAT = 0.05
DRAWS = 4000
REPLICATE = ["dataset", "seed"]
COLUMNS = ["claim", "source", "verdict", "effect", "ci_low", "ci_high", "replicates", "scale"]
# What these columns hold in rows that are not from the column's own study. Such rows are not
# counted when a claim asks for the least or the greatest value.
STUDIES = {"queries": 0, "fixed_epochs": 0, "temperature": 1}


def _among(rows: pd.DataFrame, column: str, level: Any) -> pd.Series:
    values = rows[column]
    if isinstance(level, End) and len(rows):
        values = values.where(values != STUDIES[column]) if column in STUDIES else values
        level = values.min() if level is LEAST else values.max()
    return values.isin([level]) & values.notna()


def _selected(claim: Claim, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that the claim is about. Fixed values are selected first, so that LEAST and MOST are
    taken among the rows that remain."""
    for column, level in sorted(claim.where.items(), key=lambda item: isinstance(item[1], End)):
        rows = rows[_among(rows, column, level)]
    for column, a, b in claim.steps:
        first, second = _among(rows, column, a), _among(rows, column, b)
        rows = rows.assign(**{f"{column}_side": first})[first ^ second]
    return rows.dropna(subset=claim.value)


def _pairs(claim: Claim, rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair, with its `effect`, the standard `error` of that over test rows, and the
    index labels of the rows that it `used`."""
    if rows.empty:
        return rows
    sides = [f"{column}_side" for column, _, _ in claim.steps]
    keys = [*REPLICATE, *claim.evidence.keys, *sides]
    pairs = rows[keys].assign(
        effect=rows[claim.value].astype(float),
        error=rows.get(f"{claim.value}_error", 0.0),
        used=[(label,) for label in rows.index],
    )
    for (column, _, _), side in zip(claim.steps, sides, strict=True):
        keys = [key for key in keys if key not in (column, side)]
        both = pairs[pairs[side]].merge(pairs[~pairs[side]], on=keys)
        pairs = both[keys].assign(
            effect=both["effect_x"] - both["effect_y"],
            error=np.hypot(both["error_x"], both["error_y"]),
            used=both["used_x"] + both["used_y"],
        )
    return pairs


def interval(replicates: pd.DataFrame) -> tuple[float, float]:
    """A 95% interval, from a bootstrap over data sets, then seeds within each, then rows.

    Rows are resampled as normal noise of the stored standard errors. Resampling k values
    understates their variance by (k - 1) / k, which is undone. With few of them its quantiles are
    far too close as well, so the interval is Student's, with Satterthwaite's degrees of freedom.
    """
    rng = np.random.default_rng(0)

    def deviations(values: pd.Series) -> np.ndarray:
        return np.asarray((values - values.mean()) * np.sqrt(len(values) / max(1, len(values) - 1)))

    datasets = replicates.groupby("dataset")
    centres, count, draws = datasets["effect"].mean(), len(datasets), []
    for (_, own), shift in zip(datasets, deviations(centres), strict=True):
        seeds = rng.integers(len(own), size=(DRAWS * count, len(own)))
        effects, errors = shift + deviations(own["effect"]), own["error"].to_numpy()
        draws.append(rng.normal(effects[seeds], errors[seeds]).mean(1))
    chosen = rng.integers(count, size=DRAWS * count)
    variance = np.array(draws)[chosen, np.arange(len(chosen))].reshape(DRAWS, -1).mean(1).var()
    estimated = (
        (centres.sem() ** 2, count - 1),
        ((datasets["effect"].sem() ** 2).sum() / count**2, len(replicates) - count),
    )
    doubt = sum(part**2 / freedom for part, freedom in estimated if freedom)
    freedom = max(1, variance**2 / doubt) if doubt else np.inf
    half = stats.t.isf(0.025, freedom) * np.sqrt(variance)
    return float(centres.mean() - half), float(centres.mean() + half)


def _usable(claim: Claim, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows that can be evidence for the claim, and remarks on those that cannot."""
    if claim.value == "auroc" and "blind_auroc" in rows:
        failed = blind_failures(rows)
        if not failed:
            return rows, []
        remark = f"Left out, as the blind control fails: {', '.join(failed)}."
        return rows[~rows["dataset"].isin(failed)], [remark]
    if claim.value == "auroc" or "collapsed" not in rows:
        return rows, []
    unfit, fault = rows["collapsed"], "predict one class"
    if claim.value == "worst_group_accuracy" or claim.expect == "flat":
        # A model that nearly always gives one class has a poor worst group without any shortcut.
        unfit, fault = unfit | ~rows["beats_majority"], "do not beat the majority class"
    if not unfit.any():
        return rows, []
    return rows[~unfit], [f"Models left out, as they {fault}: {unfit.sum()}."]


def judge(claim: Claim, rows: pd.DataFrame | None, *, as_published: bool) -> dict[str, Any]:
    if rows is None or _pairs(claim, rows := _selected(claim, rows)).empty:
        return {"verdict": "not run", "replicates": 0, "remark": ""}
    datasets = rows["dataset"].nunique()
    rows, remarks = _usable(claim, rows)
    as_published = as_published and claim.tested_there and rows["dataset"].nunique() == datasets
    if (pairs := _pairs(claim, rows)).empty:
        return {"verdict": "inconclusive", "replicates": 0, "remark": " ".join(remarks)}
    # A replicate's models share their test rows, so their errors are averaged and not pooled.
    replicates = pairs.groupby(REPLICATE, as_index=False)[["effect", "error"]].mean()
    result = {"effect": replicates.groupby("dataset")["effect"].mean().mean()}
    holds = fails = False
    if len(replicates) > 1 or replicates["error"].any():
        low, high = result["ci_low"], result["ci_high"] = interval(replicates)
        if claim.expect == "flat":
            holds, fails = -FLAT <= low <= high <= FLAT, low > FLAT or high < -FLAT
        else:
            holds, fails = low > 0, high < 0
    used = rows.loc[pairs["used"].explode().unique()]
    if claim.value == "auroc" and "shuffled_auroc" in used and shuffled_failures(used):
        holds = fails = False
        remarks.append("The shuffled control fails.")
    verdict = "inconclusive"
    if holds:
        verdict = "reproduced" if as_published else "consistent"
    elif fails:
        verdict = "contradicted" if as_published else "inconsistent"
    return result | {"verdict": verdict, "replicates": len(replicates), "remark": " ".join(remarks)}


def described(claim: Claim) -> str:
    """The test, spelt out for the page."""

    def level(value: Any) -> str:
        return f"the {value.value}" if isinstance(value, End) else str(value)

    parts = [claim.value]
    parts += [f"{column}: {level(a)} less {level(b)}" for column, a, b in claim.steps]
    where = [
        f"{column} = {level(value)}"
        for column, value in claim.where.items()
        if (column, value) not in ORDINARY_MODEL.items()
    ]
    if where:
        parts.append(f"where {', '.join(where)}")
    expected = "above 0" if claim.expect == "greater" else f"within ±{FLAT}"
    return f"{'; '.join(parts)}. Expected: {expected}."


def ledger(
    evidence: Mapping[str, pd.DataFrame], standings: Mapping[str, Standing], scale: str
) -> pd.DataFrame:
    """A row for each claim of each paper."""
    lines = []
    for paper in PAPERS.values():
        for claim in paper.claims:
            name = claim.evidence.name
            standing = standings.get(name, Standing(whole=False, as_published=False))
            as_published = standing.whole and standing.as_published
            line = judge(claim, evidence.get(name), as_published=as_published)
            line |= {"paper": paper.title, "section": claim.section, "test": described(claim)}
            line |= {"claim": claim.text, "source": f"{paper.title}, {claim.section}"}
            line["scale"] = scale
            falls_short = not as_published or line["remark"]
            if scale == "paper" and line["verdict"] != "not run" and falls_short:
                line["scale"] += " (in part)" if standing.as_published else " (subset or stand-in)"
            lines.append(line)
    return pd.DataFrame(lines, columns=[*COLUMNS, "paper", "section", "test", "remark"])
