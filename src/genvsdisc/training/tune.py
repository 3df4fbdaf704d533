"""The `tune` stage: the learning rate and batch size of the trial with the best validation F1."""

import json
import shutil
from pathlib import Path

from genvsdisc.plan.specs import TrainSpec, TuneSpec
from genvsdisc.plan.store import DROPPED, MANIFEST, Store, Task, stored_spec

SEARCHED = ("learning_rate", "batch_size")


def run(spec: TuneSpec, task: Task) -> None:
    folders, trials = list(task.upstream.values()), []
    for folder in folders:
        summary = json.loads((folder / "model.json").read_text())
        trials.append({"model": folder.name} | {k: summary[k] for k in (*SEARCHED, "val_f1")})
    best = max(trials, key=lambda trial: trial["val_f1"])
    (task.output / "choice.json").write_text(json.dumps({"best": best, "trials": trials}, indent=1))
    task.spent.extend(folder for folder in folders if folder.name != best["model"])


def tuned(spec: TrainSpec, task: Task) -> tuple[TrainSpec, Path | None]:
    """The spec with the chosen values, and the trial that is that very model, if there is one."""
    if "tuning" not in task.upstream:
        return spec, None
    best = json.loads((task.upstream["tuning"] / "choice.json").read_text())["best"]
    recipe = spec.recipe.model_copy(update={name: best[name] for name in SEARCHED})
    spec = spec.model_copy(update={"recipe": recipe})
    store, trial = Store(task.execution.results), f"train/{best['model']}"
    same = store.has(trial) and TrainSpec(**stored_spec(store.root / trial)) == spec
    return spec, store.open(trial) if same and store.has_weights(trial) else None


def adopt(trial: Path, task: Task) -> None:
    for path in trial.iterdir():
        if path.name not in (MANIFEST, DROPPED):
            shutil.copyfile(path, task.output / path.name)
    task.spent.append(trial)
