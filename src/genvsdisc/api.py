"""The public Python interface. It imports torch only for a model that needs it.

`attack`, `audit` and `groups` return what the command of the same name prints with --json. All
functions raise `UserError`, a `ValueError`, on input that they cannot use.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genvsdisc.attacks.users import assess_table
from genvsdisc.classifiers import base
from genvsdisc.data.arrays import as_array
from genvsdisc.data.readers.tables import Table, column_name, from_frame
from genvsdisc.errors import UserError, listed, suggest
from genvsdisc.metrics import stored
from genvsdisc.metrics.gate import Limits
from genvsdisc.metrics.predictions import evaluate_table
from genvsdisc.trained.advice import Case
from genvsdisc.trained.request import Request
from genvsdisc.trained.results import Results

__all__ = ["UserError", "attack", "audit", "groups", "load", "results"]


def _table(columns: Mapping[str, Any]) -> Table:
    arrays = {
        name: as_array(name, values) for name, values in columns.items() if values is not None
    }
    shapes = {name: array.shape for name, array in arrays.items()}
    if len(set(shapes.values())) > 1 or any(len(s) != 1 or not s[0] for s in shapes.values()):
        raise UserError(f"Give one value for each row in every argument. Their shapes: {shapes}.")
    return from_frame("The input", pd.DataFrame(arrays))


def _class_names(
    label: NDArray[Any], logits: Any, count: int, given: Sequence[str] | None
) -> list[str]:
    words = sorted({x.strip() for x in label.flat if isinstance(x, str)})
    if given is None and all(word.isdecimal() for word in words):
        return list(map(str, range(count)))
    columns = list(map(str, getattr(logits, "columns", ())))
    names = list(map(str, given)) if given is not None else words
    bare = [re.sub(r"^(logit|prob)_", "", column_name(column)) for column in columns]
    wanted = set(map(column_name, words))
    if given is None and wanted <= set(map(column_name, columns)):
        names = columns
    elif given is None and wanted <= set(bare):
        names = bare
    if not count == len(names) == len(set(map(column_name, names))):
        raise UserError(
            f"The logits have {count} columns, and the classes seem to be {listed(names)}. Give "
            "each column's own class, in order, with classes=."
        )
    return names


def attack(
    member: ArrayLike,
    label: ArrayLike,
    logits: ArrayLike,
    *,
    n_tokens: ArrayLike | None = None,
    likelihood: Literal["mean", "sum"] = "mean",
    classes: Sequence[str] | None = None,
) -> dict[str, Any]:
    """Membership attacks on (N, K) `logits`. `member` says which rows the model was trained on,
    and `label` gives their classes, from 0 or in words. Words are those of `classes`, or of a
    DataFrame's columns, or else they are in sorted order, as in scikit-learn. With `n_tokens`, the
    logits are log-likelihoods summed over that many tokens, and `likelihood` says whether their
    mean or their sum is exposed. Probabilities are recognised by their sums, and may stand in for
    `logits`."""
    matrix = as_array("logits", logits)
    if matrix.ndim != 2:
        raise UserError(
            f"logits must have a row per example and a column per class: {matrix.shape}"
        )
    if likelihood not in ("mean", "sum"):
        raise UserError(f"likelihood must be 'mean' or 'sum', not {likelihood!r}.")
    names = _class_names(as_array("label", label), logits, matrix.shape[1], classes)
    columns = {f"logit_{name}": column for name, column in zip(names, matrix.T, strict=True)}
    table = _table({"member": member, "label": label, "n_tokens": n_tokens, **columns})
    return Results(Case(assess_table(table, likelihood)), table.ids(), Limits()).numbers


def audit(
    model: Any,
    members: str | Path | pd.DataFrame,
    nonmembers: str | Path | pd.DataFrame,
    out: str | Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What `genvsdisc audit --model` writes to audit.json. The `model` is a path, a hub id, an
    object with `predict_proba(texts)`, or a function from texts to probabilities. The page and the
    other files are kept only if `out` names a folder. The `options` are the command's, as in
    `max_auroc=0.6`; `config` is a mapping."""
    known = [field.name for field in fields(Request)]
    if unknown := sorted(options.keys() - set(known)):
        raise UserError(f"Unknown option '{unknown[0]}'. {suggest(unknown[0], known[3:])}")
    from genvsdisc.trained.audit import audit as run  # Matplotlib takes a second to import

    given: dict[str, Any] = options | {
        "model": model,
        "members": members,
        "nonmembers": nonmembers,
        "out": out,
    }
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name in ("members", "nonmembers", "out", "against") and isinstance(value, str):
            given[name] = Path(value).expanduser()
        elif name in ("model", "base", "tokenizer") and isinstance(value, Path):
            given[name] = str(value)
        elif name in ("group", "configfile") and isinstance(value, str | Path):
            given[name] = [value]
        elif name == "labels":
            given[name] = value.split(",") if isinstance(value, str) else list(map(str, value))
        elif name == "config" and not isinstance(value, Mapping):
            raise UserError('config must map keys to values, as in {"results": "store"}.')
    given["configfile"] = list(map(Path, given.get("configfile", ())))
    given["config"] = [
        f"{key}={json.dumps(value, default=str)}" for key, value in given.get("config", {}).items()
    ]
    sides: dict[str, Any] = dict.fromkeys(("model", "members", "nonmembers"))
    report, _ = run(Request(**sides | given), lambda step: None)
    found: dict[str, Any] = json.loads(json.dumps(report))  # with lists for tuples, as in the file
    return found


def groups(
    label: ArrayLike,
    prediction: ArrayLike,
    attributes: Mapping[str, ArrayLike],
    *,
    identities: bool = False,
    cross: bool = False,
) -> dict[str, Any]:
    """Accuracy for each label with each value of each attribute, and the worst of them. Missing
    values form groups of their own. With `identities`, attributes are scores from 0 to 1, and only
    the rows at 0.5 or more form groups. `cross` adds the intersections of the attributes."""
    if not hasattr(attributes, "keys"):
        raise UserError('attributes must map each name to its values, as in {"region": values}.')
    attributes = {str(name): attributes[name] for name in attributes}
    if {"label", "prediction"} & set(attributes):
        raise UserError("An attribute cannot be named label or prediction. Rename it.")
    table = _table({"label": label, "prediction": prediction, **attributes})
    return evaluate_table(table, list(attributes), identities=identities, cross=cross)


def load(
    model: str | Path,
    *,
    tokenizer: str | Path | None = None,
    max_length: int | None = None,
    labels: Sequence[str] | None = None,
    prompt: str | None = None,
) -> base.Classifier:
    """A model's folder in the store, an export, or any model that `genvsdisc audit --model` takes.
    The other arguments are that command's options."""
    given = base.Given(str(tokenizer) if tokenizer else None, max_length, labels, prompt)
    return base.load(model, given)


def results(name: str, store: str | Path = "results") -> pd.DataFrame:
    """All that the store holds of "attacks", "groups" or "history": a row for each model and
    attack, group or validation. Nothing is planned or computed."""
    return stored.results(name, Path(str(store)).expanduser())
