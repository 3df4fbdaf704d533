"""Each claim again, under each of the other reasonable choices."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from genvsdisc.metrics.controls import is_weak
from genvsdisc.models.registry import PARADIGM_OF
from genvsdisc.papers.claims import Claim
from genvsdisc.report.choices import CHOICES, ONLY_LEARNED, STRONGEST, Choice
from genvsdisc.report.pairs import REPLICATE, paired, selected
from genvsdisc.report.verdicts import NOT_RUN, UTILITY, Judgement, judge_selected

NOT_APPLICABLE = "not applicable"
COLUMNS = ["claim", "choice", "effect", "ci_low", "ci_high", "verdict", "n_train"]
REPLACED = {"gbm_logits": "strongest", "gbm_probs": "strongest_probabilities"}  # the paper's GBMs

Table = dict[Claim, dict[str, Judgement]]  # by claim, and then by the name of a choice


def with_strongest(further: pd.DataFrame) -> pd.DataFrame:
    """The results of every attack, with the strongest in the place of each GBM."""
    others = further[~further["attack"].isin(list(REPLACED))]
    return others.assign(attack=others["attack"].replace({v: k for k, v in REPLACED.items()}))


def _can_change(claim: Claim, choice: Choice, rows: pd.DataFrame, affected: Sequence[str]) -> bool:
    if choice is ONLY_LEARNED:
        return "learned" in rows and bool(is_weak(rows).any())
    if not affected or not rows["paradigm"].map(PARADIGM_OF).isin(affected).any():
        return False
    if choice.part == "training":
        return "fixed_epochs" not in rows or not rows["fixed_epochs"].all()
    if choice is STRONGEST:
        replaced = rows["attack"].isin(list(REPLACED))
        ranks_attacks = any(column == "attack" for column, _, _ in claim.steps)
        if not (replaced.all() if ranks_attacks else replaced.any()):
            return False
    return claim.value not in UTILITY  # no attack and no sum changes a prediction


def _under(
    claim: Claim, choice: Choice, rows: pd.DataFrame, other: pd.DataFrame | None
) -> Judgement:
    """`rows` are the claim's own. `other` is all of its evidence under the choice."""
    if choice is ONLY_LEARNED:
        return judge_selected(claim, rows[~is_weak(rows)], as_published=False)
    keys = [*REPLICATE, *claim.evidence.keys]
    sides = [f"{column}_side" for column, _, _ in claim.steps]
    if other is None:
        return Judgement(NOT_RUN)
    # The very same cells, so that "the fewest rows" means what it did.
    again = other.dropna(subset=claim.value).merge(rows[[*keys, *sides]], on=keys)
    whole, part = len(paired(claim, rows)), paired(claim, again)
    if not len(part):
        return Judgement(NOT_RUN)
    before = rows.merge(again[keys], on=keys)
    if again.merge(before, on=[*keys, claim.value]).shape[0] == len(again):
        return Judgement(NOT_APPLICABLE if len(part) == whole else NOT_RUN)
    found = judge_selected(claim, again, as_published=False)
    if len(part) == whole:
        return found
    usual = judge_selected(claim, before, as_published=False)
    effect = "" if usual.effect is None else f", at {usual.effect:+.3f}"
    remark = (
        f"Run on {len(part):,} of {whole:,} pairs, on which the paper's choices are "
        f"{usual.verdict}{effect}."
    )
    return replace(found, remarks=[remark, *found.remarks], on_same_pairs=usual.verdict)


def _evidence_under(
    claim: Claim, choice: Choice, evidence: Mapping[str, pd.DataFrame], affected: Sequence[str]
) -> pd.DataFrame | None:
    rows = evidence[claim.evidence.name]
    changed = evidence.get(f"{claim.evidence.name}/{choice.name}")
    if choice is STRONGEST and (rows["attack"] == "strongest").any():  # a study that has it already
        changed = rows
    if changed is None:
        return None
    if choice is STRONGEST:
        return with_strongest(changed)
    untouched = ~rows["paradigm"].map(PARADIGM_OF).isin(affected)
    return pd.concat([rows[untouched], changed], ignore_index=True)


def sensitivity(
    judged: Mapping[Claim, Judgement],
    evidence: Mapping[str, pd.DataFrame],
    affected: Mapping[str, Sequence[str]],
) -> Table:
    """A choice departs from the paper, so its verdict is never `reproduced` or `contradicted`."""
    table: Table = {}
    for stated, usual in judged.items():
        table[stated] = dict.fromkeys((choice.name for choice in CHOICES), Judgement(NOT_RUN))
        if usual.verdict == NOT_RUN:
            continue
        claim = usual.tested or stated
        rows = selected(claim, evidence[claim.evidence.name])
        for choice in CHOICES:
            role = f"{claim.evidence.name}/{choice.name}"
            found = Judgement(NOT_APPLICABLE)
            if _can_change(claim, choice, rows, affected.get(role, ())):
                other = _evidence_under(claim, choice, evidence, affected.get(role, ()))
                found = _under(claim, choice, rows, other)
            if choice is ONLY_LEARNED and found.effect == usual.effect and usual.effect is not None:
                found = Judgement(NOT_APPLICABLE)  # those models were already left out
            table[stated][choice.name] = found
    return table


def as_table(table: Table) -> pd.DataFrame:
    """The rows of sensitivity.csv."""
    lines = [
        (claim.text, choice, own.effect, *(own.interval or (None, None)), own.verdict, n_train)
        for claim, by_choice in table.items()
        for choice, whole in by_choice.items()
        for n_train, own in {"": whole, **whole.by_rows}.items()
    ]
    return pd.DataFrame(lines, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[2:5], float))


def _outcome(verdict: str) -> str:
    return {"reproduced": "consistent", "contradicted": "inconsistent"}.get(verdict, verdict)


def changes(usual: Judgement, by_choice: Mapping[str, Judgement]) -> dict[str, Judgement]:
    """The choices under which the verdict is another than the usual one on the same models."""
    return {
        name: own
        for name, own in by_choice.items()
        if own.verdict
        not in (own.on_same_pairs or _outcome(usual.verdict), NOT_RUN, NOT_APPLICABLE)
    }
