"""From a claim and its evidence to an effect, an interval and a verdict.

A replicate is one seed on one data set.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from genvsdisc.metrics.controls import blind_failures, is_weak, shuffled_failures, trained_models
from genvsdisc.metrics.intervals import Estimate
from genvsdisc.papers.claims import Claim
from genvsdisc.plotting import style
from genvsdisc.report.pairs import REPLICATE, Pairs, paired, selected

FLAT = 0.05
WORST_GROUP = "worst_group_accuracy"
UTILITY = ("f1", "accuracy")
NOT_RUN, INCONCLUSIVE = "not run", "inconclusive"
ON_DEPTH = "The paper's models have"  # starts a remark
HOLDS, FAILS = ("reproduced", "consistent"), ("contradicted", "inconsistent")


@dataclass(frozen=True)
class Judgement:
    verdict: str
    effect: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None  # the least risk at which an interval would still decide
    replicates: int = 0
    remarks: Sequence[str] = ()
    pairs: Pairs | None = field(default=None, repr=False)
    survives_holm: bool | None = None  # None unless the verdict rests on an interval
    on_same_pairs: str = ""  # if another choice was run on only some pairs: the usual verdict there
    by_rows: Mapping[str, "Judgement"] = field(default_factory=dict)  # for each number of rows
    tested: Claim | None = None  # the claim, or its stand-in


def is_leakage(claim: Claim) -> bool:
    return "attack" in claim.evidence.parts and claim.value not in UTILITY


def _unstepped(claim: Claim, *columns: str) -> list[str]:
    """Those of the columns over whose levels the claim's pairs are averaged."""
    stepped = {column for column, _, _ in claim.steps}
    return [name for name in columns if name in claim.evidence.keys and name not in stepped]


def _level(column: str, value: Any) -> str:
    if column == "n_train":
        return "all rows" if value == float("inf") else f"{value:,.0f} rows"
    if column == "correlation":
        return style.correlation_label(value)
    return style.label(value) if column == "paradigm" else str(value)


def _without_undertrained(claim: Claim, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leaves out each number of rows, size or paradigm at which most models on one side of the
    comparison are undertrained. Leaving out single models would favour the rest of their side."""
    if "undertrained" not in rows:
        return rows, []
    columns = _unstepped(claim, "n_train", "size", "paradigm")
    sides = [f"{column}_side" for column, _, _ in claim.steps]
    varying = [column for column in columns if rows[column].nunique() > 1]
    kept, remarks = pd.Series(True, rows.index), []
    for _, side in rows.groupby([*columns, *sides], observed=True):
        models = trained_models(side)
        if (count := models["undertrained"].sum()) > len(models) / 2:
            kept &= (rows[columns] != side[columns].iloc[0]).any(axis=1)
            where = ", ".join(_level(x, side[x].iloc[0]) for x in varying if x != "paradigm")
            remarks.append(
                f"No evidence{f' at {where}' if where else ''} from "
                f"{style.label(side['paradigm'].iloc[0])}: {count} of its {len(models)} models are "
                "undertrained."
            )
    return rows[kept], remarks


def _usable(claim: Claim, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows that can be evidence for the claim, and remarks on those that cannot."""
    rows, remarks = _without_undertrained(claim, rows)
    if is_leakage(claim) and (failed := blind_failures(rows)):
        remarks.append(f"Left out, as the blind control fails: {', '.join(failed)}.")
        rows = rows[~rows["dataset"].isin(failed)]
    # A model that has not learned has a poor worst group without any shortcut.
    if claim.value == WORST_GROUP and (weak := is_weak(rows)).any():
        remarks.append(f"Models left out, as they have not learned: {weak.sum():,}.")
        rows = rows[~weak]
    return rows, remarks


def lesser_depth(claim: Claim, used: pd.DataFrame) -> int | None:
    """The most layers among these models, if the paper makes its claim about deeper ones."""
    if claim.paper_layers and (deepest := used["layers"].max()) < claim.paper_layers:
        return int(deepest)
    return None


def _on_models(claim: Claim, used: pd.DataFrame) -> Iterator[str]:
    if "learned" not in used or "paradigm" not in used:
        return
    for paradigm, models in trained_models(used).groupby("paradigm", sort=False):
        undertrained = int(models["undertrained"].sum()) if "undertrained" in models else 0
        counts = {
            "fit their members but not other rows": is_weak(models).sum() - undertrained,
            "are undertrained": undertrained,
        }
        if found := [f"{count:,} {what}" for what, count in counts.items() if count]:
            yield f"Of {len(models):,} {style.label(paradigm)} models, {' and '.join(found)}."
    named = claim.where.get("paradigm")
    if isinstance(named, tuple) and (
        absent := [x for x in named if x not in set(used["paradigm"])]
    ):
        yield f"Judged without {', '.join(map(style.label, absent))}."
    if depth := lesser_depth(claim, used):
        yield f"{ON_DEPTH} {claim.paper_layers} layers, and these at most {depth}."


def _room(claim: Claim, found: Estimate) -> float:
    """How far the effect lies inside the range that the claim expects. Outside, it is negative."""
    if claim.expect == "flat":
        return FLAT - abs(found.effect)
    return found.effect + (FLAT if claim.expect == "no worse" else 0)


def _pooled(claim: Claim, rows: pd.DataFrame, *, as_published: bool) -> Judgement:
    run, everything = len(rows.drop_duplicates(REPLICATE)), len(rows)
    rows, remarks = _usable(claim, rows)
    if not len(pairs := paired(claim, rows)):
        return Judgement(INCONCLUSIVE, remarks=remarks)
    as_published = as_published and claim.tested_there and len(rows) == everything
    holds, fails = (words[0 if as_published else 1] for words in (HOLDS, FAILS))
    found, used = pairs.estimate(claim.value), pairs.used
    replicates = len(pairs.table.drop_duplicates(REPLICATE))
    remarks += _on_models(claim, used)
    result = Judgement(INCONCLUSIVE, found.effect, None, None, replicates, remarks, pairs)
    if claim.expect == "none":
        return replace(result, verdict=fails if found.effect else holds)
    if not found.has_interval:
        return result
    if claim.value == WORST_GROUP and replicates == 1 < run:
        # It was chosen by its own result, and an interval on it would hide the others' spread.
        remarks.append("Only one seed is left, which cannot decide.")
        return result
    if found.units == 1:
        remarks.append("With one seed, the interval covers only the choice of rows.")
    room = _room(claim, found)
    result = replace(result, interval=found.interval(*claim.effect_range), p_value=1.0)
    if is_leakage(claim) and shuffled_failures(used):
        remarks.append("The shuffled control fails.")
        return result
    result = replace(result, p_value=found.p_value(abs(room)))
    if abs(room) <= found.margin():
        return result
    return replace(result, verdict=holds if room > 0 else fails)


def _apart(
    claim: Claim, rows: pd.DataFrame, column: str, *, as_published: bool
) -> dict[Any, Judgement]:
    """By the column's level. It is empty unless the claim's pairs have several."""
    if not (claim.evidence.parts and _unstepped(claim, column)):
        return {}
    parts = {level: part for level, part in rows.groupby(column) if len(paired(claim, part))}
    if len(parts) < 2:
        return {}
    judged = judge_selected if column == "n_train" else _pooled  # its attacks may disagree too
    return {key: judged(claim, part, as_published=as_published) for key, part in parts.items()}


def _disagree(column: str, parts: Mapping[Any, Judgement]) -> bool:
    """Attacks are never averaged across opposite signs. Other parts must be decided both ways."""
    if column == "attack":
        return len({own.effect > 0 for own in parts.values() if own.effect}) > 1
    verdicts = {own.verdict for own in parts.values()}
    return not (verdicts.isdisjoint(HOLDS) or verdicts.isdisjoint(FAILS))


def judge_selected(claim: Claim, rows: pd.DataFrame, *, as_published: bool) -> Judgement:
    """A mean over parts that point opposite ways says nothing, so each is judged apart first."""
    whole = _pooled(claim, rows, as_published=as_published)
    for column in ("n_train", "correlation", "attack"):
        parts = _apart(claim, rows, column, as_published=as_published)
        if column == "n_train":
            named = {"full" if n == float("inf") else f"{n:.0f}": own for n, own in parts.items()}
            whole = replace(whole, by_rows=named)
        disagree = _disagree(column, parts)
        if not (disagree or (parts and column == "correlation")):
            continue
        listed = "; ".join(
            f"{_level(column, level)}, {own.verdict} at {own.effect:+.3f}"
            for level, own in parts.items()
            if own.effect is not None
        )
        lead = "Its parts disagree, so they are not pooled" if disagree else "Its parts"
        whole = replace(whole, remarks=[f"{lead}: {listed}.", *whole.remarks])
        if disagree:
            whole = replace(whole, verdict=INCONCLUSIVE, effect=None, interval=None, p_value=1.0)
    return whole


def judge(claim: Claim, rows: pd.DataFrame | None, *, as_published: bool) -> Judgement:
    if rows is None or not len(paired(claim, rows := selected(claim, rows))):
        return Judgement(NOT_RUN, tested=claim)
    return replace(judge_selected(claim, rows, as_published=as_published), tested=claim)
