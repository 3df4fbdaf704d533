"""The public Python interface: attacks and group metrics on arrays. It never imports torch.

Both functions return what the command of the same name prints with --json, and raise
`UserError`, a `ValueError`, on input that they cannot use.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genvsdisc.attacks.assess import assess_users_model
from genvsdisc.attacks.files import outputs_of
from genvsdisc.data.readers.tables import Table, from_frame
from genvsdisc.errors import UserError
from genvsdisc.metrics.predictions import evaluate_table

__all__ = ["UserError", "attack", "groups"]


def _array(values: Any) -> NDArray[Any]:
    """A list keeps its objects, or a NaN among words would become a word."""
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)


def _table(columns: Mapping[str, Any]) -> Table:
    arrays = {name: _array(values) for name, values in columns.items() if values is not None}
    shapes = {name: array.shape for name, array in arrays.items()}
    if len(set(shapes.values())) > 1 or any(len(s) != 1 or not s[0] for s in shapes.values()):
        raise UserError(f"Give one value for each row in every argument. Their shapes: {shapes}.")
    return from_frame("The input", pd.DataFrame(arrays))


def attack(
    member: ArrayLike,
    label: ArrayLike,
    logits: ArrayLike,
    *,
    n_tokens: ArrayLike | None = None,
    likelihood: Literal["mean", "sum"] = "mean",
) -> dict[str, Any]:
    """Membership attacks on (N, K) `logits`. `member` says which rows the model was trained on,
    and `label` gives their classes, from 0. With `n_tokens`, the logits are log-likelihoods summed
    over that many tokens, and `likelihood` says whether their mean or their sum is exposed."""
    matrix = _array(logits)
    if matrix.ndim != 2:
        raise UserError(
            f"logits must have a row per example and a column per class: {matrix.shape}"
        )
    if likelihood not in ("mean", "sum"):
        raise UserError(f"likelihood must be 'mean' or 'sum', not {likelihood!r}.")
    columns = {f"logit_{k}": column for k, column in enumerate(matrix.T)}
    table = _table({"member": member, "label": label, "n_tokens": n_tokens, **columns})
    return assess_users_model(outputs_of(table), likelihood)


def groups(
    label: ArrayLike,
    prediction: ArrayLike,
    attributes: Mapping[str, ArrayLike],
    *,
    identities: bool = False,
) -> dict[str, Any]:
    """Accuracy for each label with each value of each attribute, and the worst of them. A missing
    value is in no group. With `identities`, attributes are scores from 0 to 1, and only the rows
    at 0.5 or more form groups."""
    if {"label", "prediction"} & set(attributes):
        raise UserError("An attribute cannot be named label or prediction. Rename it.")
    table = _table({"label": label, "prediction": prediction, **attributes})
    return evaluate_table(table, list(attributes), identities=identities)
