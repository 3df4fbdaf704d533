"""The ledger: the table of all claims' verdicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from genvsdisc.data import catalogue
from genvsdisc.metrics.intervals import holm
from genvsdisc.papers.claims import ORDINARY_MODEL, AtMost, Claim, End
from genvsdisc.papers.registry import PAPERS
from genvsdisc.report.verdicts import FLAT, INCONCLUSIVE, NOT_RUN, Judgement, judge
from genvsdisc.store.specs.results import Departure

Departures = Mapping[str, Sequence[Departure]]  # by the name of the evidence

EXPECTED = {
    "greater": "above 0",
    "flat": f"within ±{FLAT}",
    "no worse": f"above -{FLAT}",
    "none": "0",
}


def worded(claim: Claim, own: Judgement) -> str:
    """With the data that it was judged on, if those stood in for the data that it names."""
    if own.pairs is None or own.tested is None or own.tested.evidence == claim.evidence:
        return claim.text
    titles = ", ".join(map(catalogue.title, own.pairs.used["dataset"].unique()))
    return f"{claim.text} (judged on {titles})"


def departures_of(claim: Claim, departures: Departures) -> list[Departure]:
    own: Iterable[Departure] = departures.get(claim.evidence.name, ())
    return [d for d in own if not d.paradigms or claim.paradigms & set(d.paradigms)]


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


def _judged(
    claim: Claim, evidence: Mapping[str, pd.DataFrame], departures: Departures
) -> Judgement:
    kinds = {departure.kind for departure in departures_of(claim, departures)}
    own = judge(claim, evidence.get(claim.evidence.name), as_published=not kinds)
    if claim.stand_in and (own.verdict == NOT_RUN or kinds & {"scale", "size"}):
        other = judge(
            claim.stand_in, evidence.get(claim.stand_in.evidence.name), as_published=False
        )
        return own if other.verdict == NOT_RUN else other
    return own


def ledger(evidence: Mapping[str, pd.DataFrame], departures: Departures) -> dict[Claim, Judgement]:
    """Every claim of every paper. Holm's correction is over the findings that have an interval."""
    claims = (claim for paper in PAPERS.values() for claim in paper.claims)
    judged = {claim: _judged(claim, evidence, departures) for claim in claims}
    tested = [c for c, own in judged.items() if own.p_value is not None and not c.is_identity]
    rejects = holm(pd.Series([judged[claim].p_value for claim in tested], dtype=float))
    for claim, survives in zip(tested, rejects, strict=True):
        if judged[claim].verdict != INCONCLUSIVE:
            judged[claim] = replace(judged[claim], survives_holm=bool(survives))
    return judged


def as_table(judged: Mapping[Claim, Judgement], departures: Departures, scale: str) -> pd.DataFrame:
    """The rows of claims.csv: each claim, and then the same at each number of training rows."""
    lines = []
    for paper in PAPERS.values():
        for claim in paper.claims:
            whole = judged[claim]
            departs = departures_of(whole.tested or claim, departures)
            partial = scale == "paper" and departs and whole.verdict != NOT_RUN
            untested = [] if claim.tested_there else ["The paper does not run this test."]
            other_data = [d.text for d in departs if d.kind == "data" and whole.verdict != NOT_RUN]
            for n_train, own in {"": whole, **whole.by_rows}.items():
                low, high = own.interval or (None, None)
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
                        "remark": " ".join([*own.remarks, *untested, *other_data]),
                        "n_train": n_train,
                        "kind": "identity" if claim.is_identity else "finding",
                    }
                )
    return pd.DataFrame(lines).astype(dict.fromkeys(("effect", "ci_low", "ci_high"), float))
