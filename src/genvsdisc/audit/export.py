"""Saves one of an audit's models as it was audited, with its card."""

from functools import partial
from pathlib import Path
from typing import Any

from genvsdisc.audit.card import card
from genvsdisc.audit.private import broken, refusal
from genvsdisc.classifiers.base import load
from genvsdisc.errors import UserError, suggest
from genvsdisc.store import written
from genvsdisc.store.folders import Store


def chosen(audit: dict[str, Any], wanted: str | None) -> str:
    name: str | None = wanted or audit["recommendation"]["paradigm"]
    if name is None:
        raise UserError(
            "This audit recommends no model. To export one all the same, name it with --paradigm: "
            f"{', '.join(audit['stored'])}."
        )
    if name not in audit["stored"]:
        kind = "private model" if audit.get("epsilon") else "model"
        raise UserError(f"This audit has no {kind} '{name}'. {suggest(name, audit['stored'])}")
    if name in broken(audit["privacy"]):
        raise UserError(refusal(f"'{name}'"))
    return name


def export(audit: dict[str, Any], name: str, store: Store, target: Path, *, private: bool) -> None:
    written.require_empty(target)
    stored = audit["stored"][name]
    if lost := [stored[role] for role in ("model", "logits") if not store.has(stored[role])]:
        raise UserError(
            f"{store.root} lacks {lost[0]}. Run the audit again, or if its store has moved, name "
            "that under the key results in --config."
        )
    model = load(store.open(stored["logits"]))
    model.labels = audit["labels"]
    own_card = partial(card, audit, name, names_groups=model.names_groups)
    model.save(target, private=private, card=own_card)
