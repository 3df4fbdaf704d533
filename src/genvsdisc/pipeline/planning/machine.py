"""Where a run's jobs go, as far as can be told without importing torch."""

import os
import shutil
from dataclasses import dataclass
from importlib.metadata import version

from genvsdisc.config.settings import Settings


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
