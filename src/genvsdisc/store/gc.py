"""Sorts the store's folders, by their manifests alone, into those to keep and those that can be
made again at no cost in training or money."""

import shutil
from functools import cache
from pathlib import Path

from genvsdisc.store.folders import DROPPED, MANIFEST, MARKER, STAGES, Store, read_manifest
from genvsdisc.store.runs import needed_by_live_runs

# The toys are trained too, and timings may have taken a GPU.
COSTLY_STAGES = ("rewrite", "tune", "train", "extract", "simulate", "measure")
INPUT_STAGES = ("prepare", "tokenize", "fetch")
LIVE = "A run that has not ended needs them."
COSTLY = "They cost training or money."
UNFINISHED = "A run goes on from them."
NEEDED = "What is kept was made from them."
LAST_RESULT = "Results that they were made from are gone, so making them again may need training."
UNKNOWN = "They lack a manifest, or hold files that it does not list."
NOT_REBUILT = "They were set aside as damaged, and no whole copy has taken their place."


def stage_of(path: str) -> str:
    return path.split("/")[-2]


def _dataset_of(path: str) -> str:
    return path.rpartition("/")[2].partition("-")[0]


def every_folder(store: Store) -> set[str]:
    """As paths within the store: finished, unfinished or set aside."""
    areas = (".work", ".damaged")
    return store.filled() | {f"{area}/{folder}" for area in areas for folder in store.listed(area)}


def sort_out(store: Store) -> dict[str, str | None]:
    """Why each folder is kept, or None if it need not be. A folder comes before its inputs, so
    that deleting may stop anywhere."""
    folders = sorted(every_folder(store), key=lambda path: (-STAGES.index(stage_of(path)), path))
    manifests = {folder: read_manifest(store.root / folder) for folder in folders}
    live = needed_by_live_runs(store.root) | store.being_built()

    def inputs(folder: str) -> list[str]:
        return list((manifests.get(folder) or {}).get("upstream", {}).values())

    @cache
    def can_be_remade(folder: str) -> bool:
        if not manifests.get(folder):  # it is gone, and only its stage is known
            return folder.partition("/")[0] in INPUT_STAGES
        if stage_of(folder) in COSTLY_STAGES:
            return store.has(folder)
        return all(map(can_be_remade, inputs(folder)))

    def own_reason(folder: str) -> str | None:
        costly, manifest = stage_of(folder) in COSTLY_STAGES, manifests[folder]
        if folder.removeprefix(".work/") in live:
            return LIVE
        if folder.startswith(".work/"):
            return UNFINISHED if costly else None
        if folder.startswith(".damaged/"):
            rebuilt = store.has(folder.removeprefix(".damaged/").rpartition("-")[0])
            return NOT_REBUILT if costly or not rebuilt else None
        if costly:
            return COSTLY
        ours = {MANIFEST, MARKER, DROPPED, *(manifest["files"] if manifest else ())}
        if not manifest or any(path.name not in ours for path in (store.root / folder).iterdir()):
            return UNKNOWN
        return None if can_be_remade(folder) else LAST_RESULT

    reasons = {folder: own_reason(folder) for folder in folders}
    # A checkpoint has no manifest to name its inputs, so those of its whole data set are kept.
    unexplained = {_dataset_of(f) for f in folders if reasons[f] and not manifests[f]}
    models = [folder for folder in folders if reasons[folder] == COSTLY]
    for folder in folders:
        is_input = manifests[folder] and stage_of(folder) in INPUT_STAGES
        names_classes = "/own-details-" in folder and any("/own-" in f for f in models)
        if is_input and (names_classes or _dataset_of(folder) in unexplained):
            reasons[folder] = reasons[folder] or NEEDED
    pending = [folder for folder in folders if reasons[folder]]
    while pending:
        for parent in inputs(pending.pop()):
            if parent in reasons and not reasons[parent]:
                reasons[parent] = NEEDED
                pending.append(parent)
    return reasons


def bytes_in(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


def delete(store: Store, folder: str) -> None:
    path = store.root / folder
    if path.is_symlink():  # what it points to belongs to another store
        path.unlink()
    else:
        # The manifest goes last, so that gc can still judge what a crash leaves.
        for entry in sorted(path.iterdir(), key=lambda entry: entry.name == MANIFEST):
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        path.rmdir()
