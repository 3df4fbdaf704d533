"""Reads a table of logits. The store's files and those for `genvsdisc attack` share one format."""

import re
from pathlib import Path

import numpy as np

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.readers import limits
from genvsdisc.data.readers.formats import read_table
from genvsdisc.data.readers.tables import Table, column_name
from genvsdisc.data.rows import Ints
from genvsdisc.errors import UserError

MEMBER = ("member", "is_member", "membership", "in_train", "in_training")
LABEL = ("label", "y_true", "true_label", "target", "y")
EXPECTED = (*MEMBER, *LABEL, "logit_0", "logit_1")


def outputs_of(table: Table) -> Outputs:
    """A model's outputs, from a table with one column of logits for each class.

    The columns are either numbered (logit_0, logit_1, ...) or named (logit_<class>). The labels
    must be the same numbers or names.
    """
    member = table.booleans(table.find(MEMBER))
    logit_columns = {
        match[1] or match[2]: name
        for name in table.columns
        if (match := re.fullmatch(r"logits?(?:(\d+)|_(.+))", name))
    }
    numbered = sum(map(str.isdecimal, logit_columns))
    if len(logit_columns) < 2:
        raise UserError(
            f"{table.origin} needs one column per class, named logit_0, logit_1 and so on, but "
            f"has: {', '.join(table.columns[:30])}. For a single logit z, give logit_0 = 0 and "
            "logit_1 = z."
        )
    limits.require_classes(table.origin, len(logit_columns))
    names = [str(k) for k in range(numbered)] if numbered > 1 else list(logit_columns)
    if 1 < numbered < len(logit_columns):
        raise UserError(f"{table.origin} has logits by number and by name. Keep one kind.")
    logits = np.column_stack(
        [table.numbers(logit_columns.get(name, f"logit_{name}")) for name in names]
    )

    def read_classes(column: str) -> Ints:
        if numbered > 1:
            remedy = " (for labels in words, name each logit's column for its class: logit_good)"
            return table.integers(column, 0, len(names) - 1, remedy)
        (words,) = table.categories(column)
        spellings = map(column_name, words.categories)
        indices = [names.index(word) if word in names else -1 for word in spellings]
        codes: Ints = np.array([*indices, -1])[words.codes]  # an empty cell has the code -1
        table.require(column, codes >= 0, f"one of the logits' classes, {', '.join(names[:30])}")
        return codes

    label = read_classes(table.find(LABEL))
    prediction = read_classes("prediction") if "prediction" in table.columns else logits.argmax(1)
    n_tokens = table.integers("n_tokens", 1, 10**9) if "n_tokens" in table.columns else None
    return Outputs(member, label, logits, prediction, n_tokens)


def read_outputs(path: Path) -> Outputs:
    return outputs_of(read_table(path, EXPECTED))
