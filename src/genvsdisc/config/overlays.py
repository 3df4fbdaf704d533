"""Laying some settings over others."""

from typing import Any, TypeVar

from pydantic import ValidationError

from genvsdisc.errors import UserError
from genvsdisc.store.specs.base import Frozen

Overlay = dict[str, dict[str, Any]]  # for each paradigm, the fields of its `Recipe` that change
Block = TypeVar("Block", bound=Frozen)


def merge(weak: dict[str, Any], strong: dict[str, Any]) -> dict[str, Any]:
    """Lays one mapping over another, key by key at every depth."""
    merged = dict(weak)
    for key, value in strong.items():
        both = isinstance(value, dict) and isinstance(weak.get(key), dict)
        merged[key] = merge(weak[key], value) if both else value
    return merged


def without(overlay: Overlay | None, training: Overlay) -> Overlay:
    """The overlay, less the fields that `training` sets."""
    return {
        paradigm: {key: x for key, x in changes.items() if key not in training.get(paradigm, {})}
        for paradigm, changes in (overlay or {}).items()
    }


def laid_over(usual: Block, changes: dict[str, Any], where: str) -> Block:
    """`where` opens the message, if the result is not valid."""
    try:
        return usual.model_validate(merge(usual.model_dump(), changes))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = [*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")]
        raise UserError(f"{where}: {': '.join(cause)}. Correct it.") from None
