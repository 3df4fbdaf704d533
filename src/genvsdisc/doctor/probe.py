"""What is checked where the models will train: in a tiny job, or on this machine."""

import json
import platform
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

import torch

from genvsdisc.doctor.check import LOCK, Check
from genvsdisc.store import locks
from genvsdisc.training.device import gpu_problem


def _gpu() -> Check:
    if problem := gpu_problem():
        cause, _, remedy = problem.partition(". Install")
        return Check("GPU", False, f"{cause}.", f"Install{remedy} Or set device=cpu.")
    found = torch.cuda.get_device_properties(0)
    detail = f"{found.name}, {found.total_memory / 1e9:.0f} GB, with torch {torch.__version__}."
    return Check("GPU", True, detail)


def _bf16() -> Check:
    if torch.cpu._is_avx512_bf16_supported() or platform.machine() in ("aarch64", "arm64"):
        return Check("bf16", True, "This processor can multiply in bf16.")
    detail = "This processor has no bf16 instructions, so precision=bf16 is slower than fp32."
    return Check("bf16", False, detail, "Set precision=fp32.")


def _store(folder: Path) -> list[Check]:
    try:
        (folder / f"from-{platform.node()}").write_text("written")
    except OSError as error:
        detail = f"{platform.node()} cannot write in {folder.parent}: {error.strerror}."
        remedy = "Set results=DIR to a folder that every node can write in."
        return [Check("store", False, detail, remedy)]
    written = Check("store", True, f"{platform.node()} can write in {folder.parent}.")
    if locks.is_held(str(folder / LOCK)):
        return [written, Check("locks", True, "One process sees another's lock.")]
    remedy = (
        "Ask for the file system to be mounted with locks that reach across nodes (for Lustre, "
        "flock and not localflock), or set results=DIR to another. Until then, start a second "
        "controller only when the first one's jobs have ended, or a model may be trained twice."
    )
    return [written, Check("locks", False, f"{platform.node()} does not see our lock.", remedy)]


def run(args: Namespace) -> int:
    """Prints the checks as JSON, on the last line."""
    checks = _store(args.folder)
    if args.gpu:
        checks.append(_gpu())
    else:
        checks.append(Check("torch", True, f"Version {torch.__version__} loads."))
        checks += [_bf16()] if args.bf16 else []
    print(json.dumps([asdict(check) for check in checks]))
    return 0
