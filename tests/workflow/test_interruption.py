import json
import os
import signal

import pandas as pd
import pytest
from helpers import build, cell, settings, wait_for

from genvsdisc.plan.grid import Graph

TRAINING = {"ar": {"epochs": 20, "patience": None}}
ONE_MODEL = {
    "paradigms": "ar",
    "sizes": "small",
    "n_train": "full",
    "training": json.dumps(TRAINING),
}


@pytest.mark.parametrize(("number", "seconds"), [(signal.SIGKILL, 0), (signal.SIGTERM, 0.2)])
def test_after_a_kill_the_same_command_ends_with_the_same_logits(empty, tmp_path, number, seconds):
    values = ONE_MODEL | {"checkpoint_seconds": seconds}
    process = empty.start("tables/table1.csv", **values)
    try:
        wait_for(lambda: list(empty.root.glob("results/.work/train/*/checkpoint.safetensors")))
    finally:
        os.killpg(process.pid, number)
        process.communicate()
    assert empty.stored("train") == {}

    empty.run("tables/table1.csv", **values)
    (manifest,) = empty.stored("train").values()
    assert 0 < manifest["details"]["resumed_at_step"] < manifest["details"]["steps"]
    chosen = settings(results=tmp_path / "uninterrupted", training=TRAINING)
    node = Graph(chosen).logits(cell(n_train="full"))
    expected = pd.read_parquet(build(node, chosen) / "ar.parquet")
    resumed = pd.read_parquet(empty.root / "results" / node.folder / "ar.parquet")
    pd.testing.assert_frame_equal(resumed, expected, check_exact=True)
