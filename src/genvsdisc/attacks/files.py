"""Reads a table of scores. The store's files and those for `genvsdisc attack` share one format."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.readers import classes, limits
from genvsdisc.data.readers.formats import read_table
from genvsdisc.data.readers.tables import TEXT, Table, column_name
from genvsdisc.data.rows import Floats, Ints
from genvsdisc.errors import UserError
from genvsdisc.metrics.predictions import LABEL, PREDICTION, labels_and_predictions

MEMBER = ("member", "is_member", "membership", "in_train", "in_training")
EXPECTED = (*MEMBER, *LABEL, *PREDICTION, "logit_0", "logit_1", "prob_0", "prob_1")
SCORES = {"logit": "logits?", "prob": "prob(?:s|a|ability|abilities)?"}  # the first one found
FRACTION = r"\d[.,]\d*[1-9]"
LOG_OF_ZERO = -750.0  # below the logarithm of every positive float


def _as_numbers(cell: object) -> list[object]:
    """A list, or one that Python or NumPy has printed."""
    if isinstance(cell, str):
        return list(re.findall(r"[^\s,;\[\]()]+", cell))
    return list(cell) if isinstance(cell, list | np.ndarray) else []


def _from_lists(table: Table, kind: str, name: str) -> Table:
    lists = [_as_numbers(cell) for cell in table.column(name)]
    sizes = np.array(list(map(len, lists)))
    usual = int(np.median(sizes))
    if usual < 2:
        return table
    limits.require_classes(table.origin, usual)
    table.require(name, sizes == usual, f"a list of {usual} numbers, as in most rows")
    columns = pd.DataFrame(lists, table.frame.index, dtype=object).add_prefix(f"{kind}_")
    return replace(table, frame=table.frame.drop(columns=name).join(columns))


def _from_predictions(table: Table) -> Table:
    """An attacker who sees only the label sees probabilities of 1 and 0."""
    label, prediction, remarks = labels_and_predictions(table)
    one_hot = np.eye(len(label.categories), dtype=np.int8)[prediction.codes]
    columns = pd.DataFrame(one_hot, table.frame.index, [f"prob_{y}" for y in label.categories])
    frame = table.frame.join(columns.rename(columns=column_name))
    return replace(table, frame=frame).remark(*remarks)


def with_score_columns(table: Table) -> Table:
    """Gives a column for each class to a table that has its scores in lists, or has none."""
    if any(re.fullmatch(rf"({'|'.join(SCORES.values())})(\d+|_.+)", n) for n in table.columns):
        return table
    for kind, pattern in SCORES.items():
        for name in table.columns:
            if re.fullmatch(pattern, name.rpartition(".")[2]):
                return _from_lists(table, kind, name)
    # Scores under some other name would leak more than the labels do, so they are not passed over.
    others = table.frame.drop(columns=[*LABEL, *PREDICTION, *TEXT, "id"], errors="ignore").astype(
        str
    )
    has_scores = any(cells.str.contains(FRACTION).mean() > 0.5 for _, cells in others.items())
    if has_scores or table.find(PREDICTION) not in table.columns:
        return table
    return _from_predictions(table)


def _require_one_kind(table: Table, kind: str, names: list[str]) -> None:
    """Among numbered scores, one out of their series must be a class, such as 5 among 1 to 5."""
    series = [str(code) for code in range(len(names))]
    if sum(map(str.isdecimal, names)) < 2 or names == series:
        return
    (labels,) = classes.read(table, table.find(LABEL))
    known = {*series, *map(column_name, labels.categories)}
    if odd := [name for name in names if name not in known]:
        if all(map(str.isdecimal, names)):
            table.column(f"{kind}_{min(set(series) - set(names), key=int)}")  # it is missing
        raise UserError(f"{table.origin}: {kind}_{odd[0]} is the score of no class. Remove it.")


def score_columns(table: Table) -> tuple[str, dict[str, str]]:
    """The kind of score, and each class's column. Classes are numbered (logit_0, logit_1, ...) or
    named (logit_<class>), and the labels must be the same numbers or names."""
    for kind, prefix in SCORES.items():
        matches = (re.fullmatch(rf"{prefix}(?:(\d+)|_(.+))", name) for name in table.columns)
        columns = {match[1] or match[2]: match[0] for match in matches if match}
        if len(columns) < 2:
            continue
        limits.require_classes(table.origin, len(columns))
        if all(map(str.isdecimal, columns)):
            columns = {name: columns[name] for name in sorted(columns, key=int)}
        _require_one_kind(table, kind, list(columns))
        return kind, columns
    raise UserError(
        f"{table.origin} needs one column per class, named logit_0, logit_1 and so on, or prob_0, "
        f"prob_1, but has: {', '.join(name[:40] for name in table.columns[:30])}. For a single "
        "logit z, give logit_0 = 0 and logit_1 = z; for a single probability p, 1 - p and p. For "
        "labels alone, give a column prediction, and none of scores."
    )


def class_names(table: Table) -> list[str]:
    """As the labels spell them, since the names of columns have lost their case."""
    (labels,) = classes.read(table, table.find(LABEL))
    spelt = {column_name(label): label for label in labels.categories}
    return [spelt.get(name, name) for name in score_columns(table)[1]]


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
        if names == [str(code) for code in range(len(names))]:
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
