"""Where a run's jobs go, as far as can be told without importing torch."""

import os
import subprocess
from dataclasses import dataclass
from importlib.metadata import version
from itertools import takewhile

from genvsdisc.config.settings import Settings


def torch_is_cpu_only() -> bool:
    return version("torch").endswith("+cpu")


@dataclass(frozen=True)
class Machine:
    cores: int = 1  # of this computer, or the most for one job of a cluster
    gpu: bool = False
    cluster: bool = False
    # This computer's GPUs, by their names in CUDA_VISIBLE_DEVICES. Slurm chooses a job's itself.
    devices: tuple[str, ...] = ()

    @property
    def gpus(self) -> int:
        return max(1, len(self.devices))

    @classmethod
    def detect(cls, settings: Settings, cores: int | None, *, cluster: bool) -> "Machine":
        devices = () if cluster or settings.device == "cpu" else local_gpus()
        usable = cluster or (bool(devices) and not torch_is_cpu_only())
        gpu = settings.device == "cuda" or (settings.device == "auto" and usable)
        cores = cores or (64 if cluster else os.cpu_count() or 1)
        return cls(cores, gpu, cluster, devices if gpu else ())


def local_gpus() -> tuple[str, ...]:
    """Those that CUDA_VISIBLE_DEVICES names, or else all that the driver lists."""
    try:
        listed = subprocess.run(
            ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"],
            capture_output=True,
            text=True,
            timeout=60,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ()
    names = os.environ.get("CUDA_VISIBLE_DEVICES", listed).replace(",", " ").split()
    return tuple(takewhile(lambda name: name != "-1", names))  # CUDA stops reading at a -1
