"""A user's own file of labelled texts."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genvsdisc.data import attributes
from genvsdisc.data.own_hub import read_hub
from genvsdisc.data.readers import classes, limits
from genvsdisc.data.readers.columns import LABEL, other_texts, text_and_label
from genvsdisc.data.readers.formats import read_table
from genvsdisc.data.readers.tables import TEXT, Table, column_name
from genvsdisc.data.roles import MIN_ROWS
from genvsdisc.data.rows import Ints, tidied
from genvsdisc.data.training_groups import TrainingGroups
from genvsdisc.errors import UserError, listed
from genvsdisc.store.specs.data import Described, FileSource, OwnGroups
from genvsdisc.store.specs.execution import NamedColumns, OwnDataset

LEAST_ROWS = 100
CHARACTERS_PER_TOKEN = 4
# Of seven English data sets, tweets among them, it takes 96% of the characters or more for English.
LANGUAGE_ROWS, LEAST_ENGLISH = 500, 0.8


def _digest(rows: Iterable[Any]) -> str:
    total = hashlib.sha256()
    for row in rows:
        total.update(json.dumps(row).encode() + b"\n")
    return total.hexdigest()


@dataclass(frozen=True)
class Labelled:
    origin: str
    columns: dict[str, str]  # the file's names for the text, the label and, if it has one, the id
    texts: list[str]  # tidied, as our own models take them
    written: list[str]  # as the file has them, for a model that was trained on it
    seconds: list[str] | None  # the same, of a pair's second texts
    unused: list[str]  # the other columns
    unread: list[str]  # those of them that hold texts
    labels: pd.Categorical
    ids: list[str]  # the file's own ids, or else each row's number, counted from the header
    positions: Ints  # of the rows that were kept, in the table
    cells: dict[str, pd.Categorical]  # of the groups' columns, before numbers are put in bands
    groups: dict[str, pd.Categorical]
    dropped: dict[str, int]  # by reason
    remarks: tuple[str, ...]
    test_rows: int = 0  # the last rows, which are from the user's test file

    @cached_property
    def digest(self) -> str:
        """A hash of the texts and labels as read. It does not depend on how the file was saved."""
        return _digest(zip(self.texts, self.labels, strict=True))

    @cached_property
    def details_digest(self) -> str:
        """A hash of the rest that an audit shows: the ids, the groups and the dropped counts."""
        return _digest([self.ids, self.dropped, *self._listed_groups()])

    @cached_property
    def groups_digest(self) -> str:
        return _digest(self._listed_groups())

    def _listed_groups(self) -> list[list[Any]]:
        return [[name, list(map(str, values))] for name, values in self.groups.items()]

    @cached_property
    def repeats(self) -> int:
        return len(self.texts) - len(set(self.texts))

    def obstacle(self) -> str | None:
        """Says why no model can be trained on this file, or returns None if one can."""
        if list(self.labels.categories) == ["-1"]:
            return f"Every label in {self.origin} is -1. {classes.WITHHELD}"
        if len(self.labels.categories) < 2:
            return (
                f"{self.origin} has one class only in its column {self.columns['label']}. "
                "Add rows of another class, or name another column with --label."
            )
        if (distinct := len(set(self.texts[: -self.test_rows or None]))) < LEAST_ROWS:
            return (
                f"{self.origin} has too few rows: {distinct} distinct texts, where {LEAST_ROWS} "
                "are needed to hold some out. Give more."
            )
        return None


def _rejected(table: Table, columns: dict[str, str]) -> NDArray[np.bool_]:
    """Prodigy also exports the labels that its user turned down."""
    if "answer" not in table.columns or "answer" in columns.values():
        return np.zeros(len(table.frame), dtype=bool)
    return np.array(table.column("answer").astype(str).isin(["reject", "ignore"]))


def _repeats(texts: Sequence[Hashable], labels: pd.Categorical) -> Iterator[str]:
    distinct = len(set(texts))
    if distinct < len(texts):
        yield (
            f"{len(texts) - distinct:,} rows repeat an earlier text, and will be left out, unless "
            "the audit is private."
        )
        if others := len(set(zip(texts, labels.codes, strict=True))) - distinct:
            yield (
                f"{others:,} times a text recurs with another label. "
                "If the file has a row for each label or each annotator, give each text one label."
            )


def _in_order(
    table: Table, columns: dict[str, str], pair: str, *, by_position: bool
) -> dict[str, str]:
    """Unless the user has named both columns of a pair, they are in the file's order."""
    table.column(pair)
    if pair in columns.values():
        raise UserError(f"{table.origin}: --pair must name another column than the text or label.")
    names = [columns["text"], pair]
    if by_position:
        names.sort(key=table.columns.index)
    return {"text": names[0], "pair": names[1]}


def table_of(own: OwnDataset, pair: str | None = None) -> Table:
    given = (own.text, pair, own.label, *own.groups, *own.identities)
    named = [column_name(name) for name in given if name and not name.isdecimal()]
    if own.path is None:
        return read_hub(own)
    return read_table(own.path, (*named, *TEXT, *LABEL), own.encoding)


@lru_cache(maxsize=4)
def _read(own: OwnDataset, pair: str | None, version: object) -> Labelled:
    read = labelled_of(replace(table_of(own, pair), origin=own.name), own, pair)
    return _with_test(read, own) if own.test else read


def grouped(
    origin: str, cells: Mapping[str, pd.Categorical], identities: Collection[str] = ()
) -> tuple[dict[str, pd.Categorical], list[str]]:
    groups, remarks = dict(cells), []
    for name in cells:
        if name not in identities:
            groups[name], own = attributes.grouped(origin, name, cells[name])
            remarks += own
    return groups, remarks


def _with_test(train: Labelled, own: OwnDataset) -> Labelled:
    """The rows of both files. The second has the first's names for its columns."""
    named = [*train.cells]
    identities = named[len(named) - len(own.identities) :]
    columns: dict[str, Any] = {role: train.columns[role] for role in ("text", "label")}
    columns |= {"groups": named[: len(named) - len(identities)], "identities": identities}
    file = OwnDataset.model_validate({"path": own.test, "encoding": own.encoding} | columns)
    test = labelled_of(replace(table_of(file), origin=file.name), file, None)
    labels = attributes.joined([train.labels, test.labels])
    if unknown := sorted(set(labels) - set(labels[: len(train.texts)])):
        raise UserError(
            f"{test.origin} has labels that {train.origin} lacks: {listed(unknown)}. Write the "
            "classes in the same way in both files, or remove those rows."
        )
    if (new := len(set(test.texts) - set(train.texts))) < MIN_ROWS:
        raise UserError(
            f"{test.origin} has {new} texts that are not in {train.origin}, and a test needs "
            f"{MIN_ROWS}. Give other rows with --test, or leave it out."
        )
    cells = {name: attributes.joined([train.cells[name], test.cells[name]]) for name in named}
    groups, banded = grouped(train.origin, cells, identities)
    remarks = [*train.remarks, *banded]
    remarks += [f"{Path(test.origin).name}: {x}" for x in test.remarks if x not in remarks]
    if shared := len(set(test.texts)) - new:
        remarks.append(f"{shared:,} texts of the test file are in both files, and test nothing.")
    dropped = Counter(train.dropped)
    dropped.update(test.dropped)
    return replace(
        train,
        texts=train.texts + test.texts,
        written=train.written + test.written,
        labels=labels,
        ids=train.ids + [f"test:{name}" for name in test.ids],
        positions=np.append(train.positions, test.positions),
        cells=cells,
        groups=groups,
        dropped=dict(dropped),
        remarks=tuple(dict.fromkeys(remarks)),
        test_rows=len(test.texts),
    )


def labelled_of(table: Table, own: NamedColumns, pair: str | None) -> Labelled:
    identities = [table.named(name) for name in own.identities]
    groups = [*map(table.named, own.groups), *identities]
    second = [table.named(pair)] if pair else []
    columns, guesses = text_and_label(table, own.text, own.label, [*groups, *second])
    if second:
        columns |= _in_order(table, columns, second[0], by_position=not own.text)
    written = table.texts(columns["text"])
    seconds = table.texts(columns["pair"]) if second else None
    texts = [tidied(text) for text in written]
    lengths, (labels,) = np.array(list(map(len, texts))), classes.read(table, columns["label"])
    if lengths.max() > limits.MAX_CHARACTERS:
        raise UserError(
            f"{table.origin}, {table.unit} {table.frame.index[lengths.argmax()]}: the text is "
            f"over the limit of {limits.MAX_CHARACTERS:,} characters. Shorten it, or look for a "
            "stray quote."
        )
    faults = {"no text": lengths == 0, "no label": (labels.codes < 0) & (lengths > 0)}
    if (rejected := _rejected(table, columns) & (lengths > 0) & (labels.codes >= 0)).any():
        faults["the answer 'reject' or 'ignore'"] = rejected
    kept = np.flatnonzero(~np.any(list(faults.values()), axis=0))
    if not len(kept):
        raise UserError(
            f"{table.origin} has no row with both a text and a label. Check the columns."
        )
    labels = labels[kept].remove_unused_categories()
    limits.require_classes(table.origin, len(labels.categories))
    remarks = [
        f"Dropped, with {reason}: {rows.sum():,}, from {table.unit} {table.frame.index[rows][0]}."
        for reason, rows in faults.items()
        if rows.any()
    ]
    remarks += classes.doubts(labels)
    texts = [texts[index] for index in kept]
    seconds = seconds and [seconds[index] for index in kept]
    remarks += _repeats(list(zip(texts, seconds, strict=True)) if seconds else texts, labels)
    unread = other_texts(table, columns["label"], [*columns.values(), *groups])
    if unread:
        remarks.append(
            f"The column {', '.join(unread)} holds texts too, but only {columns['text']} is read. "
            "If the label depends on both, join them in one column."
        )
    ids = table.ids(own=False)
    if "id" in table.columns and "id" not in columns.values():
        given_ids = table.ids()
        if len({given_ids[index] for index in kept} - {""}) == len(kept):
            columns["id"], ids = "id", given_ids
        else:
            remarks.append("Some ids are empty or repeated, so rows go by their numbers.")
    cells = {
        name: attributes.presence(table.shares(name))[kept]
        if name in identities
        else table.categories(name)[0][kept]
        for name in groups
    }
    by_name, banded = grouped(table.origin, cells, identities)
    return Labelled(
        origin=table.origin,
        columns=columns,
        texts=texts,
        written=[written[index] for index in kept],
        seconds=seconds,
        unused=[name for name in table.columns if name not in (*columns.values(), *groups)],
        unread=unread,
        labels=labels,
        ids=[ids[index] for index in kept],
        positions=kept,
        cells=cells,
        groups=by_name,
        dropped={reason: int(rows.sum()) for reason, rows in faults.items()},
        remarks=(*table.remarks, *guesses, *remarks, *banded),
    )


def read_labelled(own: OwnDataset, pair: str | None = None) -> Labelled:
    """Reads the file. Planning asks several times, so results are cached until the file changes."""
    states = [path.stat() for path in own.files if path.exists()]
    return _read(own, pair, tuple((state.st_mtime_ns, state.st_size) for state in states))


def describe(own: OwnDataset) -> Described:
    read = read_labelled(own)
    if problem := read.obstacle():
        raise UserError(problem)
    source = FileSource(
        kind="file",
        digest=read.digest,
        classes=len(read.labels.categories),
        rows=len(set(read.texts[: -read.test_rows or None])),
        test_rows=read.test_rows,
        mean_tokens=1 + sum(map(len, read.texts)) // len(read.texts) // CHARACTERS_PER_TOKEN,
    )
    groups = TrainingGroups.of(read.groups, len(read.texts))
    return Described(
        source=source,
        details_digest=read.details_digest,
        classes=tuple(read.labels.categories),
        warnings=read.remarks,
        repeats=read.repeats,
        all_rows=len(read.texts) - read.test_rows,
        groups=OwnGroups(digest=read.groups_digest, count=len(groups.names))
        if read.groups
        else None,
        lacking=groups.lacking(read.labels.codes, list(read.labels.categories)),
    )


def is_english(own: OwnDataset) -> bool:
    import py3langid  # its model takes a second to load

    texts = read_labelled(own).texts
    sample = [text[:300].lower() for text in texts[:: 1 + len(texts) // LANGUAGE_ROWS]]
    english = [text for text in sample if py3langid.classify(text)[0] == "en"]
    return sum(map(len, english)) >= LEAST_ENGLISH * sum(map(len, sample))


def with_digests(files: Iterable[OwnDataset], *digests: str) -> Labelled:
    """Finds the file with these digests: of its rows, its details or its groups."""
    for own in files:
        with suppress(UserError):
            read = read_labelled(own)
            if set(digests) <= {read.digest, read.details_digest, read.groups_digest}:
                return read
    raise UserError("Your file changed after this run was planned. Run the command again.")
