"""The public Python interface. Only `load` imports torch, and only for a model that needs it.

`attack` and `groups` return what the command of the same name prints with --json. All functions
raise `UserError`, a `ValueError`, on input that they cannot use.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genvsdisc.attacks.users import assess_table
from genvsdisc.classifiers import base
from genvsdisc.data.readers.tables import Table, from_frame
from genvsdisc.errors import UserError
from genvsdisc.metrics import stored
from genvsdisc.metrics.predictions import evaluate_table

__all__ = ["UserError", "attack", "groups", "load", "results"]


def _array(name: str, values: Any) -> NDArray[Any]:
    """A list keeps its objects, or a NaN among words would become a word."""

    def plain(item: Any) -> Any:
        if not hasattr(item, "detach"):
            return item
        tensor = item.detach().cpu()  # torch's, of any precision and on any device
        return (tensor.double() if tensor.is_floating_point() else tensor).numpy()[()]

    try:
        if isinstance(values, list | tuple):
            return np.array([plain(item) for item in values], dtype=object)
        return np.asarray(plain(values))
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} cannot be read as an array: {error}") from None


def _table(columns: Mapping[str, Any]) -> Table:
    arrays = {name: _array(name, values) for name, values in columns.items() if values is not None}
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
    over that many tokens, and `likelihood` says whether their mean or their sum is exposed.
    Probabilities are recognised by their sums, and may stand in for `logits`."""
    matrix = _array("logits", logits)
    if matrix.ndim != 2:
        raise UserError(
            f"logits must have a row per example and a column per class: {matrix.shape}"
        )
    if likelihood not in ("mean", "sum"):
        raise UserError(f"likelihood must be 'mean' or 'sum', not {likelihood!r}.")
    columns = {f"logit_{k}": column for k, column in enumerate(matrix.T)}
    table = _table({"member": member, "label": label, "n_tokens": n_tokens, **columns})
    return assess_table(table, likelihood).numbers


def groups(
    label: ArrayLike,
    prediction: ArrayLike,
    attributes: Mapping[str, ArrayLike],
    *,
    identities: bool = False,
) -> dict[str, Any]:
    """Accuracy for each label with each value of each attribute, and the worst of them. Missing
    values form groups of their own. With `identities`, attributes are scores from 0 to 1, and only
    the rows at 0.5 or more form groups."""
    if not hasattr(attributes, "keys"):
        raise UserError('attributes must map each name to its values, as in {"region": values}.')
    attributes = {str(name): attributes[name] for name in attributes}
    if {"label", "prediction"} & set(attributes):
        raise UserError("An attribute cannot be named label or prediction. Rename it.")
    table = _table({"label": label, "prediction": prediction, **attributes})
    return evaluate_table(table, list(attributes), identities=identities)


def load(
    model: str | Path,
    *,
    tokenizer: str | Path | None = None,
    max_length: int | None = None,
    labels: Sequence[str] | None = None,
) -> base.Classifier:
    """A model's folder in the store, an export, or any model that `genvsdisc audit --model` takes.
    The other arguments are that command's options."""
    return base.load(model, base.Given(str(tokenizer) if tokenizer else None, max_length, labels))


def results(name: str, store: str | Path = "results") -> pd.DataFrame:
    """All that the store holds of "attacks", "groups" or "history": a row for each model and
    attack, group or validation. Nothing is planned or computed."""
    return stored.results(name, Path(str(store)).expanduser())
