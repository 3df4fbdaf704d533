"""The checks on the machine that starts the run: the disk, the downloads, and a local probe."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from genvsdisc.config.settings import Settings
from genvsdisc.doctor.check import Check
from genvsdisc.errors import cause_of
from genvsdisc.pipeline.planning.estimate import estimate
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running.console import size
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.data import DataSpec, FetchSpec, HubSource, TokensSpec

HUB_SECONDS = 15


def disk(schedule: Schedule, folder: Path) -> Check:
    needed, free = 1e9 * estimate(schedule).disk_gb, shutil.disk_usage(folder).free
    detail = f"The plan needs {size(needed)}, and {size(free)} is free; a quota may allow less."
    remedy = "Set keep_weights=false, or results=DIR on a larger disk."
    return Check("disk", needed <= free, detail, "" if needed <= free else remedy)


def _dataset(name: str, source: HubSource) -> Check:
    from huggingface_hub import dataset_info
    from huggingface_hub.errors import RevisionNotFoundError

    title = f"download of {name}"
    try:
        commit = dataset_info(source.id, revision=source.revision, timeout=HUB_SECONDS).sha
    except RevisionNotFoundError:
        detail = f"{source.id} has no revision '{source.revision}'."
        return Check(title, False, detail, f"Change the key revisions.{name}.")
    except Exception as error:  # the library and its HTTP client share no base class
        remedy = "Check the connection and HTTPS_PROXY, or give a local copy with data_dir=DIR."
        return Check(title, False, f"{source.id}: {cause_of(error)}.", remedy)
    return Check(title, True, f"{source.id} is at commit {commit}.")


def _file(hub_id: str, name: str) -> Check:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    title = f"download of {hub_id}"
    if isinstance(try_to_load_from_cache(hub_id, name), str):
        return Check(title, True, f"{name} is in the cache.")
    try:
        get_hf_file_metadata(hf_hub_url(hub_id, name), timeout=HUB_SECONDS)
    except Exception as error:
        remedy = "Check the id, the connection and HTTPS_PROXY, or point HF_HOME at a full cache."
        return Check(title, False, f"{name}: {cause_of(error)}.", remedy)
    return Check(title, True, f"{name} is on the hub.")


def downloads(missing: list[Node], settings: Settings) -> list[Check]:
    """Asks the hub about all that the store still lacks, and downloads none of it."""
    datasets, files = {}, set()
    for spec in (node.spec for node in missing):
        if isinstance(spec, DataSpec) and isinstance(spec.source, HubSource):
            datasets[spec.dataset] = spec.source
        elif isinstance(spec, TokensSpec) and isinstance(spec.tokenizer, str):
            files.add((spec.tokenizer, "tokenizer.json"))
        elif isinstance(spec, FetchSpec):
            files.add((spec.hub_id, "model.safetensors"))
    local = settings.folders
    with ThreadPoolExecutor(16) as pool:
        asked = [pool.submit(_dataset, *pair) for pair in sorted(datasets.items())]
        asked += [pool.submit(_file, *pair) for pair in sorted(files) if pair[0] not in local]
    return [each.result() for each in asked] or [Check("downloads", True, "None is needed.")]


def probe_command(folder: Path, settings: Settings, *, gpu: bool) -> list[str]:
    flags = ["--gpu"] if gpu else ["--bf16"] if settings.precision == "bf16" else []
    return [sys.executable, "-m", "genvsdisc", "probe", str(folder), *flags]


def read_probe(output: str) -> list[Check]:
    lines = output.strip().splitlines() or ["nothing"]
    for line in reversed(lines):  # Slurm or a site's script may add lines of its own
        if line.startswith('[{"name"'):
            return [Check(**fields) for fields in json.loads(line)]
    remedy = f"Install genvsdisc where every node can run it; this one is in {sys.prefix}."
    return [Check("Python", False, f"The probe did not finish. It said: {lines[-1]}", remedy)]


def probe(folder: Path, settings: Settings, *, gpu: bool) -> list[Check]:
    command = probe_command(folder, settings, gpu=gpu)
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return read_probe(done.stdout)
