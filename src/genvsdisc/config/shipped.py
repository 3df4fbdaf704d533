"""Which settings differ from those that genvsdisc ships with, so that a figure can say so.

A user may edit config.yaml itself, so the shipped values are also kept in shipped.json. After a
change to them, write that again: make shipped
"""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from genvsdisc.config.settings import Settings

FILE = Path(__file__).with_name("shipped.json")
SCALES = ("smoke", "quick")  # at paper scale, a figure is compared with the paper's own values
KEYS = {
    *("grid", "roles", "tokenizers", "max_length", "models", "training", "precision"),
    *("noise_draws", "attack", "tune", "studies", "beyond", "theory", "shortcut", "generated_rows"),
}


def _flat(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(item, f"{path}.{key}" if path else key)
    else:
        yield path, value


def values_of(settings: Settings) -> dict[str, Any]:
    return dict(_flat(settings.model_dump(mode="json", include=KEYS)))


@cache
def shipped() -> dict[str, dict[str, Any]]:
    values: dict[str, dict[str, Any]] = json.loads(FILE.read_bytes())
    return values


def changes(settings: Settings) -> dict[str, Any]:
    """The values that differ, by their dotted keys."""
    if settings.scale not in SCALES:
        return {}
    usual = shipped()[settings.scale]
    return {
        key: value for key, value in values_of(settings).items() if value != usual.get(key, value)
    }
