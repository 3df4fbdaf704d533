"""The answers that open the report. Every number and verdict in them comes from the ledger, or
from the snapshot."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from genvsdisc.data import catalogue
from genvsdisc.papers.claims import Claim
from genvsdisc.papers.records import Paper
from genvsdisc.papers.registry import PAPERS
from genvsdisc.report.specs import Kept
from genvsdisc.report.verdicts import NOT_RUN, Judgement, is_leakage, lesser_depth

PHRASES = {
    "reproduced": "is reproduced",
    "contradicted": "is contradicted",
    "consistent": "holds",
    "inconsistent": "fails",
    "inconclusive": "is left open",
    NOT_RUN: "was not tested",
}
Judged = Mapping[Claim, Judgement]
Snapshot = Mapping[str, Kept]


@dataclass(frozen=True)
class Answer:
    paper: Paper
    claim: str
    verdict: str
    phrase: str
    evidence: list[str]


def gap(own: Judgement | Kept) -> str:
    if own.effect is None or own.interval is None:
        return "no interval"
    low, high = own.interval
    return f"gap {own.effect:z.2f}, 95% interval {low:z.2f} to {high:z.2f}"


def headlines(paper: Paper) -> list[Claim]:
    return [claim for claim in paper.claims if claim.headline]


def _measured(claim: Claim, own: Judgement) -> Iterator[str]:
    assert claim.headline
    if own.pairs is None:
        return
    yield claim.headline.measure.format(*own.pairs.means(claim.value))
    if is_leakage(claim):
        names = own.pairs.used["dataset"].unique()
        where = catalogue.title(names[0]) if len(names) == 1 else f"{len(names)} data sets"
        first, second = own.pairs.means("accuracy")
        yield f"Their accuracies on {where} are {first:.0%} and {second:.0%}."
    if depth := lesser_depth(claim, own.pairs.used):
        layers = "one layer" if depth == 1 else f"{depth} layers"
        yield f"These models have {layers}, where the paper's have {claim.paper_layers}."


def _answer(paper: Paper, judged: Judged, snapshot: Snapshot) -> Answer:
    first, *others = headlines(paper)
    assert first.headline
    evidence = list(_measured(first, judged[first]))
    if kept := snapshot.get(first.text):
        evidence.append(f"In our larger run it {PHRASES[kept.verdict]}.")
    for claim in others:
        assert claim.headline
        own, kept = judged[claim], snapshot.get(claim.text)
        size = f" ({gap(own)})" if own.interval else ""
        beside = f", and {PHRASES[kept.verdict]} in our larger run" if kept else ""
        evidence.append(
            f"The paper also says that {claim.headline.text}. "
            f"That {PHRASES[own.verdict]} here{size}{beside}."
        )
    verdict = judged[first].verdict
    phrase = f"That {PHRASES[verdict]} {first.headline.setting}."
    return Answer(paper, first.headline.text, verdict, phrase, evidence)


def answers(judged: Judged, snapshot: Snapshot) -> list[Answer]:
    return [_answer(paper, judged, snapshot) for paper in PAPERS.values() if headlines(paper)]


def corrections(judged: Judged, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Each one that this run or the snapshot bears out, with what both found."""
    for claim, own in judged.items():
        if claim.correction is None:
            continue
        runs: dict[str, Judgement | Kept] = {"this run": own} if own.interval else {}
        if (kept := snapshot.get(claim.text)) and kept.interval:
            runs["our larger run"] = kept
        bear_out = [
            x for x in runs.values() if x.interval and x.interval[1] < claim.correction.below
        ]
        if not bear_out:
            continue
        sign, found = 1 if claim.correction.below else -1, []
        for name, run in runs.items():
            low, high = sorted(sign * end for end in run.interval or ())
            doubt = "" if run in bear_out else ", which does not bear this out"
            found.append(
                f"{sign * (run.effect or 0):.2f} ({low:.2f} to {high:.2f}) in {name}{doubt}"
            )
        evidence = f"{claim.correction.measure}: {'; '.join(found)}."
        if claim.correction.below == 0 and not any(run.survives_holm for run in bear_out):
            evidence += " With so many claims tested, that may be chance."
        yield claim.correction.text, evidence
