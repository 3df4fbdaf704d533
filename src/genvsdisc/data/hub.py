"""Downloads files from the model hub.

Each file is fetched into the store once, by a rule that runs on the login node, because compute
nodes often have no internet.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from genvsdisc.data.model_ids import SHARD_INDEX, WEIGHTS, folder_id, shards_of
from genvsdisc.errors import UserError, cause_of
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.data import FetchSpec, HubSource


def download(hub_id: str, name: str, folders: Mapping[str, Path] = {}) -> Path:
    if folder := folders.get(hub_id):
        if folder_id(folder) != hub_id:
            raise UserError(f"{folder} changed after this run was planned. Run the command again.")
        return folder / name
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(hub_id, name))
    except Exception as error:  # the library and its HTTP client share no base class
        raise UserError(
            f"Cannot fetch {name} of {hub_id} from the hub: {cause_of(error)}.\nCheck the id and "
            "the connection, or point HF_HOME at a copy of a cache that holds it."
        ) from None


def load_splits(hub_id: str, config: str | None, revision: str | None, remedy: str) -> Any:
    """A data set's splits, by name. If they cannot be loaded, the error ends with `remedy`."""
    import datasets  # it takes a second to import

    try:
        return datasets.load_dataset(hub_id, config, revision=revision)
    except Exception as error:  # the library and its HTTP client share no base class
        raise UserError(
            f"Cannot load {hub_id} from the hub: {cause_of(error)}.\n{remedy}"
        ) from None


def commit_of(path: Path) -> str | None:
    """The hub's commit that a downloaded file is from. Its cache has a folder for each."""
    return path.parent.name if path.parent.parent.name == "snapshots" else None


def dataset_commit(dataset: str, source: HubSource) -> str | None:
    """The commit that the revision names now. None if the hub cannot be reached."""
    from huggingface_hub import dataset_info
    from huggingface_hub.errors import RevisionNotFoundError

    try:
        return dataset_info(source.id, revision=source.revision, timeout=20).sha
    except RevisionNotFoundError:
        raise UserError(
            f"{source.id} has no revision '{source.revision}' on the hub. Change the key "
            f"revisions.{dataset}, as with --config revisions='{{{dataset}: main}}'."
        ) from None
    except Exception:  # the library and its HTTP client share no base class
        return None


def fetch_weights(spec: FetchSpec, task: Task) -> dict[str, Any]:
    """The `fetch` stage. It takes only safetensors weights, so nothing is ever unpickled."""
    paths = weight_files(spec.hub_id, task.execution.folders)
    for path in paths:
        shutil.copyfile(path, task.output / path.name)
    return {"hub_commit": commit_of(paths[0])}


def weight_files(hub_id: str, folders: Mapping[str, Path] = {}) -> list[Path]:
    """config.json, and the weights in one file or in several."""
    config = download(hub_id, "config.json", folders)
    try:
        if (weights := download(hub_id, WEIGHTS, folders)).exists():
            return [config, weights]
    except UserError as error:
        try:
            download(hub_id, SHARD_INDEX, folders)
        except UserError:
            raise error from None
    index = download(hub_id, SHARD_INDEX, folders)
    return [config, index, *(download(hub_id, name, folders) for name in shards_of(index))]
