"""A trained model's two files, as one table of rows in the model's own classes."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd

from genvsdisc.data.readers.labelled import Labelled
from genvsdisc.data.readers.tables import column_name
from genvsdisc.data.rows import Ints, tidied
from genvsdisc.errors import UserError, listed


def require_every_text(read: Labelled, *, text_is_named: bool) -> None:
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
            f"{read.origin} has the labels {listed(written)}, but the model's id2label has "
            f"{listed(classes)}. Name the model's classes with --labels, in the order of its "
            "logits and with commas between them."
        )
    codes: Ints = np.array(indices)[read.labels.codes]
    return codes


def rows_of(
    members: Labelled, others: Labelled, classes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Each text once, with the warnings. One that was trained on is a member wherever it recurs.
    The column `fed` has it as the file does, since even a last space can change the answer."""
    frames, warnings = [], []
    for read in (members, others):
        texts, fed = read.texts, pd.Series(read.written, dtype=object)
        if read.seconds:
            texts = [f"{a}\n{tidied(b)}" for a, b in zip(texts, read.seconds, strict=True)]
            fed = pd.Series(list(zip(read.written, read.seconds, strict=True)))
        columns = {"text": texts, "fed": fed, "label": _codes(read, classes), "id": read.ids}
        groups = {f"group/{name}": np.asarray(values) for name, values in read.groups.items()}
        frame = pd.DataFrame(columns | groups).assign(member=read is members)
        frames.append(frame.drop_duplicates("text"))
        warnings += [f"{Path(read.origin).name}: {remark}" for remark in read.remarks]
    rows = pd.concat(frames).drop_duplicates("text").reset_index(drop=True)
    if shared := sum(map(len, frames)) - len(rows):
        warnings.append(f"{shared:,} non-members have the text of a member, and are left out.")
    if min(rows["member"].sum(), (~rows["member"]).sum()) < 2:
        raise UserError(
            "An attack needs at least 2 members, and 2 non-members with other texts. Give rows "
            "that the model was not trained on as --nonmembers."
        )
    return rows, warnings
