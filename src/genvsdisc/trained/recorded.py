"""The settings that the `Trainer` of `transformers` saved beside a model.

They are in a pickle. It is read with every class and function replaced by one that does nothing, so
no code that it names is imported or run.
"""

import math
import pickle
import zipfile
from typing import Any

from genvsdisc.classifiers import checkpoint

MOST_BYTES = 10**6
SCHEDULES = ("linear", "cosine", "polynomial", "constant", "constant_with_warmup", "inverse_sqrt")


class _Inert:
    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments  # an enum's is its value


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Inert]:
        return _Inert


def _arguments(model: str) -> dict[str, Any]:
    if not (path := checkpoint.file_of(model, "training_args.bin")):
        return {}
    with zipfile.ZipFile(path) as archive:
        (entry,) = (x for x in archive.infolist() if x.filename.endswith("/data.pkl"))
        if entry.file_size > MOST_BYTES:
            return {}
        with archive.open(entry) as file:
            return dict(vars(_Reader(file).load()))


def _tuning(stated: dict[str, Any], members: int) -> dict[str, Any]:
    accumulation = int(stated["gradient_accumulation_steps"]) * max(1, stated.get("_n_gpu", 1))
    batch = int(stated["per_device_train_batch_size"])
    per_epoch = math.ceil(members / (batch * accumulation))
    limited = stated["max_steps"] > 0
    epochs = stated["max_steps"] / per_epoch if limited else stated["num_train_epochs"]
    warmup = stated.get("warmup_steps") or stated.get("warmup_ratio") or 0  # steps, or a share
    schedule = stated["lr_scheduler_type"]
    schedule = schedule if isinstance(schedule, str) else schedule.arguments[-1]
    return {
        "learning_rate": float(stated["learning_rate"]),
        "epochs": round(float(epochs), 3),
        "batch_size": batch,
        "accumulation": accumulation,
        "schedule": schedule.lower() if schedule.lower() in SCHEDULES else "linear",
        "warmup": round(min(0.9, warmup if warmup < 1 else warmup / (epochs * per_epoch)), 3),
        "weight_decay": float(stated["weight_decay"]),
        "clip_norm": float(stated["max_grad_norm"] or 0),
        "label_smoothing": float(stated["label_smoothing_factor"]),
    }


def recorded(model: str, members: int) -> tuple[dict[str, Any], bool]:
    """Fields of `Tuning`, and whether they tell how far the saved weights were trained. A record
    that cannot be read is as good as none."""
    try:
        stated = _arguments(model)
        state = checkpoint.json_of(model, "trainer_state.json")
        partway = state.get("global_step", 0) < state.get("max_steps", 0)
        is_last = not (partway or stated["load_best_model_at_end"] or stated["max_steps"] > 0)
        return _tuning(stated, members), is_last
    except Exception:  # a pickle can fail in any way
        return {}, False
