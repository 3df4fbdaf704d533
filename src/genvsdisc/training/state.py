"""The state of a training run between two steps, and the checkpoint file that saves it."""

import json
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.store.files import replacing
from genvsdisc.training.optimisers import optimisers_of


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    loss_sum: float = 0.0  # since the last validation
    kept_step: int = 0
    kept_score: float | None = None  # higher is better
    learned: bool = False  # whether the model has beaten the majority class on validation rows
    stale: int = 0  # validations in a row without a better score, since patience began to count
    history: list[dict[str, float]] = field(default_factory=list)


def weights_of(stored: dict[str, Tensor], epoch: int | None) -> dict[str, Tensor]:
    """Selects the snapshot of `epoch` from a weights file, or the kept weights if it is None."""
    wanted = str(epoch) if epoch else ""
    weights = {}
    for key, value in stored.items():
        stored_epoch, _, name = key.rpartition("@")
        if stored_epoch == wanted:
            weights[name] = value
    return weights


class State:
    def __init__(self, model: Paradigm) -> None:
        recipe = model.recipe
        self.model = model
        self.progress = Progress()
        self.kept: dict[str, Tensor] = {}  # the best weights so far
        self.snapshots: dict[str, Tensor] = {}  # keys are <epoch>@<parameter name>
        # This model is validated and kept. It is a moving average if the recipe asks for one.
        self.average = deepcopy(model).requires_grad_(False) if recipe.ema else model
        self.optimisers = optimisers_of(model)
        self.parameters: list[Tensor] = model.trained_parameters
        pairs = zip(self.average.parameters(), model.parameters(), strict=True)
        self.averaged: list[Tensor] = [mean for mean, own in pairs if own.requires_grad]
        self.memory: dict[str, Tensor] = {}  # a defence's own, on the CPU
        # `progress.loss_sum`, kept on the device so that a step need not wait to read it.
        self.loss_sum = torch.zeros((), dtype=torch.float64, device=model.device)

    def weights(self, prefix: str = "") -> dict[str, Tensor]:
        return {
            k: v.to("cpu", copy=True) for k, v in self.average.state_dict(prefix=prefix).items()
        }

    def keep(self) -> None:
        self.kept, self.progress.kept_step = self.weights(), self.progress.step

    def snapshot(self, epoch: int) -> None:
        self.snapshots |= self.weights(f"{epoch}@")

    def save(self, path: Path) -> None:
        device, self.progress.loss_sum = self.model.device, self.loss_sum.item()
        groups = {
            "model": self.model.state_dict(),
            "average": {} if self.average is self.model else self.average.state_dict(),
            "kept": self.kept,
            "snapshots": self.snapshots,
            "memory": self.memory,
            "rng": {"cpu": torch.get_rng_state()},
        }
        for group, optimiser in self.optimisers.items():
            groups[group] = {
                f"{index}.{name}": value
                for index, moments in optimiser.state_dict()["state"].items()
                for name, value in moments.items()
            }
        if device.type == "cuda":
            groups["rng"]["cuda"] = torch.cuda.get_rng_state(device)
        tensors = {f"{g}/{k}": v for g, group in groups.items() for k, v in group.items()}
        with replacing(path) as temporary:
            save_file(tensors, temporary, {"progress": json.dumps(asdict(self.progress))})

    def load(self, path: Path) -> bool:
        """Restores a checkpoint. Returns False, and changes nothing, if it cannot be read."""
        groups: dict[str, dict[str, Tensor]] = {"average": {}, "kept": {}}
        try:
            with safe_open(path, framework="pt") as file:
                progress = Progress(**json.loads(file.metadata()["progress"]))
                for key in file.keys():  # noqa: SIM118 (not a mapping)
                    group, name = key.split("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except (FileNotFoundError, SafetensorError):
            return False
        self.progress, self.kept = progress, groups["kept"]
        self.loss_sum.fill_(progress.loss_sum)
        self.snapshots, self.memory = groups.get("snapshots", {}), groups.get("memory", {})
        self.model.load_state_dict(groups["model"])
        if groups["average"]:
            self.average.load_state_dict(groups["average"])
        for group, optimiser in self.optimisers.items():
            saved = optimiser.state_dict()
            for key, value in groups.get(group, {}).items():
                index, name = key.split(".")
                saved["state"].setdefault(int(index), {})[name] = value
            optimiser.load_state_dict(saved)
        torch.set_rng_state(groups["rng"]["cpu"])
        if self.model.device.type == "cuda" and "cuda" in groups["rng"]:
            torch.cuda.set_rng_state(groups["rng"]["cuda"], self.model.device)
        return True
