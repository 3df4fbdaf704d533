"""Where a run's jobs go, as far as can be told without importing torch."""

import os
import platform
import re
import shutil
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from genvsdisc.plan.settings import Settings


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.machine()


def job_threads() -> int:
    """Snakemake sets OMP_NUM_THREADS for each job. Outside one, every core may be used."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(given)) if given.isdecimal() else os.cpu_count() or 1


def torch_is_cpu_only() -> bool:
    return version("torch").endswith("+cpu")


@dataclass(frozen=True)
class Machine:
    cores: int = 1  # of this computer, or the most for one job of a cluster
    gpu: bool = False
    cluster: bool = False

    @classmethod
    def detect(cls, settings: Settings, cores: int | None, *, cluster: bool) -> "Machine":
        gpu = settings.device == "cuda" or (settings.device == "auto" and (cluster or _local_gpu()))
        return cls(cores or (64 if cluster else os.cpu_count() or 1), gpu, cluster)


def _local_gpu() -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return bool(shutil.which("nvidia-smi")) and not hidden and not torch_is_cpu_only()
