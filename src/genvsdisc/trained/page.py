"""The page of a trained model's audit, and the files beside it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.attacks.findings import ranked_members
from genvsdisc.attacks.users import Assessed
from genvsdisc.audit import result
from genvsdisc.audit.advice import on_mistakes
from genvsdisc.audit.candidates import GIVEN
from genvsdisc.audit.page import About, number, write_risks
from genvsdisc.audit.summary import Examined, Summary, by_group, held_out_calibration
from genvsdisc.pipeline.running.audit_folder import PAGE, SCORES
from genvsdisc.plotting.cells import MISSING
from genvsdisc.plotting.table import Block, Bold, Table
from genvsdisc.trained.change import MEASURES
from genvsdisc.trained.results import Results
from genvsdisc.trained.wording import changed, interval

TITLE = "What does this model leak?"
GUESSES = "The model is no better than guessing."


def _share(value: float | None) -> str:
    return MISSING if value is None else f"{value:.1%}"


def _exposures(found: Assessed) -> Table:
    rows = []
    for exposure, own in found.report["leakage"].items():
        name = found.words[exposure].capitalize()
        rows.append(
            [
                Bold(name) if exposure == found.report["exposure"] else name,
                "yes" if own["leak"] else "not shown",
                number(own["auroc"], *own["auroc_ci"]),
                MISSING if own["tpr"] is None else f"{own['found']:,} ({own['tpr']:.1%})",
                own["attack"],
            ]
        )
    header = ["It returns", "Leaks", "AUROC", "Found", "Attack"]
    caption = "The best attack on what a service returns. Each line reveals those above it too."
    return Table(caption, header, [Block("", rows)])


def _breakdown(lines: list[dict[str, Any]], attack: str) -> Table:
    rows = [
        [
            f"{line['attribute']}: {line['value']}",
            f"{line['members']:,}",
            MISSING if line["auroc"] is None else number(line["auroc"], *line["auroc_ci"]),
            _share(line["tpr"]),
            _share(line["fpr"]),
        ]
        for line in lines
    ]
    header = ["Rows", "Training rows", "AUROC", "Found", "Others wrongly flagged"]
    return Table(f"The attack {attack}, in each class and group.", header, [Block("", rows)])


def _change(change: dict[str, Any]) -> Table:
    rows = [
        [words, number(own["before"]), number(own["now"]), interval(own)]
        for name, words in MEASURES.items()
        if (own := change[name])
    ]
    caption = (
        f"The audits share {change['members']:,} members and {change['nonmembers']:,} non-members. "
        "The 95% intervals are paired on those, and leave out the luck of a training run."
    )
    return Table(caption, ["", "Before", "Now", "Change"], [Block("", rows)])


def _match(match: dict[str, Any]) -> Table:
    names = {"model": "The model", "references": "The references, on average"}
    rows = [[name, *map(number, match[key].values())] for key, name in names.items()]
    header = ["", "Accuracy: its training rows", "others", "Loss: its training rows", "others"]
    return Table("How well the reference models match.", header, [Block("", rows)])


def _shown(results: Results, numbers: dict[str, Any]) -> dict[str, Any]:
    """What the template shows beside that which any audit's does."""
    found, change, references = results.found, numbers["change"], results.references
    return {name: numbers[name] for name in ("summary", "gate", "advice")} | {
        "exposures": _exposures(found).cells(),
        "breakdown": _breakdown(numbers["breakdown"], found.finding["attack"]).cells(),
        "changed": change and changed(change),
        "change": change and _change(change).cells(),
        "match": references and _match(references["match"]).cells(),
    }


def write(out: Path, results: Results, about: About, members: pd.DataFrame) -> dict[str, Any]:
    """Returns what audit.json holds. `members` is as for `write_risks`."""
    found, report, blind = results.found, results.found.report, results.blind_auroc
    test, held_out = found.outputs.take(~found.outputs.member), ~found.outputs.member
    values = {name: pd.Categorical(own)[held_out] for name, own in results.attributes.items()}
    groups, missed = by_group(test.label, test.prediction, list(found.labels), values)
    ranked = ranked_members(found.scores, found.outputs, found.finding)
    one = Examined(GIVEN, 0, report, groups, missed, ranked, None, blind, report["exposure"])
    if "probabilities" in report["leakage"]:
        error = held_out_calibration(found.outputs, report["likelihood"] or "mean")
        one = replace(one, calibration_error=error)
    summary = Summary([one])
    verdict = [*results.numbers["verdict"], *on_mistakes(summary.models.iloc[0])]
    worst, doubts = groups["worst_group_accuracy"], "" if report["utility"]["learned"] else GUESSES
    gate = results.numbers["gate"] + results.limits.on_worst_group(worst, doubts)
    numbers = results.numbers | {"verdict": verdict, "gate": gate, "references": results.references}
    numbers |= {"blind_auroc": blind, "missed": missed, "worst_group": groups["worst_group"]}
    note = (
        f"All {report['n_members']:,} members and {report['n_nonmembers']:,} non-members were "
        "attacked. Any training row that was not given was never assessed."
    )
    about = replace(about, notes=[note, *about.notes], advice=verdict)
    about = replace(about, template="trained.html", more=_shown(results, numbers))
    write_risks(out, members, one, found.labels)
    results.scores().to_parquet(out / SCORES, index=False)
    return result.write(out / PAGE, summary, about, numbers)
