import numpy as np
import pandas as pd
import pytest

from genvsdisc.papers.beyond.progress import size_effects


def runs(extra):
    """The large model overfits four times as fast, and leaks `extra` more at any gap."""
    steps, frames = np.geomspace(10, 10_000, 40), []
    for size, speed, more in (("small", 1, 0), ("large", 4, extra)):
        gap = speed * steps / 100
        auroc = 0.5 + 0.04 * np.log(gap) + more
        frames.append(pd.DataFrame({"size": size, "step": steps, "loss_gap": gap, "auroc": auroc}))
    run = {"paradigm": "ar", "dataset": "a", "n_train": "9", "seed": 0}
    return pd.concat(frames, ignore_index=True).assign(**run, kept=False, undertrained=False)


@pytest.mark.parametrize("extra", [0, 0.05])
def test_a_size_that_only_overfits_sooner_falls_on_one_curve(extra):
    (found,) = size_effects(runs(extra), "small", "large").itertuples()
    assert found.step == pytest.approx(0.04 * np.log(4) + extra, abs=1e-3)
    assert found.loss_gap == pytest.approx(extra, abs=1e-3)


def test_runs_that_share_no_gap_are_not_compared():
    rows = runs(0)
    rows.loc[rows["size"] == "large", "loss_gap"] += 1000
    assert size_effects(rows, "small", "large")["loss_gap"].isna().all()


def test_undertrained_models_do_not_move_the_effect_of_size():
    rows = runs(0)
    early = (rows["size"] == "small") & (rows["step"] < 100)
    rows.loc[early, ["auroc", "undertrained"]] = 0.9, True
    assert size_effects(rows, "small", "large")["loss_gap"].item() == pytest.approx(0, abs=1e-3)


def test_one_size_is_not_compared_with_itself():
    assert size_effects(runs(0), "small", "small").empty
