"""Which column holds the text, and which the label."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from genvsdisc.data.readers.limits import MAX_CLASSES
from genvsdisc.data.readers.tables import TEXT, Table
from genvsdisc.errors import UserError

LABEL = ("label", "labels", "class", "target", "category", "sentiment", "y")
VAGUE = ("class", "target", "category")  # these name a topic or a grouping as often as the label
# As Label Studio and Prodigy export it.
EXPORTED_LABEL = (
    *(f"annotations.result.value.{kind}" for kind in ("choices", "taxonomy")),
    "accept",
)
NO_LABEL = ("id", "split", "fold", "set", "answer")  # few values, but never guessed to be the class
# Three words, or two that are no name, or a run of Chinese, Japanese or Thai.
PROSE = re.compile(
    r"(?:\b[^\W\d_]+\W*\s\W*){2}[^\W\d_]|^\w+ [a-z]{2}|[\u0e00-\u0e7f\u3040-\u9fff]{5}"
)
PAIRS = " If a trained model reads two of them, `audit --model` takes the second with --pair."
PAIRED = re.compile(  # the usual names in a pair of texts, one of which may be a word or two
    r"aspect(_\w+)?|query|question|premise|hypothesis|claim|passage|context|(sentence|text|question)_?[12ab]"
)
SAMPLE_ROWS, SAMPLE_CHARACTERS = 2000, 200


def text_column(table: Table, given: str | None, *taken: str) -> tuple[str, list[str]]:
    """The column, and a warning if it was guessed from its cells and not from its name."""
    if given:
        return table.named(given), []
    free = replace(table, frame=table.frame.drop(columns=list(taken), errors="ignore"))
    name = free.find(TEXT, "Name its column with --text")
    return (name, []) if name in free.columns else _guess(table, "text", _texts, taken)


def text_and_label(
    table: Table, text: str | None, label: str | None, taken: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    label_name = table.named(label) if label else _named_label(table)
    text_name, warnings = text_column(table, text, label_name, *taken)
    if not label and label_name not in table.columns:
        label_name, guess = _guess(table, "label", _labels, (text_name, *taken))
        warnings += guess
    elif not label and label_name not in (*LABEL[:2], *EXPORTED_LABEL):
        warnings += _on_rivals(table, label_name, (text_name, *taken))
    if text_name == label_name:
        raise UserError(f"{table.origin}: {text_name} cannot be both the text and the label.")
    return {"text": text_name, "label": label_name}, warnings


def other_texts(table: Table, label: str, taken: Sequence[str]) -> list[str]:
    """The columns that hold texts too, as the second of a pair does. One that only spells out the
    label is none."""
    step = 1 + len(table.frame) // SAMPLE_ROWS
    table = replace(table, frame=table.frame[::step])
    labels, found = _cells(table, label), []
    for name in _free(table, (label, *taken)):
        cells = _cells(table, name).str[:SAMPLE_CHARACTERS]
        is_prose = np.mean([bool(PROSE.search(cell)) for cell in cells]) > 0.5
        is_sentence = cells.str.count(" ").median() >= 4
        varies = cells.nunique() > len(cells) / 10 or is_sentence
        is_text = (is_prose and varies) or PAIRED.fullmatch(name.rpartition(".")[2])
        if is_text and not _decides(labels, cells):
            found.append(name)
    return found


def _on_rivals(table: Table, label: str, taken: Sequence[str]) -> list[str]:
    """The label was found by a name that does not settle it, and another column may fit too."""
    labels, rivals = _cells(table, label), []
    for name in _free(table, (label, *taken)):
        cells = _cells(table, name)
        same_classes = _decides(labels, cells) or _decides(cells, labels)
        if not same_classes and _labels({name: cells}):
            rivals.append(name[:40])
    if not rivals:
        return []
    others = " or ".join(rivals[:10])
    if label.rpartition(".")[2] in VAGUE:
        raise UserError(
            f"{table.origin}: the label could be in {label} or {others}. Name its column with "
            "--label."
        )
    return [f"The column {label} was taken for the label, and not {others}. --label chooses."]


def _free(table: Table, taken: Sequence[str]) -> list[str]:
    return [name for name in table.columns if table.columns.count(name) == 1 and name not in taken]


def _decides(cells: pd.Series, others: pd.Series) -> bool:
    """Whether rows with one value among `cells` always have one value among `others`."""
    return bool(others.groupby(cells).nunique().max() == 1)


def _guess(
    table: Table,
    role: str,
    pick: Callable[[dict[str, pd.Series]], list[str]],
    taken: Sequence[str],
) -> tuple[str, list[str]]:
    found = pick({name: _cells(table, name) for name in _free(table, taken)})
    if len(found) != 1:
        listed = ", ".join(name[:40] for name in (found or table.columns)[:30])
        raise UserError(
            f"{table.origin}: which is the {role}, of the columns {listed}? Name its column with "
            f"--{role}, by name or by position from 1.{PAIRS if role == 'text' and found else ''}"
        )
    warning = f"By its cells, the column '{found[0][:40]}' was taken for the {role}."
    return found[0], [f"{warning} --{role} chooses another."]


def _named_label(table: Table) -> str:
    exported = [name for name in EXPORTED_LABEL if name in table.columns]
    if exported and set(LABEL).isdisjoint(table.columns):
        return exported[0]
    return table.find(LABEL, "Name its column with --label")


def _cells(table: Table, name: str) -> pd.Series:
    column = table.column(name)
    cells = table.strings(name) if table.is_single(name).all() else column.astype(str)
    return cells.fillna("").str.strip()


def _texts(columns: dict[str, pd.Series]) -> list[str]:
    """Of the columns whose cells mostly differ and hold words, those over half the longest."""
    lengths = {
        name: cells.str.len().mean()
        for name, cells in columns.items()
        if cells.nunique() > len(cells) / 10 and cells.str.contains(r"\s|[^ -~]").mean() > 0.5
    }
    return [name for name, length in lengths.items() if length > max(lengths.values()) / 2]


def _labels(columns: dict[str, pd.Series]) -> list[str]:
    """The columns that have a few values, which recur. One that only divides the classes of
    another, or gives them other names, is left out."""
    found: list[str] = []
    counts = {name: cells[cells != ""].value_counts() for name, cells in columns.items()}
    for name in sorted(counts, key=lambda name: len(counts[name])):
        count, cells = counts[name], columns[name]
        recurs = count[count > 1].sum() >= 0.9 * count.sum() > 0.45 * len(cells)
        if name in NO_LABEL or not (recurs and 1 < len(count) <= MAX_CLASSES):
            continue
        if not any(_decides(cells, columns[other]) for other in found):
            found.append(name)
    return found
