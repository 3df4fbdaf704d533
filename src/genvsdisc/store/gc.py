"""Sorts the store's folders into those that are shown to be unwanted and those in doubt."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from genvsdisc.store.folders import MANIFEST, STAGES, Store, read_manifest
from genvsdisc.store.runs import needed_by_live_runs

COSTLY_STAGES = ("rewrite", "tune", "train", "extract")
LIVE = "A run that has not ended needs them."
UNSEEN_FILES = (
    "They were made from local files that this configuration does not have. Give the run's "
    "data_dir, rewriter or models with --config, to have them judged."
)
UNKNOWN_ORIGIN = "A manifest of theirs or of their inputs is missing, so their origin is unknown."
NOT_REBUILT = "They were set aside as damaged, and no whole copy has taken their place."


@dataclass
class Reach:
    """What the configuration's plans have shown."""

    folders: set[str] = field(default_factory=set)
    local_files: set[str] = field(default_factory=set)  # see `local_files_of`
    unplanned: dict[str, str] = field(default_factory=dict)  # why, by data set


def local_files_of(spec: Mapping[str, Any]) -> str | None:
    """The digests by which local data, rewrites or weights enter this spec, if any do."""
    source = spec.get("source")
    if isinstance(source, dict) and source.get("kind") == "local":
        return json.dumps(source["sha256"], sort_keys=True)
    if spec.get("backend") == "file":
        return str(spec["model"])
    model = str(spec.get("hub_id") or spec.get("tokenizer"))
    return model if model.startswith("folder-") else None


def sort_out(store: Store, reach: Reach) -> tuple[list[str], dict[str, str]]:
    """The unwanted folders, as paths within the store, and why each other one that no plan
    reaches is kept. The unwanted come before their inputs, so that deleting may stop anywhere."""
    finished = store.filled() - reach.folders
    manifests = {folder: read_manifest(store.root / folder) for folder in finished}
    live = needed_by_live_runs(store.root) | store.being_built()

    def dataset_of(folder: str) -> str:
        return folder.partition("/")[2].partition("-")[0]

    @cache
    def doubt(folder: str) -> str | None:
        """It passes from a folder to all that is made from it."""
        if folder in reach.folders:
            return None
        if dataset_of(folder) in reach.unplanned:
            return reach.unplanned[dataset_of(folder)]
        if (manifest := manifests.get(folder)) is None:
            return UNKNOWN_ORIGIN
        if local_files_of(manifest.get("spec", {})) not in (None, *reach.local_files):
            return UNSEEN_FILES
        reasons = set(map(doubt, manifest.get("upstream", {}).values()))
        if not folder.startswith(COSTLY_STAGES):  # it is soon made again, if it was wanted
            reasons.discard(UNKNOWN_ORIGIN)
        return min(filter(None, reasons), default=None)

    kept = {folder: LIVE if folder in live else doubt(folder) for folder in finished}
    for folder in sorted(finished, key=_stage_index, reverse=True):  # and their inputs with them
        for parent in finished.intersection((manifests[folder] or {}).get("upstream", {}).values()):
            kept[parent] = kept[parent] or kept[folder]
    # A checkpoint has no manifest, so it shares the fate of its data set's other folders.
    by_dataset = {dataset_of(f): why for f, why in kept.items() if why and why != LIVE}
    by_dataset |= reach.unplanned
    for folder in store.listed(".work") - reach.folders:
        kept[f".work/{folder}"] = LIVE if folder in live else by_dataset.get(dataset_of(folder))
    for aside in store.listed(".damaged"):
        folder = aside.rpartition("-")[0]
        wanted = folder in reach.folders or folder in live or dataset_of(folder) in by_dataset
        kept[f".damaged/{aside}"] = NOT_REBUILT if wanted and not store.has(folder) else None
    unwanted = sorted(folder for folder, why in kept.items() if not why)
    unwanted.sort(key=_stage_index, reverse=True)
    return unwanted, {folder: why for folder, why in sorted(kept.items()) if why}


def _stage_index(path: str) -> int:
    return STAGES.index(path.split("/")[-2])


def bytes_in(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


def delete(store: Store, folder: str) -> None:
    path = store.root / folder
    if path.is_symlink():  # what it points to belongs to another store
        path.unlink()
    else:
        (path / MANIFEST).unlink(missing_ok=True)  # first, since the rest will not be whole
        shutil.rmtree(path)
