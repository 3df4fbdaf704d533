"""Writes one of an audit's models to a folder, as it was audited."""

import json
import pkgutil
import shlex
import shutil
from pathlib import Path
from typing import Any

from genvsdisc.audit.card import card
from genvsdisc.audit.names import BASELINES
from genvsdisc.audit.private import broken, refusal
from genvsdisc.classifiers import base, linear
from genvsdisc.errors import UserError, suggest
from genvsdisc.store import written
from genvsdisc.store.folders import CALIBRATION, Store

EXPORT_PARADIGM = "genvsdisc.classifiers.paradigm:export"  # by name, since it loads torch


def chosen(audit: dict[str, Any], wanted: str | None) -> str:
    name: str | None = wanted or audit["recommendation"]["paradigm"]
    if name is None:
        raise UserError(
            "This audit recommends no model. To export one all the same, name it with --paradigm: "
            f"{', '.join(audit['stored'])}."
        )
    if name not in audit["stored"]:
        raise UserError(f"This audit has no model '{name}'. {suggest(name, audit['stored'])}")
    if name in broken(audit["privacy"]):
        raise UserError(refusal(name))
    return name


def export(audit: dict[str, Any], name: str, store: Store, target: Path, *, private: bool) -> None:
    written.require_empty(target)
    stored, labels = audit["stored"][name], audit["labels"]
    for folder in (stored["model"], stored["logits"]):
        if not store.has(folder):
            raise UserError(
                f"{store.root} lacks {folder}. Run the audit again, or if its store has moved, "
                "name that under the key results in --config."
            )
    model, logits = store.open(stored["model"]), store.open(stored["logits"])
    if not store.has_weights(stored["model"]):
        words = ["genvsdisc", "gc", "--delete", str(model), str(logits)]
        raise UserError(
            f"The weights in {model} were dropped by keep_weights=false. Run the audit again "
            f"without it, after: {shlex.join([*words, '--config', f'results={store.root}'])}"
        )
    with written.new_folder(target, private=private) as draft:
        about: dict[str, Any] = {"kind": "linear"}
        if name in BASELINES:
            for file in linear.FILES:
                shutil.copyfile(model / file, draft / file)
        else:
            temperature = json.loads((logits / CALIBRATION).read_bytes())["temperature"]
            tokens = store.open(stored["tokens"])
            about = pkgutil.resolve_name(EXPORT_PARADIGM)(model, tokens, labels, temperature, draft)
        about |= {"format": base.FORMAT, "model": name, "labels": labels}
        about["likelihood"] = stored["likelihood"] or "mean"
        (draft / base.ABOUT).write_text(json.dumps(about, indent=1))
        (draft / "README.md").write_text(card(audit, name, about["kind"]), "utf-8")
