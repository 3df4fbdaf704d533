"""Reads a table of scores. The store's files and those for `genvsdisc attack` share one format."""

import re
from pathlib import Path

import numpy as np

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.readers import classes, limits
from genvsdisc.data.readers.formats import read_table
from genvsdisc.data.readers.tables import Table, column_name
from genvsdisc.data.rows import Ints
from genvsdisc.errors import UserError
from genvsdisc.metrics.roc import Floats

MEMBER = ("member", "is_member", "membership", "in_train", "in_training")
LABEL = ("label", "y_true", "true_label", "target", "y")
EXPECTED = (*MEMBER, *LABEL, "logit_0", "logit_1", "prob_0", "prob_1")
SCORES = {"logit": "logits?", "prob": "prob(?:s|a|ability|abilities)?"}  # the first one found
LOG_OF_ZERO = -750.0  # below the logarithm of every positive float


def score_columns(table: Table) -> tuple[str, dict[str, str]]:
    """The kind of score, and each class's column. Classes are numbered (logit_0, logit_1, ...) or
    named (logit_<class>), and the labels must be the same numbers or names."""
    for kind, prefix in SCORES.items():
        matches = (re.fullmatch(rf"{prefix}(?:(\d+)|_(.+))", name) for name in table.columns)
        columns = {match[1] or match[2]: match[0] for match in matches if match}
        if len(columns) < 2:
            continue
        limits.require_classes(table.origin, len(columns))
        numbered = sum(map(str.isdecimal, columns))
        if 1 < numbered < len(columns):
            raise UserError(f"{table.origin} has scores by number and by name. Keep one kind.")
        if numbered > 1:
            columns = {str(k): columns.get(str(k), f"{kind}_{k}") for k in range(numbered)}
        return kind, columns
    raise UserError(
        f"{table.origin} needs one column per class, named logit_0, logit_1 and so on, or prob_0, "
        f"prob_1, but has: {', '.join(name[:40] for name in table.columns[:30])}. For a single "
        "logit z, give logit_0 = 0 and logit_1 = z; for a single probability p, 1 - p and p."
    )


def _logits(table: Table, kind: str, columns: list[str]) -> tuple[Floats, bool]:
    """(N, K), and whether the file holds probabilities, whose logarithms then stand for logits."""
    scores = np.column_stack([table.numbers(name, logarithms=True) for name in columns])
    table.require(columns[0], np.isfinite(scores.max(1)), "a finite number, as no other score is")
    slack = min(0.2, 0.006 * len(columns))  # for probabilities that were rounded to two decimals
    whole = 100 if np.median(scores.sum(1)) > 50 else 1  # they may be percentages
    sum_to_one = (scores >= 0).all(1) & (np.abs(scores.sum(1) / whole - 1) <= slack)
    if kind == "prob":
        need = "a probability, in a row that sums to 1 (name other scores logit_0, logit_1, ...)"
        table.require(columns[0], sum_to_one, need)
    if sum_to_one.all():
        with np.errstate(divide="ignore"):
            scores = np.log(scores)
    floor = min(LOG_OF_ZERO, scores[np.isfinite(scores)].min() + LOG_OF_ZERO)
    return np.maximum(scores, floor), bool(sum_to_one.all())


def outputs_of(table: Table) -> tuple[Outputs, bool]:
    """A model's outputs, and whether its scores are only probabilities."""
    member = table.booleans(table.find(MEMBER))
    kind, columns = score_columns(table)
    names = list(columns)
    logits, only_probabilities = _logits(table, kind, list(columns.values()))

    def read_classes(column: str) -> Ints:
        (words,) = classes.read(table, column)
        if all(map(str.isdecimal, names)):
            remedy = (
                f" (codes count from 0; for labels in words, name each column for its class, as "
                f"in {kind}_good)"
            )
            return table.integers(column, 0, len(names) - 1, remedy)
        spellings = map(column_name, words.categories)
        indices = [names.index(word) if word in names else -1 for word in spellings]
        codes: Ints = np.array([*indices, -1])[words.codes]  # an empty cell has the code -1
        table.require(column, codes >= 0, f"one of the scores' classes, {', '.join(names[:30])}")
        return codes

    label = read_classes(table.find(LABEL))
    prediction = read_classes("prediction") if "prediction" in table.columns else logits.argmax(1)
    summed = "n_tokens" in table.columns and not only_probabilities
    n_tokens = table.integers("n_tokens", 1, 10**9) if summed else None
    return Outputs(member, label, logits, prediction, n_tokens), only_probabilities


def read_outputs(path: Path) -> Outputs:
    return outputs_of(read_table(path, EXPECTED))[0]
