"""The one format for logits: ours in the store, and anyone's for `genvsdisc attack`."""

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
    """Classes are numbered from 0, or else named: logit_<name>, with labels in the same words."""
    member = table.booleans(table.find(MEMBER))
    found = {
        match[1] or match[2]: name
        for name in table.columns
        if (match := re.fullmatch(r"logits?(?:(\d+)|_(.+))", name))
    }
    numbered = sum(map(str.isdecimal, found))
    if len(found) < 2:
        raise UserError(
            f"{table.origin} needs one column per class, named logit_0, logit_1 and so on, but "
            f"has: {', '.join(table.columns[:30])}. For a single logit z, give logit_0 = 0 and "
            "logit_1 = z."
        )
    limits.require_classes(table.origin, len(found))
    names = [str(k) for k in range(numbered)] if numbered > 1 else list(found)
    if 1 < numbered < len(found):
        raise UserError(f"{table.origin} has logits by number and by name. Keep one kind.")
    logits = np.column_stack([table.numbers(found.get(name, f"logit_{name}")) for name in names])

    def classes(column: str) -> Ints:
        if numbered > 1:
            remedy = " (for labels in words, name each logit's column for its class: logit_good)"
            return table.integers(column, 0, len(names) - 1, remedy)
        (words,) = table.categories(column)
        places = [names.index(w) if w in names else -1 for w in map(column_name, words.categories)]
        codes: Ints = np.array([*places, -1])[words.codes]
        table.require(column, codes >= 0, f"one of the logits' classes, {', '.join(names[:30])}")
        return codes

    has = table.columns.__contains__
    return Outputs(
        member=member,
        label=classes(table.find(LABEL)),
        logits=logits,
        prediction=classes("prediction") if has("prediction") else logits.argmax(1),
        n_tokens=table.integers("n_tokens", 1, 10**9) if has("n_tokens") else None,
    )


def read_outputs(path: Path) -> Outputs:
    return outputs_of(read_table(path, EXPECTED))
