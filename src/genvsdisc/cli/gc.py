"""`genvsdisc gc [--delete] [FOLDER ...]`: what the store holds, and what of it may go."""

import shlex
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from genvsdisc.cli.context import show, store_of
from genvsdisc.config.changes import flat
from genvsdisc.errors import UserError
from genvsdisc.pipeline.running.console import duration, size
from genvsdisc.store import gc
from genvsdisc.store.folders import MANIFEST, Store, read_manifest

IN_THE_NAME = ("paradigm", "paradigm_version", "n_train", "seed")


def _named(store: Store, given: str, reasons: dict[str, str | None]) -> str:
    """A folder's path, from the working folder or from the store. It may itself be a link."""
    for path in (Path(given), store.root / given):
        # A stage's folder may be a link too, to a larger disk.
        for name in ("/".join(path.parts[-2:]), "/".join(path.parts[-3:])):
            if name in reasons and (store.root / name).parent.resolve() == path.parent.resolve():
                if reasons[name] == gc.LIVE:
                    raise UserError(f"A run that has not ended needs {given}. Wait, or stop it.")
                return name
    raise UserError(
        f"{given} is no result of the store in {store.root}, so nothing was deleted. Name folders "
        "as `genvsdisc gc` lists them."
    )


def _model(store: Store, folder: str, logits: list[str]) -> dict[str, Any]:
    path = store.root / folder
    manifest = read_manifest(path) or {}
    return {
        "settings": manifest.get("spec", {}),
        "bytes": gc.bytes_in(path),
        "age_seconds": round(time.time() - (path / MANIFEST if manifest else path).stat().st_mtime),
        "logits": logits,
    }


def _models(store: Store, folders: list[str], named: set[str]) -> dict[str, dict[str, Any]]:
    """Those that are `named`, or else all."""
    models = sorted(folder for folder in named or folders if folder.startswith("train/"))
    logits: dict[str, list[str]] = {folder: [] for folder in models}
    for folder in (f for f in folders if f.startswith("extract/")):
        model = (read_manifest(store.root / folder) or {}).get("upstream", {}).get("model", "")
        logits.get(model, []).append(folder)
    return {folder: _model(store, folder, own) for folder, own in logits.items()}


def _listing(store: Store, models: dict[str, dict[str, Any]]) -> Iterator[str]:
    for folder, model in models.items():
        settings = [
            f"{key.removeprefix('recipe.').removeprefix('architecture.')}={value}"
            for key, value in flat(model["settings"])
            if key not in IN_THE_NAME
        ]
        age = duration(model["age_seconds"])
        yield f"{size(model['bytes']):>10}  {store.root / folder}, {age} old"
        yield f"{'':12}{' '.join(settings)}"
        yield from (f"{'':12}its logits: {store.root / logits}" for logits in model["logits"])


def _tally(folders: list[str]) -> str:
    counts = Counter(map(gc.stage_of, folders))
    return ", ".join(f"{count:,} of {stage}" for stage, count in reversed(counts.items()))


def run(args: Namespace) -> int:
    store = store_of(args)
    reasons = gc.sort_out(store)
    named = {_named(store, given, reasons) for given in args.folders}
    doomed = [f for f, why in reasons.items() if (f in named if named else not why)]
    kept = {folder: why for folder, why in reasons.items() if why and folder not in named}
    models = _models(store, [*reasons], named)
    sizes = {folder: gc.bytes_in(store.root / folder) for folder in doomed}
    total = f"{len(doomed):,} folders ({size(sum(sizes.values()))}): {_tally(doomed)}"
    if named:
        lines = [*_listing(store, models)]
        lines += [f"{size(sizes[f]):>10}  {store.root / f}" for f in doomed if f not in models]
    else:
        lines = [] if args.delete else [*_listing(store, models)]
        for reason in dict.fromkeys(kept.values()):
            lines.append(f"Kept: {_tally([f for f in kept if kept[f] == reason])}. {reason}")
    if not doomed:
        lines.append("Nothing else is stored.")
    elif args.delete:
        for folder in doomed:
            gc.delete(store, folder)
        lines.append(f"Deleted {total}.")
    elif named:
        lines.append(f"Add --delete to delete {total}.")
    else:
        lines.append(f"Add --delete to delete what can be made again with no training, {total}.")
    if models and not named:
        example = str(store.root / next(iter(models)))
        where = [] if store.root == Path("results") else ["--config", f"results={store.root}"]
        command = shlex.join(["genvsdisc", "gc", example, *where])
        lines.append(f"A model or its logits go only when named. To see what would: {command}")
    report = {"unreachable": doomed, "kept": kept, "models": models}
    show(args, report | {"bytes": sum(sizes.values()), "deleted": args.delete}, lines)
    return 0
