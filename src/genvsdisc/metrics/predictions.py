"""Anyone's predictions, as a table."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.data.readers import limits
from genvsdisc.data.readers.tables import TEXT, Table, column_name
from genvsdisc.errors import UserError
from genvsdisc.metrics.groups import evaluate

LABEL = ("label", "y_true", "true_label", "target", "gold", "y")
PREDICTION = ("prediction", "y_pred", "predicted_label", "predicted", "pred")
NO_ATTRIBUTE = re.compile(
    "|".join([r"|unnamed.*|id|index|member|n_tokens|(logit|prob)_\w+", *TEXT])
)


def evaluate_table(table: Table, names: Sequence[str], *, identities: bool) -> dict[str, Any]:
    """With no `names`, every other column is an attribute."""
    own = table.find(LABEL), table.find(PREDICTION)
    label, prediction = table.categories(*own)
    for name, values in zip(own, (label, prediction), strict=True):
        table.require(name, values.codes >= 0, "a class")
    if all(name.isdecimal() for name in set(label)):
        whole = ~pd.Series(prediction).str.fullmatch(r"-?\d*\.\d+").to_numpy(dtype=bool)
        table.require(own[1], whole, "a class, not a score")
    limits.require_classes(table.origin, len(label.categories))
    if len(set(label)) > 1 and not set(label) & set(prediction):
        raise UserError(
            f"{table.origin}: no prediction is one of the labels, as '{prediction[0]}' is not "
            f"'{label[0]}'. Write classes in the same way in both columns."
        )
    names = names or [n for n in table.columns if n not in own and not NO_ATTRIBUTE.fullmatch(n)]
    if not names:
        raise UserError(f"{table.origin} has no attribute. Add a column for each, such as gender.")
    groups = {
        name: attributes.presence(table.shares(column_name(name)))
        if identities
        else attributes.read(table, column_name(name))
        for name in names
    }
    return evaluate(label, prediction, groups)
