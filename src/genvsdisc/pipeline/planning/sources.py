"""Where a data set comes from, and how it enters a key. Needs no network."""

import pkgutil

from genvsdisc.config.settings import Settings
from genvsdisc.data.catalogue import (
    CATALOGUE,
    CIVIL,
    CLASS_NAMES,
    INSTALLED,
    INSTALLED_SHA256,
    local_files,
    title,
)
from genvsdisc.errors import Unavailable, UserError
from genvsdisc.store.files import sha256
from genvsdisc.store.specs.data import (
    Described,
    GeneratedSource,
    HubSource,
    InstalledSource,
    LocalSource,
    Source,
)
from genvsdisc.store.specs.execution import OwnDataset

MOST_PROMPTED = 32  # groups


def described(own: OwnDataset) -> Described:
    """A user's file enters a key by the rows that are read from it. So this is the one place where
    planning loads the reader, and with it pandas."""
    found: Described = pkgutil.resolve_name("genvsdisc.data.readers.labelled:describe")(own)
    return found


def named_classes(dataset: str, settings: Settings) -> tuple[str, ...]:
    own = settings.own_datasets.get(dataset)
    return described(own).classes if own else CLASS_NAMES.get(dataset, ())


def source_of(dataset: str, settings: Settings) -> Source:
    if dataset in settings.own_datasets:
        about = described(settings.own_datasets[dataset])
        if settings.audit.epsilon and about.repeats:
            return about.source.model_copy(update={"rows": about.all_rows, "keeps_repeats": True})
        return about.source
    installed = settings.source == "installed" and dataset in INSTALLED
    local = settings.data_dir
    if local is not None and not local.is_dir():
        raise UserError(
            f"data_dir={local} is not a folder. It must hold <dataset>/<split>.* files."
        )
    if local is not None and ((local / dataset).is_dir() or not installed):
        files = local_files(local, dataset)
        return LocalSource(kind="local", sha256={split: sha256(files[split]) for split in files})
    if dataset in settings.data_digests:
        return LocalSource(kind="local", sha256=settings.data_digests[dataset])
    if installed:
        return InstalledSource(kind="installed", sha256=INSTALLED_SHA256)
    if settings.source == "generated":
        return GeneratedSource(kind="generated", rows=settings.generated_rows)
    entry = CATALOGUE[dataset]
    if entry.hub_id is None:
        raise Unavailable(
            f"{entry.title} needs a local copy. Save it as DIR/{dataset}/train.csv, with the "
            f"columns text, label, {', '.join(entry.identities)}, and add data_dir=DIR to "
            f"--config. Or name another data set, as with datasets={CIVIL}."
        )
    revision = settings.revisions.get(dataset, entry.revision)
    return HubSource(kind="hub", id=entry.hub_id, config=entry.hub_config, revision=revision)


def require_groups(dataset: str, settings: Settings) -> None:
    """For `group_prompt`, as far as can be told before the training rows are drawn."""
    if not settings.has_groups(dataset):
        raise UserError(
            f"group_prompt needs each training row's group, and {title(dataset)} has none. Name "
            "their column with --group in an audit, or with `groups` or `identities` under "
            "`own_datasets`. The styled reviews, CivilComments and HateXplain have groups."
        )
    if own := settings.own_datasets.get(dataset):
        if own.groups and len((*own.groups, *own.identities)) > 1:
            raise UserError(
                "group_prompt takes one column of groups, or else identities. With more, a prompt "
                "that names one leaves the other's shortcut in place. Join them in one column."
            )
        about = described(own)
        if about.groups and about.groups.count > MOST_PROMPTED:
            raise UserError(
                f"group_prompt reads each text once for each group, and takes {MOST_PROMPTED} at "
                f"most. {own.name} has {about.groups.count}. Merge some."
            )
        if about.lacking:
            raise UserError(
                f"group_prompt needs rows of every class in every group, and {own.name} has none "
                f"of {about.lacking}. Add some, or merge that group with another."
            )
