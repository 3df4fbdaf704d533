"""Which cells of the grid a figure or table gets.

The grid is every combination of data set, paradigm, size, number of training rows, seed and
recipe. A cell is one such combination, so it stands for one model.
"""

import math
from functools import cache
from itertools import product
from typing import Any

from genvsdisc.config.axes import AXES, Axes
from genvsdisc.config.settings import Settings
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.base import TrainingSize
from genvsdisc.store.specs.results import Cell


def _available(settings: Settings, axis: str, wanted: tuple[Any, ...]) -> list[Any]:
    grid = getattr(settings.grid, axis)
    if axis == "n_train":  # the nearest in the grid stands in
        return [min(grid, key=lambda n: abs(_log_rows(n) - _log_rows(want))) for want in wanted]
    known = {"sizes": tuple(settings.models), "recipe": tuple(settings.overlays)}.get(axis, grid)
    return [value for value in wanted if value in known]


def _log_rows(n_train: TrainingSize) -> float:
    return 99 if n_train == "full" else math.log(n_train)


def select(settings: Settings, wanted: Axes, *, subset: bool = True) -> Axes:
    """The axes that a figure or table gets. On each axis, the user's subset comes first. Without
    one, it gets those of the `wanted` values that the scale has, or else the scale's whole axis."""
    chosen: dict[str, list[Any]] = {}
    for axis in AXES:
        asked = getattr(settings.subset, axis) if subset else ()
        available = _available(settings, axis, getattr(wanted, axis))
        chosen[axis] = list(dict.fromkeys(asked or available or getattr(settings.grid, axis)))
    # Sorted, so that the order in which a user lists them does not change a key.
    chosen["paradigms"].sort(key=list(PARADIGMS).index)
    chosen["sizes"].sort(key=list(settings.models).index)
    chosen["n_train"].sort(key=_log_rows)
    chosen["seeds"].sort()
    chosen["recipe"].sort(key=list(settings.overlays).index)
    return Axes(**chosen)


@cache
def cells(axes: Axes, **varied: Any) -> tuple[Cell, ...]:
    fields = ("dataset", "paradigm", "size", "n_train", "seed", "recipe")  # one for each axis
    return tuple(
        Cell(**dict(zip(fields, values, strict=True)), **varied)
        for values in product(*(getattr(axes, axis) for axis in AXES))
    )
