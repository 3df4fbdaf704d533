"""From a claim and its evidence to an effect, an interval and a verdict.

A replicate is one seed on one data set. The ledger is the table of all claims' verdicts.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from genvsdisc.metrics.controls import blind_failures, is_weak, shuffled_failures, trained_models
from genvsdisc.metrics.intervals import Estimate, holm
from genvsdisc.papers.claims import ORDINARY_MODEL, AtMost, Claim, End
from genvsdisc.papers.registry import PAPERS
from genvsdisc.plotting import style
from genvsdisc.report.pairs import REPLICATE, Pairs, paired, selected
from genvsdisc.store.specs.results import Departure

FLAT = 0.05
FLOOR = 0.1  # of a worst group's accuracy
WORST_GROUP = "worst_group_accuracy"
UTILITY = ("f1", "accuracy")
NOT_RUN, INCONCLUSIVE = "not run", "inconclusive"
HOLDS, FAILS = ("reproduced", "consistent"), ("contradicted", "inconsistent")
EXPECTED = {
    "greater": "above 0",
    "flat": f"within ±{FLAT}",
    "no worse": f"above -{FLAT}",
    "none": "0",
}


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


def is_leakage(claim: Claim) -> bool:
    return "attack" in claim.evidence.parts and claim.value not in UTILITY


def departures_of(claim: Claim, departures: Iterable[Departure]) -> list[Departure]:
    return [d for d in departures if not d.paradigms or claim.paradigms & set(d.paradigms)]


def _usable(claim: Claim, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows that can be evidence for the claim, and remarks on those that cannot."""
    remarks = []
    if is_leakage(claim) and (failed := blind_failures(rows)):
        remarks.append(f"Left out, as the blind control fails: {', '.join(failed)}.")
        rows = rows[~rows["dataset"].isin(failed)]
    if claim.value != WORST_GROUP:
        return rows, remarks
    # A model that has not learned has a poor worst group without any shortcut.
    if (weak := is_weak(rows)).any():
        remarks.append(f"Models left out, as they have not learned: {weak.sum():,}.")
        rows = rows[~weak]
    if claim.steps and len(pairs := paired(claim, rows, claim.steps[:1])):
        low = (rows[WORST_GROUP] < FLOOR).to_numpy()
        plus, minus = pairs.positions("plus")[:, 0], pairs.positions("minus")[:, 0]
        if (at_floor := low[plus] & low[minus]).any():
            remarks.append(
                f"Pairs left out, as both worst groups are under {FLOOR}, where no gap can show: "
                f"{at_floor.sum():,} of {len(pairs):,}."
            )
            rows = rows.drop(rows.index[[*plus[at_floor], *minus[at_floor]]])
    return rows, remarks


def _on_learning(used: pd.DataFrame) -> list[str]:
    if "learned" not in used or "paradigm" not in used:
        return []
    remarks = []
    for paradigm, models in trained_models(used).groupby("paradigm", sort=False):
        weak, name = is_weak(models).sum(), style.label(paradigm)
        if weak == len(models):
            remarks.append(f"No {name} model learned.")
        elif weak:
            remarks.append(f"{weak:,} of the {len(models):,} {name} models did not learn.")
    return remarks


def _room(claim: Claim, found: Estimate) -> float:
    """How far the effect lies inside the range that the claim expects. Outside, it is negative."""
    if claim.expect == "flat":
        return FLAT - abs(found.effect)
    return found.effect + (FLAT if claim.expect == "no worse" else 0)


def judge(claim: Claim, rows: pd.DataFrame | None, *, as_published: bool) -> Judgement:
    if rows is None or not len(paired(claim, rows := selected(claim, rows))):
        return Judgement(NOT_RUN)
    return judge_selected(claim, rows, as_published=as_published)


def judge_selected(claim: Claim, rows: pd.DataFrame, *, as_published: bool) -> Judgement:
    datasets, run = rows["dataset"].nunique(), len(rows.drop_duplicates(REPLICATE))
    rows, remarks = _usable(claim, rows)
    if not len(pairs := paired(claim, rows)):
        return Judgement(INCONCLUSIVE, remarks=remarks)
    as_published = as_published and claim.tested_there and rows["dataset"].nunique() == datasets
    holds, fails = (words[0 if as_published else 1] for words in (HOLDS, FAILS))
    found, used = pairs.estimate(claim.value), pairs.used
    replicates = len(pairs.table.drop_duplicates(REPLICATE))
    remarks += _on_learning(used)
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


def described(claim: Claim) -> str:
    """The test, spelt out for the page."""

    def level(value: object) -> str:
        if isinstance(value, AtMost):
            return f"at most {value.limit}"
        if isinstance(value, tuple):
            return " or ".join(map(str, value))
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
    return f"{'; '.join(parts)}. Expected: {EXPECTED[claim.expect]}."


def ledger(
    evidence: Mapping[str, pd.DataFrame], departures: Mapping[str, Sequence[Departure]]
) -> dict[Claim, Judgement]:
    """Every claim of every paper. Holm's correction is over all that have an interval."""
    judged = {}
    for claim in (claim for paper in PAPERS.values() for claim in paper.claims):
        name = claim.evidence.name
        as_published = not departures_of(claim, departures.get(name, ()))
        judged[claim] = judge(claim, evidence.get(name), as_published=as_published)
    tested = [claim for claim, own in judged.items() if own.p_value is not None]
    rejects = holm(pd.Series([judged[claim].p_value for claim in tested], dtype=float))
    for claim, survives in zip(tested, rejects, strict=True):
        if judged[claim].verdict != INCONCLUSIVE:
            judged[claim] = replace(judged[claim], survives_holm=bool(survives))
    return judged


def as_table(
    judged: Mapping[Claim, Judgement], departures: Mapping[str, Sequence[Departure]], scale: str
) -> pd.DataFrame:
    """The rows of claims.csv."""
    lines = []
    for paper in PAPERS.values():
        for claim in paper.claims:
            own, (low, high) = judged[claim], judged[claim].interval or (None, None)
            departs = departures_of(claim, departures.get(claim.evidence.name, ()))
            partial = scale == "paper" and departs and own.verdict != NOT_RUN
            lines.append(
                {
                    "claim": claim.text,
                    "source": f"{paper.title}, {claim.section}",
                    "verdict": own.verdict,
                    "effect": own.effect,
                    "ci_low": low,
                    "ci_high": high,
                    "replicates": own.replicates,
                    "scale": f"{scale} (subset or stand-in)" if partial else scale,
                    "survives_holm": own.survives_holm,
                    "remark": " ".join(own.remarks),
                }
            )
    return pd.DataFrame(lines).astype(dict.fromkeys(("effect", "ci_low", "ci_high"), float))
