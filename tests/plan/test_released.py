"""Stores that a release wrote. Never rebuild an archive: a new format gets a new one.

`format_1.zip` has one smoke-scale model of each paradigm, from its data to its attacks.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import build, cell, settings

from genvsdisc.plan.grid import Graph
from genvsdisc.plan.nodes import walk
from genvsdisc.plan.store import Store


@pytest.mark.parametrize("paradigm", ["disc", "ar", "par", "mlm", "diff"])
def test_a_released_model_is_found_whole_and_gives_its_logits_again(paradigm, tmp_path):
    chosen = settings(results=tmp_path / "results")
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), chosen.results)
    store, logits = Store(chosen.results), Graph(chosen).logits(cell(paradigm=paradigm))
    assert not any(map(store.damage, store.listed()))
    assert all(store.has(node.folder) for node in walk([logits]))

    stored = shutil.move(chosen.results / logits.folder, tmp_path / "stored")
    again = build(logits, chosen)
    for name in (f"{paradigm}.parquet", f"{paradigm}.population.parquet"):
        tables = (pd.read_parquet(folder / name) for folder in (again, stored))
        pd.testing.assert_frame_equal(*tables, rtol=1e-4, atol=1e-4)
