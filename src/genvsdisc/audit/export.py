"""Writes one of an audit's models to a folder, with a card that states what was measured."""

import json
import pkgutil
import shutil
import tempfile
from pathlib import Path
from typing import Any

from genvsdisc import __version__
from genvsdisc.audit.advice import listed
from genvsdisc.audit.names import BASELINES, MODELS, label
from genvsdisc.audit.private import broken, on_card, refusal
from genvsdisc.classifiers import base, linear
from genvsdisc.errors import UserError, suggest
from genvsdisc.models.registry import PARADIGM_OF
from genvsdisc.plotting.table import Block, Table, markdown
from genvsdisc.store.folders import Store, stored_spec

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
    if name in broken(audit.get("privacy", {})):
        raise UserError(refusal(name))
    return name


def export(audit: dict[str, Any], name: str, store: Store, target: Path, *, private: bool) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} exists, and is not an empty folder. Name another.")
    stored, labels = audit["stored"][name], audit["labels"]
    if not store.has(stored["model"]):
        raise UserError(
            f"{store.root} lacks the model {stored['model']}. Run the audit again, or name its "
            "store with --config results=DIR."
        )
    model = store.open(stored["model"])
    if not store.has_weights(stored["model"]):
        raise UserError(
            f"The weights in {model} were dropped by keep_weights=false. Delete that folder and "
            f"{store.root / stored['logits']}, and run the audit again without it."
        )
    target.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.absolute().parent) as scratch:
        (folder := Path(scratch, "model")).mkdir(0o700 if private else 0o777)
        about: dict[str, Any] = {"kind": "linear"}
        if name in BASELINES:
            for file in linear.FILES:
                shutil.copyfile(model / file, folder / file)
        else:
            tokens = store.open(stored["tokens"])
            about = pkgutil.resolve_name(EXPORT_PARADIGM)(model, tokens, labels, folder)
            about["noise_draws"] = stored_spec(store.open(stored["logits"]))["noise_draws"]
        about |= {"format": base.FORMAT, "model": name, "labels": labels}
        about["likelihood"] = stored["likelihood"] or "mean"
        (folder / base.ABOUT).write_text(json.dumps(about, indent=1))
        (folder / "README.md").write_text(_card(audit, name, about["kind"]), "utf-8")
        for path in folder.iterdir():
            path.chmod(folder.stat().st_mode & 0o666)
        folder.rename(target)


def _card(audit: dict[str, Any], name: str, kind: str) -> str:
    own = audit["models"][name]
    # Whoever has the weights can use any way of scoring them.
    scorings = [x for key, x in audit["models"].items() if PARADIGM_OF.get(key, key) == name]
    worst = {"probabilities": own, "logits": max(scorings, key=lambda x: x["logits"])}
    rows = [
        [
            exposure.capitalize(),
            "{:.3f} ({:.3f} to {:.3f})".format(
                *(leak[exposure + end] for end in ("", "_low", "_high"))
            ),
            "too few rows"
            if (found := leak[f"{exposure}_tpr_at_0.01"]) is None
            else f"{found:.1%}",
            leak[f"{exposure}_attack"],
        ]
        for exposure, leak in worst.items()
    ]
    header = [
        "The attacker sees",
        "AUROC (95% interval)",
        "Most found at 1% false positives",
        "Best AUROC by",
    ]
    caption = (
        f"How well the best membership inference attack told {own['attacked_rows']:,} training "
        f"rows from {audit['rows']['nonmember']:,} other rows. An AUROC of 0.5 is guessing."
    )
    notes = [
        "A stronger attack may find more, so a low figure is no guarantee of privacy.",
        "Whoever has this folder can compute the logits, and may learn still more from the weights"
        + (
            ". words.json lists words and pairs of words of the training texts."
            if kind == "linear"
            else "."
        ),
        *(
            []
            if audit["controls_pass"]
            else ["A control failed, so these figures cannot be trusted."]
        ),
    ]
    usage = "`genvsdisc predict FOLDER FILE`, or `genvsdisc.api.load(FOLDER).predict(texts)`"
    if kind == "stock":
        usage += ". `AutoModelForSequenceClassification` and `AutoTokenizer` load it as well"
    promise = audit.get("privacy", {}).get(name)
    # A digest would let anyone who knows all rows but one confirm a guess at that one.
    digest = "" if promise else f" (digest {audit['digest'][:16]})"
    facts = [
        f"{MODELS[name].description} It was trained on {own['trained_rows']:,} rows of "
        f"{audit['source']}{digest}, and audited by genvsdisc "
        f"{__version__} on {audit['created'][:10]}. Its classes: {listed(audit['labels'])}.",
        f"On held-out rows its accuracy is {own['accuracy']:.3f}, and its weighted F1 "
        f"{own['f1']:.3f}. Its worst group is {own['worst_group']}. Classes that it never "
        f"predicted there: {listed(own['missed']) or 'none'}.",
        *([on_card(promise)] if promise else []),
    ]
    return (
        f"# {label(name)} text classifier\n\n"
        + "\n\n".join(map(markdown, facts))
        + f"\n\nTo use it: {usage}.\n\n## Leakage\n\n"
        + Table(caption, header, [Block("", rows)]).markdown(notes)
    )
