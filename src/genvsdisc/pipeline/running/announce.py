"""What a run says before it starts, and when it will not."""

from genvsdisc.errors import UserError, listed
from genvsdisc.pipeline.planning.estimate import Estimate
from genvsdisc.pipeline.planning.machine import Machine, torch_is_cpu_only
from genvsdisc.pipeline.running.console import duration, size

SCALES = {
    "smoke": "generated text and toy models",
    "quick": "small models, for a laptop",
    "paper": "the papers' data and models",
}
UNCONFIRMED_HOURS = 24
FORCED = (
    "Only figures, tables and pages can be forced. Stored models, logits and attacks are kept: "
    "a changed setting gives them a new key, and is computed without any flag."
)
BUNDLED = (
    "Short steps share a job, which shows only the first of them. To see each step as a job of "
    "its own, add prune=false to --config."
)


def not_redrawn(names: list[str]) -> str:
    return (
        f"Kept as drawn before: {listed(names, 5)}. The store is read-only, or lacks the "
        "results behind them. To compute those again, delete the drawings from the store's draw/."
    )


def replacing(files: list[str]) -> str:
    return (
        f"This run will overwrite {listed(files, 3)}, from a run with other settings or "
        "code. To keep both, add out=elsewhere to --config. The earlier command can also bring "
        "them back from the store."
    )


def scale_line(scale: str) -> str:
    others = " or ".join(f"scale={other}" for other in SCALES if other != scale)
    return f"Scale: {scale} ({SCALES[scale]}). For another: --config {others}"


def time_needed(left: Estimate, machine: Machine) -> str:
    if not machine.cluster:
        cores = f"{machine.cores} cores" if machine.cores > 1 else "1 core"
        gpus = f"{machine.gpus} GPUs" if machine.gpus > 1 else "one GPU"
        return f"{duration(3600 * left.hours)} on {gpus if machine.gpu else cores}"
    gpu = f"{left.gpu_hours:,.1f} GPU-hours and " if machine.gpu else ""
    return f"{gpu}{left.core_hours:,.1f} core-hours"


def estimate_lines(left: Estimate, machine: Machine) -> list[str]:
    lines = [f"Models: {left.models:,} needed, {left.models - left.done:,} to train."]
    if left.hours:
        lines.append(
            f"Estimate: {time_needed(left, machine)} ({left.rate}), and {size(1e9 * left.disk_gb)} "
            "of disk. Early stopping may shorten it."
        )
    if machine.cluster and left.jobs:
        lines.append(f"Jobs: {left.jobs:,} to submit, {left.gpu_jobs:,} of them with a GPU.")
    if left.requests:
        lines.append(
            f"Rewriting: about {left.requests:,} requests to an API that may charge for them, less "
            "those that are cached. The job refuses to exceed rewriter.max_requests."
        )
    if left.gpu_hours and machine.cluster and torch_is_cpu_only():
        lines.append(
            "Warning: this build of torch cannot use the GPUs that the jobs ask for, so they will "
            "fail. Install a CUDA build, or add device=cpu to ask for none."
        )
    return lines


def require_confirmation(left: Estimate, machine: Machine) -> None:
    if not machine.cluster and left.hours > UNCONFIRMED_HOURS:
        raise UserError(
            f"This would take about {time_needed(left, machine)}, so it was not started. "
            "Narrow it, as with --config datasets=sst5 paradigms=ar,disc sizes=small n_train=128 "
            "seeds=0; use a cluster, with --profile slurm; or add confirm=true to --config."
        )
