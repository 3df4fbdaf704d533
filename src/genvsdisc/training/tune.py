"""The `tune` stage: picks the learning rate and batch size with the best validation F1."""

import json
import shutil
from pathlib import Path

from genvsdisc.errors import UserError
from genvsdisc.store.folders import DROPPED, MANIFEST, MARKER, Store, Task, manifest_of
from genvsdisc.store.keys import key_of
from genvsdisc.store.specs.training import SEARCHED, TUNED, TrainSpec, TuneSpec


def run(spec: TuneSpec, task: Task) -> None:
    folders = list(task.upstream.values())
    trials = []
    for folder in folders:
        summary = json.loads((folder / "model.json").read_text())
        trials.append({"model": folder.name} | {k: summary[k] for k in (*SEARCHED, "val_f1")})
    best = max(trials, key=lambda trial: trial["val_f1"])
    (task.output / "choice.json").write_text(json.dumps({"best": best, "trials": trials}, indent=1))
    for folder, trial in zip(folders, trials, strict=True):
        if trial is not best:
            _release_weights(folder, task)


def _release_weights(model: Path, task: Task) -> None:
    """Marks a model's weights as no longer needed.

    A model with the configured recipe is exempt, because the untuned grid uses it too.
    """
    spec = manifest_of(model)["spec"]
    searched = tuple(spec["recipe"][name] for name in SEARCHED)
    if searched not in task.execution.untuned[spec["paradigm"]]:
        task.spent.append(model)


def apply_choice(spec: TrainSpec, task: Task) -> tuple[TrainSpec, Path | None]:
    """Returns the spec with the tuned values, and the stored model with that spec, if any.

    Such a model is either the best trial or a model from a run without tuning.
    """
    if "tuning" not in task.upstream:
        return spec, None
    best = json.loads((task.upstream["tuning"] / "choice.json").read_text())["best"]
    recipe = spec.recipe.model_copy(update={name: best[name] for name in SEARCHED})
    spec = spec.model_copy(update={"recipe": recipe})
    keys = {
        role: manifest_of(path)["key"] for role, path in task.upstream.items() if role != "tuning"
    }
    store = Store(task.execution.results)
    untuned_name = task.scratch.name.rpartition(TUNED)[0]
    identical = f"train/{untuned_name}-{key_of(spec, keys)}"
    if not store.has(identical):
        return spec, None
    if store.has_weights(identical):
        return spec, store.open(identical)
    if not task.execution.retrain:
        raise UserError(
            f"The tuned model is the same as {identical}, whose weights were dropped by "
            "keep_weights=false. Add retrain=true to --config to train it again."
        )
    return spec, None


def copy_model(source: Path, task: Task) -> None:
    """Uses a stored model as this task's output, so that it is not trained twice."""
    for path in source.iterdir():
        if path.name not in (MANIFEST, MARKER, DROPPED):
            shutil.copyfile(path, task.output / path.name)
    _release_weights(source, task)
