"""Which settings differ from those of the packaged scale, so that a figure can say so."""

from collections.abc import Iterator
from typing import Any

from genvsdisc.config.overlays import Overlay
from genvsdisc.config.settings import Settings

KEYS = {
    *("grid", "roles", "tokenizers", "max_length", "models", "training", "precision"),
    *("noise_draws", "attack", "tune", "studies", "beyond", "theory", "shortcut", "generated_rows"),
    *("pretrained", "progress", "identities", "rates_by_size"),
}


def flat(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The values of nested mappings, by their dotted keys."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from flat(item, f"{path}.{key}" if path else key)
    else:
        yield path, value


def fine_tuning_changes(settings: Settings, packaged: Settings) -> Overlay:
    """Of a pretrained model's recipe, beyond those that it shares with `training`. A value under
    `training` that equals the scale's is a change here if it displaces one of `fine_tuning`."""
    found: Overlay = {}
    for name in settings.training:
        plain, usual_plain = (
            s.training[name].model_dump(mode="json") for s in (settings, packaged)
        )
        tuned, usual = (s.fine_tuned(name).model_dump(mode="json") for s in (settings, packaged))
        shared = {key for key, value in plain.items() if tuned[key] == value != usual_plain[key]}
        if own := {k: v for k, v in tuned.items() if v != usual[k] and k not in shared}:
            found[name] = own
    return found


def changes(settings: Settings, packaged: Settings) -> dict[str, Any]:
    """A name that the scale lacks, such as a size of the user's own, is no change."""
    ours, usual = (
        dict(flat(s.model_dump(mode="json", include=KEYS))) for s in (settings, packaged)
    )
    found = {k: v for k, v in ours.items() if v != usual.get(k, ... if ".roles." in k else v)}
    if tuned := fine_tuning_changes(settings, packaged):
        found |= flat(tuned, "fine_tuning")
    return found
