"""Tables of scores, rounded so that they compress to about 11 bits a value.

A fixed number of digits would tie the rows of a saturated model, and ties pass for privacy. So each
column gets the coarsest step at which at most TIED_PAIRS of its pairs of rows become equal. A
threshold attack on that column then moves by at most half of that in AUROC.
"""

import io
import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genvsdisc.data.rows import Floats, Ints

TIED_PAIRS = 1e-3
FINEST = 2**-40  # of the largest value, so that a code fits in 64 bits

Arrays = dict[str, NDArray[Any]]


def _tied_share(values: NDArray[Any]) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1) / max(1, len(values) * (len(values) - 1)))


def step_for(values: Floats) -> float:
    """A power of two. Few rows would allow a coarse step, so it starts well below their spread."""
    largest, already = float(np.abs(values).max()) or 1.0, _tied_share(values)
    step = 2.0 ** math.floor(math.log2(max(float(values.std()) / 128, largest * FINEST)))
    while step > largest * FINEST and _tied_share(values // step) > already + TIED_PAIRS:
        step /= 2
    return step


def _packed(name: str, codes: Ints) -> Arrays:
    """Bytes of equal weight lie together, which is what compresses."""
    offsets = codes - codes.min()
    width = np.min_scalar_type(offsets.max()).itemsize
    planes = offsets.astype(f"<u{width}").view(np.uint8).reshape(-1, width).T
    return {name: np.ascontiguousarray(planes), f"{name}.least": codes.min()}


def _codes(arrays: Arrays, name: str) -> Ints:
    offsets = np.ascontiguousarray(arrays[name].T).view(f"<u{len(arrays[name])}")[:, 0]
    return np.asarray(offsets.astype(np.int64) + arrays[f"{name}.least"])


def _rounded(name: str, values: Floats) -> Arrays:
    step = step_for(values)
    return _packed(name, (values // step).astype(np.int64)) | {f"{name}.step": np.array(step)}


def _values(arrays: Arrays, name: str) -> Floats:
    """The middle of each step. That is never 0, so a margin keeps its sign."""
    return np.asarray((_codes(arrays, name) + 0.5) * arrays[f"{name}.step"])


def _from_label(frame: pd.DataFrame, classes: int) -> tuple[Ints, Ints]:
    """Indexes each row's classes so that its own comes first."""
    order = (frame["label"].to_numpy()[:, None] + np.arange(classes)) % classes
    return np.arange(len(frame))[:, None], order


def encode(frame: pd.DataFrame) -> bytes:
    """Logits are kept as the true class's, per token, and each other class's difference from it."""
    arrays: Arrays = {"columns": np.array(frame.columns, dtype=str)}
    logits = frame.filter(regex=r"^logit_\d+$")
    others = frame.drop(columns=logits.columns)
    if len(logits.columns):
        ordered = logits.to_numpy(dtype=float)[_from_label(frame, logits.shape[1])]
        arrays |= _rounded("own", ordered[:, 0] / np.asarray(frame.get("n_tokens", 1)))
        for k in range(1, ordered.shape[1]):
            arrays |= _rounded(f"rival{k}", ordered[:, k] - ordered[:, 0])
        if np.array_equal(frame["prediction"], logits.to_numpy().argmax(1)):
            del others["prediction"]
    for name, column in others.items():
        if column.dtype.kind == "f":
            arrays |= _rounded(str(name), column.to_numpy())
        else:
            codes = column.to_numpy().astype(np.int64)
            arrays |= _packed(str(name), np.diff(codes, prepend=0) if name == "id" else codes)
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def decode(content: bytes) -> pd.DataFrame:
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        arrays = dict(file)
    columns = arrays["columns"].tolist()
    frame = pd.DataFrame(
        {
            name: (_values if f"{name}.step" in arrays else _codes)(arrays, name)
            for name in columns
            if name in arrays
        }
    )
    frame["id"] = frame["id"].cumsum()
    if "member" in frame:
        frame["member"] = frame["member"].astype(bool)
    if names := [name for name in columns if name.startswith("logit_")]:
        own = _values(arrays, "own") * np.asarray(frame.get("n_tokens", 1))
        rivals = (own + _values(arrays, f"rival{k}") for k in range(1, len(names)))
        logits = np.empty((len(frame), len(names)))
        logits[_from_label(frame, len(names))] = np.column_stack([own, *rivals])
        frame = frame.join(pd.DataFrame(logits, columns=names))
        if "prediction" not in frame:
            frame["prediction"] = logits.argmax(1)
    return frame[columns]
