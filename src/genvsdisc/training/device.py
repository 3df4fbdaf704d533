"""Choosing and setting up the processor."""

import ctypes
import platform

import torch

from genvsdisc.errors import UserError
from genvsdisc.system import processor

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # of malloc.h


def set_up(name: str) -> torch.device:
    """The thread count comes from OMP_NUM_THREADS, which Snakemake sets for each job."""
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError(
            f"device=cuda, but torch {torch.__version__} sees no GPU. "
            "Install a CUDA build of torch, or use device=cpu."
        )
    torch.set_flush_denormal(True)  # tiny probabilities would slow the CPU many times over
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def reuse_memory(device: torch.device) -> None:
    """glibc returns large blocks to the kernel, so each step would fault its gradients in afresh:
    a twelfth of a medium model's time on a CPU."""
    if device.type == "cpu" and platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def allow_tf32(allowed: bool) -> None:
    """For training on a GPU. Logits are extracted without it."""
    torch.backends.cuda.matmul.allow_tf32 = allowed


def describe(device: torch.device) -> dict[str, str | int]:
    """For the manifest."""
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    return {"device": name, "threads": torch.get_num_threads()}


def hardware(device: torch.device) -> str:
    """For a table of times."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"{processor()}, {threads} thread{'s' * (threads > 1)}"
