"""From a claim and its evidence to an effect, an interval and a verdict."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.artefacts.controls import blind_failures, shuffled_failures
from genvsdisc.plan.report import Standing
from genvsdisc.report.claims import CLAIMS, LEAST, UNMITIGATED, Claim, End
from genvsdisc.report.evidence import KEYS

FLAT = 0.05
DRAWS = 4000
REPLICATE = ["dataset", "seed"]
COLUMNS = ["claim", "source", "verdict", "effect", "ci_low", "ci_high", "replicates", "scale"]
WORDS = {True: ("reproduced", "contradicted"), False: ("consistent", "inconsistent")}
# A study's rows have more than these in its column, and all other rows have just that.
STUDIES = {"queries": 0, "fixed_epochs": 0, "temperature": 1}


def _among(rows: pd.DataFrame, column: str, level: Any) -> pd.Series:
    values = rows[column]
    if isinstance(level, End):
        if column in STUDIES:
            values = values.where(values != STUDIES[column])
        return (
            values == (values.min() if level is LEAST else values.max())
            if len(rows)
            else values.isna()
        )
    return values.isin(level if isinstance(level, tuple) else [level])


def _selected(claim: Claim, rows: pd.DataFrame) -> pd.DataFrame:
    """Named levels come first, so that an end is that of the rows which they leave."""
    for column, level in sorted(claim.where.items(), key=lambda item: isinstance(item[1], End)):
        rows = rows[_among(rows, column, level)]
    for column, a, b in claim.steps:
        sides = _among(rows, column, a), _among(rows, column, b)
        rows = (
            rows[sides[0] ^ sides[1]].assign(**{f"{column}_side": sides[0]}) if len(rows) else rows
        )
    return rows.dropna(subset=claim.value)


def _pairs(claim: Claim, rows: pd.DataFrame) -> pd.DataFrame:
    """With `effect`, its standard `error` over rows, and the `used` rows' labels."""
    if rows.empty:
        return rows
    sides = [f"{column}_side" for column, _, _ in claim.steps]
    keys = [*REPLICATE, *KEYS[claim.evidence], *sides]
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
    """95%, by resampling data sets, then seeds within each, then rows.

    Rows are resampled as normal noise of the stored standard errors. Deviations are widened by
    sqrt(k / (k - 1)), since resampling k values understates their variance by that much.
    """
    rng = np.random.default_rng(0)

    def widened(values: np.ndarray) -> np.ndarray:
        factor = np.sqrt(len(values) / max(1, len(values) - 1))
        return np.asarray(values.mean() + (values - values.mean()) * factor)

    datasets = [own for _, own in replicates.groupby("dataset")]
    centres, draws = widened(np.array([own["effect"].mean() for own in datasets])), []
    for own, centre in zip(datasets, centres, strict=True):
        effects = widened(own["effect"].to_numpy()) - own["effect"].mean() + centre
        seeds = rng.integers(len(own), size=(DRAWS * len(datasets), len(own)))
        draws.append(rng.normal(effects[seeds], own["error"].to_numpy()[seeds]).mean(1))
    chosen = rng.integers(len(datasets), size=DRAWS * len(datasets))
    means = np.array(draws)[chosen, np.arange(len(chosen))].reshape(DRAWS, -1).mean(1)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def _usable(claim: Claim, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    if claim.value == "auroc" and "blind_auroc" in rows:
        failed = blind_failures(rows)
        remarks = [f"Left out, as the blind control fails: {', '.join(failed)}."] * bool(failed)
        return rows[~rows["dataset"].isin(failed)], remarks
    if claim.value != "auroc" and "collapsed" in rows and (count := rows["collapsed"].sum()):
        return rows[~rows["collapsed"]], [f"Left out, as they predict one class: {count} models."]
    return rows, []


def judge(claim: Claim, rows: pd.DataFrame | None, *, as_published: bool) -> dict[str, Any]:
    if rows is None or _pairs(claim, rows := _selected(claim, rows)).empty:
        return {"verdict": "not run", "replicates": 0, "remark": ""}
    rows, remarks = _usable(claim, rows)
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
    verdict = WORDS[as_published][int(fails)] if holds or fails else "inconclusive"
    return result | {"verdict": verdict, "replicates": len(replicates), "remark": " ".join(remarks)}


def described(claim: Claim) -> str:
    def level(value: Any) -> str:
        if isinstance(value, tuple):
            return " or ".join(value)
        return f"the {value.value}" if isinstance(value, End) else str(value)

    steps = "".join(f"; {column}: {level(a)} less {level(b)}" for column, a, b in claim.steps)
    where = [f"{k} = {level(v)}" for k, v in claim.where.items() if UNMITIGATED.get(k, ...) != v]
    expected = "above 0" if claim.expect == "greater" else f"within ±{FLAT}"
    return (
        f"{claim.value}{steps}{'; where ' * bool(where)}{', '.join(where)}. Expected: {expected}."
    )


def ledger(
    evidence: Mapping[str, pd.DataFrame], standings: Mapping[str, Standing], scale: str
) -> pd.DataFrame:
    lines = []
    for claim in CLAIMS:
        standing = standings.get(claim.evidence, Standing(whole=False, as_published=False))
        own = standing.whole and standing.as_published
        result = judge(claim, evidence.get(claim.evidence), as_published=own)
        partial = scale == "paper" and not own and result["verdict"] != "not run"
        reason = " (in part)" if standing.as_published else " (subset or stand-in)"
        names = {"claim": claim.text, "source": claim.source, "scale": scale + reason * partial}
        lines.append(names | result | {"test": described(claim)})
    return pd.DataFrame(lines, columns=[*COLUMNS, "test", "remark"])
