"""The `tune` stage: the learning rate and batch size of the trial with the best validation F1."""

import json
import shutil
from pathlib import Path

from genvsdisc.errors import UserError
from genvsdisc.store.folders import DROPPED, MANIFEST, MARKER, Store, Task, stored_key, stored_spec
from genvsdisc.store.keys import key_of
from genvsdisc.store.specs.training import TUNED, TrainSpec, TuneSpec

SEARCHED = ("learning_rate", "batch_size")


def run(spec: TuneSpec, task: Task) -> None:
    folders, trials = list(task.upstream.values()), []
    for folder in folders:
        summary = json.loads((folder / "model.json").read_text())
        trials.append({"model": folder.name} | {k: summary[k] for k in (*SEARCHED, "val_f1")})
    best = max(trials, key=lambda trial: trial["val_f1"])
    (task.output / "choice.json").write_text(json.dumps({"best": best, "trials": trials}, indent=1))
    for folder, trial in zip(folders, trials, strict=True):
        if trial is not best:
            _spend(folder, task)


def _spend(model: Path, task: Task) -> None:
    """Unless it has the configured recipe: it is then a model of the untuned grid too."""
    spec = stored_spec(model)
    if tuple(spec["recipe"][name] for name in SEARCHED) != task.execution.untuned[spec["paradigm"]]:
        task.spent.append(model)


def tuned(spec: TrainSpec, task: Task) -> tuple[TrainSpec, Path | None]:
    """The spec with the chosen values, and the stored model that has that very spec, if any:
    the best trial, or a model of a run without tuning."""
    if "tuning" not in task.upstream:
        return spec, None
    best = json.loads((task.upstream["tuning"] / "choice.json").read_text())["best"]
    recipe = spec.recipe.model_copy(update={name: best[name] for name in SEARCHED})
    spec = spec.model_copy(update={"recipe": recipe})
    keys = {role: stored_key(path) for role, path in task.upstream.items() if role != "tuning"}
    store = Store(task.execution.results)
    twin = f"train/{task.scratch.name.rpartition(TUNED)[0]}-{key_of(spec, keys)}"
    if not store.has(twin):
        return spec, None
    if store.has_weights(twin):
        return spec, store.open(twin)
    if not task.execution.retrain:
        raise UserError(
            f"This is the model {twin}, whose weights were dropped by keep_weights=false. "
            "Add retrain=true to --config to train it again."
        )
    return spec, None


def adopt(twin: Path, task: Task) -> None:
    for path in twin.iterdir():
        if path.name not in (MANIFEST, MARKER, DROPPED):
            shutil.copyfile(path, task.output / path.name)
    _spend(twin, task)
