"""The audit of a trained model: what `genvsdisc audit --model` and `api.audit` both call."""

import time
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from genvsdisc.attacks.blind import blind_scores
from genvsdisc.attacks.difficulty import ease_of
from genvsdisc.attacks.findings import Compared
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.users import Assessed, Served, Tell, assess_outputs
from genvsdisc.audit.page import About
from genvsdisc.classifiers import function
from genvsdisc.classifiers.base import WAY_ON, Classifier, Given, load
from genvsdisc.data.readers.labelled import Labelled
from genvsdisc.errors import UserError, listed
from genvsdisc.metrics import within_class
from genvsdisc.pipeline.running.audit_folder import Out
from genvsdisc.store.keys import digest
from genvsdisc.trained import change, page
from genvsdisc.trained.advice import Case
from genvsdisc.trained.matching import classes_in, read_both, rows_of
from genvsdisc.trained.request import Request
from genvsdisc.trained.results import Results

DIFFERENT_AUROC = 0.52  # the files differ if an interval for a blind attack lies above this
REMEDY = "Check --tokenizer, --max-length, --labels and --pair against how it was trained."
PROMPT_REMEDY = "Check --prompt, --labels and --max-length against how it was trained."
DIFFER = (
    "The members and the non-members differ in their texts, so what follows may be that "
    "difference, and no leakage."
)


def _blind(texts: list[str], outputs: Outputs) -> tuple[float, list[str]]:
    """The blind control's AUROC, and a warning if it or the texts' lengths tell the files apart.
    Like the verdict, it compares within each class."""
    compared, lengths = Compared.of(outputs), np.array(list(map(len, texts)), dtype=float)
    words = blind_scores(texts, outputs.label, outputs.member)
    tests = [
        (what, *within_class.auroc(*compared.evidence(scores), cross_fitted=scores is words))
        for what, scores in (("words", words), ("lengths", lengths), ("lengths", -lengths))
    ]
    warnings = [
        f"The two files differ in distribution: their {what} alone tell them apart, with no model "
        f"(AUROC {auroc:.2f}). The attacks measure that as well as leakage. Take non-members from "
        "the same source and period, as by a random split."
        for what, auroc, (low, _) in tests
        if low > DIFFERENT_AUROC
    ]
    return tests[0][1], warnings[:1]


def _require_a_logit(name: str, outputs: Outputs) -> None:
    """A single output is a logit, or else a regression on 0 and 1, whose threshold is 0.5. The
    model's files need not say which, but its fit to the members does."""
    output, label = outputs.logits[outputs.member, 1], outputs.label[outputs.member]
    if np.mean((output - label) ** 2) < np.mean((expit(output) - label) ** 2):
        raise UserError(
            f"{name} has one output, which fits the members as a regression on 0 and 1, by squared "
            f"error, and not as a logit. {WAY_ON} For a regression, logit_0 is 0.5 and logit_1 "
            "the output."
        )


def _loaded(request: Request, seen: list[str]) -> tuple[Classifier, str]:
    """With its name. `seen` are the classes of the rows."""
    model, labels = request.model, request.labels
    if isinstance(model, str):
        labels = labels or (None if request.prompt is None else seen)
        given = Given(request.tokenizer, request.max_length, labels, request.prompt)
        return load(model, given), Path(model).resolve().name if Path(model).is_dir() else model
    if request.tokenizer or request.max_length or request.prompt:
        raise UserError("tokenizer, max_length and prompt are for a model's path or hub id.")
    name = getattr(model, "__name__", type(model).__name__)
    return model if isinstance(model, Classifier) else function.Model(model, labels, seen), name


def _scored(model: Classifier, name: str, rows: pd.DataFrame, tell: Tell) -> Outputs:
    total, label = len(rows), rows["label"].to_numpy()
    answers = model.answers(rows["fed"], lambda done: tell(f"Scored {done:,} of {total:,} texts"))
    if not np.isfinite(answers.logits).all():
        raise UserError(f"{name} gives logits that are not finite. Check its weights.")
    ease = ease_of(list(rows["text"]), label, len(model.labels))
    outputs = Outputs(rows["member"].to_numpy(), label, **vars(answers), ease=ease)
    if model.one_logit:
        _require_a_logit(name, outputs)
    return outputs


def _served(model: Classifier, request: Request) -> Served:
    is_prompted = request.prompt is not None
    return Served(
        labels=model.labels,
        likelihood=model.likelihood,
        serves=request.serves,
        only_probabilities=model.only_probabilities,
        logits_are="tokens' log-probabilities" if is_prompted else "logits",
        distinct=True,
        remedy=PROMPT_REMEDY if is_prompted else REMEDY,
    )


def _with_doubts(found: Assessed, *, differ: bool, doubt: str | None) -> Assessed:
    """If the files `differ`, not even a leak counts."""
    report = dict(found.report)
    if doubt:
        report["doubts"] = [*report["doubts"], doubt]
    if doubt and report["leak"] is False:
        report |= {"leak": None, "verdict": [doubt, *report["verdict"]]}
    if differ:
        report |= {name: [DIFFER, *report[name]] for name in ("verdict", "doubts")} | {"leak": None}
    return replace(found, report=report)


def _notes(model: Classifier, members: Labelled) -> list[str]:
    notes = [model.note] if model.note else []
    if members.seconds:
        notes.append(
            "Each row was fed as the pair of {text} and then {pair}.".format(**members.columns)
        )
    if members.unused:
        notes.append(f"These columns were not fed to it: {listed(members.unused)}.")
    return notes


def _audit(request: Request, out: Out, tell: Tell) -> dict[str, Any]:
    limits, earlier = request.limits, request.against and change.earlier(request.against)
    members, others = read_both(request)
    model, name = _loaded(request, classes_in(members, others))
    rows, listing, warnings = rows_of(members, others, model.labels)
    lineage = None
    if model.is_tuned:  # it is imported by name, since it needs torch
        lineage = import_module(f"{__package__}.lineage").Lineage(model, request, rows)
    elif request.references or request.base:
        raise UserError(
            f"--references and --base need a model of transformers that was tuned from a public "
            f"one, and {name} is not. Leave them out."
        )
    started = time.monotonic()
    outputs, served = _scored(model, name, rows, tell), _served(model, request)
    scoring, notes = time.monotonic() - started, _notes(model, members)
    if earlier is not None:  # to refuse before any training
        change.paired(earlier, change.answers_of(outputs, model.labels, list(rows["key"])))
    blind, difference = _blind(list(rows["text"]), outputs)
    if lineage:
        outputs = lineage.with_public(outputs, tell)
    found = assess_outputs(outputs, served, tell)
    if lineage and request.references:
        if doubts := difference or found.report["doubts"]:
            raise UserError(f"No reference model was trained. {doubts[0]}")
        references = lineage.references(outputs, out)
        found = assess_outputs(outputs, served, tell, references)
    found = _with_doubts(found, differ=bool(difference), doubt=lineage and lineage.doubt)
    reads = (members, others)
    about = About(
        title=page.TITLE,
        source=f"{name}, on {Path(members.origin).name} and {Path(others.origin).name}",
        digest=digest([x for read in reads for x in (read.digest, *(read.seconds or ()))]),
        warnings=[*difference, *warnings, *found.report["warnings"]],
        notes=notes,
        labels=model.labels,
        ids=list(rows["id"]),
        texts=list(rows["text"]) if request.show_text else None,
    )
    case = Case(found, request)
    if lineage:
        case = Case(found, request, lineage.seconds(scoring), lineage.is_named)
        more = {"notes": notes + lineage.notes, "warnings": [*lineage.warnings, *about.warnings]}
        about = replace(about, **more)
    groups = {column.removeprefix("group/"): rows[column] for column in rows.filter(like="group/")}
    matched = lineage.matched if lineage else None
    results = Results(case, list(rows["key"]), limits, earlier, groups, blind, matched)
    with out.drafting(private=request.show_text) as draft:
        return page.write(draft, results, about, listing)


def audit(request: Request, tell: Tell) -> tuple[dict[str, Any], Path]:
    """What audit.json holds, and the folder that it went to."""
    with ExitStack() as stack:
        folder = request.out or Path(stack.enter_context(TemporaryDirectory()))
        out = stack.enter_context(Out(folder, [*request.files, *request.configfile]).claimed())
        return _audit(replace(request, out=request.out and out.folder), out, tell), out.folder
