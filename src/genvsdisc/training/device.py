"""Choosing and setting up the processor."""

import ctypes
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from genvsdisc.errors import UserError, cause_of
from genvsdisc.system import processor

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # option numbers from glibc's malloc.h


def choose(name: str) -> torch.device:
    """The thread count comes from OMP_NUM_THREADS, which Snakemake sets."""
    if name == "cuda" and (problem := gpu_problem()):
        raise UserError(
            f"This job is to run on a GPU, but {problem} Or run on the CPU, with device=cpu. "
            "`genvsdisc doctor` checks a GPU without training."
        )
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def fast_arithmetic(*, tf32: bool = False) -> Iterator[None]:
    """For a block or a function that runs our models. Training uses TF32 on a GPU, and scoring
    does not. These settings reach other libraries too, so they are put back afterwards: with
    denormals flushed, SciPy's KDTree crashes the process."""
    cuda = torch.backends.cuda
    flushed = sys.float_info.min / 2 == 0
    cudnn, allowed = cuda.cudnn_sdp_enabled(), cuda.matmul.allow_tf32
    torch.set_flush_denormal(True)  # tiny probabilities would slow the CPU many times over
    # cuDNN's attention builds a plan for every new shape, and our shapes change at every step.
    cuda.enable_cudnn_sdp(False)
    cuda.matmul.allow_tf32 = tf32
    try:
        yield
    finally:
        torch.set_flush_denormal(flushed)
        cuda.enable_cudnn_sdp(cudnn)
        cuda.matmul.allow_tf32 = allowed


def uses_bf16(precision: str, device: torch.device) -> bool:
    """With `auto`, a CPU trains in bf16 if it has instructions for that, as a GPU does in TF32."""
    if precision == "auto":
        return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return precision == "bf16"


def gpu_problem() -> str | None:
    """Why torch cannot compute on a GPU here, with the remedy. None if it can."""
    if torch.version.cuda is None and torch.version.hip is None:
        return f"torch {torch.__version__} is built for CPUs. Install a CUDA build of that version."
    try:
        torch.ones(2, device="cuda").sum().item()  # it also fails if no kernel fits the GPU
    except RuntimeError as error:
        return (
            f"torch {torch.__version__}, built for CUDA {torch.version.cuda}, cannot use one: "
            f"{cause_of(error)}. Install a build of torch for the CUDA version that nvidia-smi "
            "shows on that machine, or an older one."
        )
    return None


def reuse_memory(device: torch.device) -> None:
    """Makes glibc keep freed memory for reuse. That cannot be undone, so it is only for a process
    that was started to train.

    By default it returns large blocks to the kernel, so every step takes page faults on its
    gradients. That costs a twelfth of a medium model's time on a CPU.
    """
    if device.type == "cpu" and platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def describe(device: torch.device) -> dict[str, str | int]:
    """The device and thread count, as a manifest records them."""
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    return {"device": name, "threads": torch.get_num_threads()}


def hardware(device: torch.device) -> str:
    """The processor's name, as tables of timings show it."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    unit = "threads" if threads > 1 else "thread"
    return f"{processor()}, {threads} {unit}"
