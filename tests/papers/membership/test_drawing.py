import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from genvsdisc.data.catalogue import CATALOGUE
from genvsdisc.metrics.controls import control_notes
from genvsdisc.papers.membership.figures.leakage import by_class, figure2
from genvsdisc.papers.membership.tables.attacks import table1, table2
from genvsdisc.papers.membership.tables.mitigations import table17
from genvsdisc.papers.membership.tables.model_size import table9
from genvsdisc.plotting import style
from genvsdisc.plotting.table import Bold

LEAK = {"disc": 0.0, "ar": 0.3, "par": 0.05, "par_kpass": 0.35, "mlm": 0.02, "diff": 0.2}


def results(datasets=("sst5",), paradigms=("disc", "ar"), n_train=("128", "full"), seeds=(0, 1)):
    """AUROC is 0.5, plus LEAK for `gbm_logits`, plus 0.02 a seed. `disc` is at chance on 128."""
    rows = [
        {
            "dataset": dataset,
            "paradigm": paradigm,
            "size": "large",
            "n_train": n,
            "seed": seed,
            "attack": attack,
            "auroc": 0.5 + (LEAK[paradigm] if attack == "gbm_logits" else 0) + 0.02 * seed,
            "learned": (paradigm, n) != ("disc", "128"),
            "n_members": 9000 if n == "full" else int(n),
        }
        for dataset, paradigm, n, seed, attack in itertools.product(
            datasets, paradigms, n_train, seeds, style.GRID_ATTACKS
        )
    ]
    controls = {"shuffled_auroc": 0.5, "shuffled_low": 0.45, "shuffled_high": 0.55}
    utility = {"accuracy": 0.7, "f1": 0.6, "macro_f1": 0.5, "majority_accuracy": 0.4}
    return pd.DataFrame(rows).assign(**controls, **utility, blind_auroc=0.5, likelihood="mean")


def test_figure2_draws_means_bands_chance_and_flags():
    logits, probabilities, accuracy = figure2(results()).content.axes
    lines = {(line.get_color(), line.get_linestyle()): line for line in logits.lines}
    assert list(lines[style.LOOKS["ar"].colour, "-"].get_ydata()) == pytest.approx([0.81, 0.81])
    band = logits.collections[1].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(0.81 + np.std([0, 0.02], ddof=1))
    hollow = [line.get_xydata()[0] for line in logits.lines if line.get_mfc() == "white"]
    np.testing.assert_allclose(hollow, [[0, 0.51]])
    assert [axes.lines[-1].get_ydata()[0] for axes in (probabilities, accuracy)] == [0.5, 0.4]
    assert max(line.get_ydata()[0] for line in probabilities.lines) == pytest.approx(0.51)


@pytest.mark.slow
@pytest.mark.parametrize("datasets", [1, 2, 5, 9])
def test_figure2_has_a_column_for_each_data_set_and_no_labels_collide(datasets):
    sizes = ("128", "256", "512", "1024", "2048", "4096", "full")
    with style.paper():
        figure = figure2(results(list(CATALOGUE)[:datasets], n_train=sizes)).content
        FigureCanvasAgg(figure).draw()
    assert len(figure.axes) == 3 * datasets
    texts = [t for a in figure.axes for t in (a.title, a.xaxis.label, *a.get_xticklabels())]
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_tables_give_mean_and_deviation_and_mark_the_extreme():
    table = table2(results(paradigms=("ar", "par", "par_kpass"), seeds=(0, 5))).content
    assert table.header == ["Attack", "AR", "P-AR", "P-AR-kpass"]
    row = table.blocks[0].rows[1]
    assert row == ["GBM-logits", "0.85 ± 0.06", "0.60 ± 0.06", "0.90 ± 0.06"]
    assert [isinstance(cell, Bold) for cell in row] == [False, False, True, False]


def test_table1_keeps_training_sizes_apart_and_counts_weak_models():
    blocks = table1(results(seeds=(0,))).content.blocks
    assert [b.heading for b in blocks[::3]] == ["Large models; 128 rows", "Large models; all rows"]
    assert blocks[1].rows[1] == ["GBM-logits", "0.50", "0.80"]
    assert [block.rows[-1][1:] for block in blocks[2::3]] == [["1 of 1", "0 of 1"], ["0 of 1"] * 2]


@pytest.mark.parametrize("seeds", [(0,), (0, 1, 2)])
def test_a_failed_control_is_announced(seeds):
    clean = results(seeds=seeds)
    assert "FAILS" not in " ".join(control_notes(clean))
    assert "shuffled control FAILS" in " ".join(control_notes(clean.assign(shuffled_auroc=0.6)))
    opposite = clean["attack"].map({"gbm_logits": 0.6, "gbm_probs": 0.4}).fillna(0.5)
    assert "FAILS for gbm_probs, gbm_logits:" in " ".join(
        control_notes(clean.assign(shuffled_auroc=opposite))
    )
    assert "FAILS for sst5" in " ".join(control_notes(clean.assign(blind_auroc=0.76)))


def test_by_class_draws_the_majority_solid_and_the_minority_dashed():
    rows = results(paradigms=("ar",)).assign(auroc_majority=0.6, majority_class=1, minority_class=4)
    rows["auroc_minority"] = np.where(rows["n_train"] == "128", None, 0.9)
    lines = {line.get_linestyle(): line for line in by_class(rows).content.axes[0].lines[:-1]}
    np.testing.assert_allclose(lines["-"].get_ydata(), [0.6, 0.6])
    np.testing.assert_allclose(lines["--"].get_ydata(), [np.nan, 0.9])


def test_table9_gives_the_gap_and_marks_weak_models():
    table = table9(results().assign(parameters=3.3e6)).content
    assert table.header == ["Size", "Parameters", "AR", "DISC", "Gap"]
    assert table.blocks[0].rows == [["Large", "3.3M", "0.810", "0.510†", "+0.30"]]


def test_table17_shows_the_clipped_attack_beside_the_unclipped_one():
    plain = results(paradigms=("ar",), n_train=("128",))
    rows = pd.concat([plain, plain.assign(clip=0.2, auroc=0.55, f1=0.4)])
    first, second = table17(rows).content.blocks[0].rows
    assert [first[0], *first[-3:]] == ["0", "0.810", "0.810", "0.600"]
    assert [second[0], *second[-3:]] == ["0.2", "0.550", "0.810", "0.400"]
