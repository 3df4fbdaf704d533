"""Where a data set comes from, and how it enters a key. Needs no network."""

import pkgutil
from pathlib import Path

from genvsdisc.errors import UserError
from genvsdisc.plan.catalogue import (
    CATALOGUE,
    CIVIL,
    INSTALLED,
    INSTALLED_SHA256,
    SPLITS,
    WILDS_FILE,
)
from genvsdisc.plan.files import sha256
from genvsdisc.plan.settings import Settings
from genvsdisc.plan.specs import (
    FileSource,
    GeneratedSource,
    HubSource,
    InstalledSource,
    LocalSource,
    OwnDataset,
    Source,
)


def described(own: OwnDataset) -> tuple[FileSource, str]:
    """A user's file enters a key by its rows as read, so here alone planning loads the reader."""
    found: tuple[FileSource, str] = pkgutil.resolve_name("genvsdisc.data.labelled:describe")(own)
    return found


def source_of(dataset: str, settings: Settings) -> Source:
    if dataset in settings.own_datasets:
        return described(settings.own_datasets[dataset])[0]
    installed = settings.source == "installed" and dataset in INSTALLED
    local = settings.data_dir
    if local is not None and not local.is_dir():
        raise UserError(
            f"data_dir={local} is not a folder. It must hold <dataset>/<split>.* files."
        )
    if local is not None and ((local / dataset).is_dir() or not installed):
        files = local_files(local, dataset)
        return LocalSource(kind="local", sha256={split: sha256(files[split]) for split in files})
    if installed:
        return InstalledSource(kind="installed", sha256=INSTALLED_SHA256)
    if settings.source == "generated":
        return GeneratedSource(kind="generated", rows=settings.generated_rows)
    entry = CATALOGUE[dataset]
    revision = settings.revisions.get(dataset, entry.revision)
    return HubSource(kind="hub", id=entry.hub_id, config=entry.hub_config, revision=revision)


def local_files(data_dir: Path, dataset: str) -> dict[str, Path]:
    folder, files = data_dir / dataset, {}
    for split in SPLITS:
        stems = (split, WILDS_FILE) if (dataset, split) == (CIVIL, "train") else (split,)
        matches = sorted(path for s in stems for path in folder.glob(f"{s}.*") if path.is_file())
        if len(matches) > 1:
            names = " and ".join(path.name for path in matches)
            raise UserError(f"{folder} holds {names}. Keep one file for each split.")
        if matches:
            files[split] = matches[0]
    if "train" not in files:
        raise UserError(
            f"There is no {folder}/train.* (such as train.csv or train.jsonl.gz). "
            "Add it, or name the data sets that you have with datasets=NAME,NAME."
        )
    return files
