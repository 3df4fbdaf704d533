"""A trained model's two files, as one table of rows in the model's own classes."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.data.readers.labelled import Labelled, grouped, labelled_of, read_labelled
from genvsdisc.data.readers.tables import column_name, from_frame
from genvsdisc.data.rows import Ints, tidied
from genvsdisc.errors import UserError, listed
from genvsdisc.store.keys import digest
from genvsdisc.store.specs.execution import NamedColumns, OwnDataset
from genvsdisc.trained.request import Request


def _read(request: Request, side: str, text: str | None, pair: str | None) -> Labelled:
    source = getattr(request, side)
    columns = {"text": text, "label": request.label, "groups": tuple(request.group)}
    if isinstance(source, Path):
        return read_labelled(OwnDataset(path=source, encoding=request.encoding, **columns), pair)
    if not isinstance(source, pd.DataFrame) or source.empty:
        raise UserError(f"{side} must be a file's path, or a DataFrame of texts and labels.")
    return labelled_of(from_frame(side, source), NamedColumns(**columns), pair)


def read_both(request: Request) -> tuple[Labelled, Labelled]:
    """The members and the non-members. The order of a pair's columns is that of the members'."""
    members = _read(request, "members", request.text, request.pair)
    _require_every_text(members, text_is_named=bool(request.text))
    others = _read(request, "nonmembers", request.text, request.pair)
    if request.pair and others.columns["text"] == members.columns["pair"]:
        others = _read(request, "nonmembers", members.columns["text"], members.columns["pair"])
    return members, others


def classes_in(*reads: Labelled) -> list[str]:
    """In the order that scikit-learn would give them."""
    names = {name for read in reads for name in read.labels.categories}
    are_numbers = all(re.fullmatch(r"-?\d+(\.\d+)?", name) for name in names)
    return sorted(names, key=float if are_numbers else str)


def _require_every_text(read: Labelled, *, text_is_named: bool) -> None:
    """A model that is given half of a pair looks private."""
    if read.unread and read.seconds is None and not text_is_named:
        first, second = read.columns["text"], read.unread[0]
        raise UserError(
            f"{read.origin} has texts in both {first} and {second}. If the model was trained on "
            f"both, add --pair {shlex.quote(second)}. If it reads one, add --text "
            f"{shlex.quote(first)}."
        )


def _codes(read: Labelled, classes: list[str]) -> Ints:
    """By the model's names for its classes, or failing that, as their numbers from 0."""
    written, known = list(read.labels.categories), [column_name(name) for name in classes]
    folded = list(map(column_name, written))
    merged = len({name.casefold() for name in classes}) < len(classes)  # as the reader takes them
    if all(classes.count(name) == 1 for name in written) and not merged:
        indices = list(map(classes.index, written))
    elif all(known.count(name) == 1 for name in folded) and len(set(folded)) == len(folded):
        indices = list(map(known.index, folded))
    elif all(
        re.fullmatch(r"\d{1,4}", name) and int(name) < len(classes) for name in written
    ) and not any(map(str.isdecimal, known)):
        indices = list(map(int, written))
    else:
        raise UserError(
            f"{read.origin} has the labels {listed(written)}, but the model's classes are "
            f"{listed(classes)}. Name the model's classes with --labels, in the order of its "
            "logits and with commas between them."
        )
    codes: Ints = np.array(indices)[read.labels.codes]
    return codes


def whole_texts(read: Labelled) -> list[str]:
    """With the second text of each pair. Rows for which these are equal are copies."""
    if not read.seconds:
        return read.texts
    return [f"{a}\n{tidied(b)}" for a, b in zip(read.texts, read.seconds, strict=True)]


def rows_of(
    members: Labelled, others: Labelled, classes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Each text once; every member with the `row` that stands for it; and the warnings. A text that
    was trained on is a member wherever it recurs. The column `fed` has it as the file does, since
    even a last space can change the answer."""
    frames, warnings = [], []
    both = zip(members.cells.items(), others.cells.values(), strict=True)
    cells = {name: attributes.joined([first, second]) for (name, first), second in both}
    groups, _ = grouped(members.origin, cells)  # the two files must share their bands
    for read in (members, others):
        texts, fed = whole_texts(read), pd.Series(read.written, dtype=object)
        if read.seconds:
            fed = pd.Series(list(zip(read.written, read.seconds, strict=True)))
        columns = {"text": texts, "fed": fed, "label": _codes(read, classes), "id": read.ids}
        frames.append(pd.DataFrame(columns).assign(member=read is members))
        warnings += [f"{Path(read.origin).name}: {remark}" for remark in read.remarks]
    named = {f"group/{name}": np.asarray(values) for name, values in groups.items()}
    rows = pd.concat(frames).assign(**named).drop_duplicates("text")
    if shared := sum(frame["text"].nunique() for frame in frames) - len(rows):
        warnings.append(f"{shared:,} non-members have the text of a member, and are left out.")
    if min(rows["member"].sum(), (~rows["member"]).sum()) < 2:
        raise UserError(
            "An attack needs at least 2 members, and 2 non-members with other texts. Give rows "
            "that the model was not trained on as --nonmembers."
        )
    # Members and non-members share batches, so not even rounding can tell them apart.
    rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    # A key finds a row in another audit. With the salt, only who has the non-members can guess it.
    salt = digest(sorted(set(frames[1]["text"])))
    rows["key"] = [digest([salt, text]) for text in rows["text"]]
    listing = frames[0][["id", "label"]].assign(
        row=pd.Index(rows["text"]).get_indexer(frames[0]["text"])
    )
    return rows, listing, warnings
