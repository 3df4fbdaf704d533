"""Counts a text model's parameters. It is built on the meta device, which allocates no memory."""

import pandas as pd
import torch

from genvsdisc.data.rows import Vocabulary
from genvsdisc.models.paradigms import build
from genvsdisc.papers.shortcut.specs import CountSpec
from genvsdisc.store.folders import Task


def run(spec: CountSpec, task: Task) -> None:
    shape = spec.architecture
    with torch.device("meta"):
        model = build(spec.paradigm, shape, spec.recipe, Vocabulary(spec.words, 2, 512))
    row = {"model": spec.paradigm, "size": spec.size, **shape.model_dump(exclude={"causal"})}
    row["parameters"] = model.parameter_count
    pd.DataFrame([row]).to_parquet(task.output / "results.parquet")
