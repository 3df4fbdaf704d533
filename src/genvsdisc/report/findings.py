"""The sentences that open the report. Every number and verdict in them comes from the ledger."""

from collections.abc import Iterable, Mapping

import pandas as pd

from genvsdisc.metrics.controls import MODEL_COLUMNS, is_weak, trained_models
from genvsdisc.models.registry import SCORINGS
from genvsdisc.papers.claims import ORDINARY_MODEL, Claim
from genvsdisc.papers.records import Paper
from genvsdisc.papers.registry import PAPERS
from genvsdisc.plotting import style
from genvsdisc.report import sensitivity
from genvsdisc.report.verdicts import FAILS, HOLDS, NOT_RUN, Judgement, lesser_depth

PHRASES = {
    "reproduced": "we reproduce",
    "contradicted": "our results contradict",
    "consistent": "holds here",
    "inconsistent": "fails here",
    "inconclusive": "our results leave open",
    NOT_RUN: "has not been run",
}
LEAKAGE = (
    "A classifier leaks if an attacker can tell its members, the texts that it was trained on, "
    "from other texts, and AUROC measures that from 0.5 (guessing) to 1 (always right)"
)


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def _on_models(attacks: pd.DataFrame | None) -> list[str]:
    if attacks is not None:
        usual = (attacks[list(ORDINARY_MODEL)] == pd.Series(ORDINARY_MODEL)).all(axis=1)
        attacks = attacks[usual & (attacks["attack"] == "gbm_logits")]
    if attacks is None or attacks.empty:
        return [f"{LEAKAGE}.", "No text classifier has been trained and attacked yet."]
    # The means are over the settings that have the most paradigms, so that they can be compared.
    setting = [name for name in MODEL_COLUMNS if name != "paradigm"]
    present = attacks.groupby(setting, observed=True)["paradigm"].transform("nunique")
    attacks = attacks[present == present.max()].sort_values(
        "paradigm", key=lambda names: names.map(list(SCORINGS).index), kind="stable"
    )
    leakage = []
    for name, auroc in attacks.groupby("paradigm", sort=False)["auroc"].mean().items():
        gloss = SCORINGS[str(name)].gloss
        leakage.append(f"{auroc:.2f} for {style.label(name)}" + (f" ({gloss})" if gloss else ""))
    models, datasets = trained_models(attacks), attacks["dataset"].unique()
    means = models.groupby("paradigm", sort=False)["accuracy"].mean()
    accuracies = _listed(f"{x:.2f} for {style.label(name)}" for name, x in means.items())
    where = style.title(datasets[0]) if len(datasets) == 1 else f"{len(datasets)} data sets"
    return [
        f"{LEAKAGE}: on {where}, an attack on a model's logits (its raw class scores) averages "
        f"{_listed(leakage)}.",
        f"Their mean accuracy is {accuracies}, where always answering the commonest class scores "
        f"{models['majority_accuracy'].mean():.2f}, and {is_weak(models).sum():,} of the "
        f"{len(models):,} models do no better than guessing.",
    ]


def _on_paper(paper: Paper, judged: Mapping[Claim, Judgement]) -> list[str]:
    clauses = []
    for claim in (claim for claim in paper.claims if claim.headline):
        own = judged[claim]
        clause = f"that {claim.headline}, which {PHRASES[own.verdict]}"
        if own.interval and own.effect is not None:
            clause += " (gap {:+.2f}, 95% interval {:+.2f} to {:+.2f})".format(
                own.effect, *own.interval
            )
        if own.pairs and (depth := lesser_depth(claim, own.pairs.used)):
            clause += f" at a depth of {depth}, where the paper's is {claim.paper_layers}"
        clauses.append(clause)
    return [f"The {paper.title.lower()} claims {', and '.join(clauses)}."] if clauses else []


def _tally(judged: Mapping[Claim, Judgement], varied: sensitivity.Table) -> str:
    judged = {claim: own for claim, own in judged.items() if not claim.is_identity}
    run = [own for own in judged.values() if own.verdict != NOT_RUN]
    if not run:
        return f"None of the {len(judged)} empirical claims has been tested yet."
    holds, fails = (sum(own.verdict in words for own in run) for words in (HOLDS, FAILS))
    fragile = sum(own.survives_holm is False for own in run)
    changed = sum(bool(sensitivity.changes(own, varied[claim])) for claim, own in judged.items())
    untried = any(
        other.verdict == NOT_RUN
        for claim, own in judged.items()
        if own.verdict != NOT_RUN
        for other in varied[claim].values()
    )
    return (
        f"Of the {len(run)} empirical claims tested, {holds} hold, {fails} fail and "
        f"{len(run) - holds - fails} are left open; a correction for testing so many overturns "
        f"{fragile} of the verdicts, and another reasonable choice of method changes {changed}"
        + (", though not every choice has been run." if untried else ".")
    )


def findings(
    judged: Mapping[Claim, Judgement], varied: sensitivity.Table, attacks: pd.DataFrame | None
) -> list[str]:
    on_papers = [line for paper in PAPERS.values() for line in _on_paper(paper, judged)]
    return [*_on_models(attacks), *on_papers, _tally(judged, varied)]
