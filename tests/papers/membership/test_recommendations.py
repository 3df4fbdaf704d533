import itertools

import numpy as np
import pandas as pd
import pytest

from genvsdisc.papers.membership.tables.recommendations import table4
from genvsdisc.plotting import style

F1 = {"disc": 0.8, "ar": 0.78, "par": 0.7, "mlm": 0.6, "diff": 0.3}


def advice(sign, paradigms=tuple(F1)):
    """The advice for results in which `ar` leaks through its logits, more so when it is large and
    less when it is clipped. A `sign` of -1 reverses these effects, and 0 removes them."""
    rng, rows = np.random.default_rng(0), []
    for name, size, seed, attack, clip in itertools.product(
        paradigms, ("small", "large"), range(6), style.GRID_ATTACKS, (None, 0.2)
    ):
        auroc = {"disc": 0.6, "ar": 0.7, "par": 0.7, "mlm": 0.55, "diff": 0.5}[name]
        large = size == "large"
        if name == "ar":
            auroc += sign * ((0.1 if large else 0.05) - (0.04 if clip else 0))
            if sign > 0 and attack != "gbm_logits":
                auroc -= 0.2
        # This noise changes sign from seed to seed, and between the two sides of each comparison.
        auroc += 0.003 * (-1) ** (seed + sum([name == "par", bool(clip), large]))
        f1 = F1[name] + (0.01 if large else 0) - (0.1 if clip else 0) + rng.normal(0, 1e-3)
        rows.append(
            {"paradigm": name, "size": size, "seed": seed, "attack": attack, "clip": clip}
            | {"auroc": auroc, "f1": f1, "beats_majority": name != "diff", "learned": True}
        )
    controls = {
        "shuffled_auroc": 0.5,
        "shuffled_low": 0.4,
        "shuffled_high": 0.6,
        "blind_auroc": 0.5,
    }
    results = pd.DataFrame(rows).assign(dataset="sst5", n_train="128", likelihood=None, **controls)
    results = results.assign(accuracy=results["f1"], majority_accuracy=0.3)
    return [row[1] for row in table4(results).content.blocks[0].rows]


def test_the_papers_pattern_gives_the_papers_advice():
    found = advice(+1)
    assert found[0] == "Use DISC, large."
    assert found[1].startswith("Use MLM")  # not DIFF, which leaks less and has learned nothing
    assert found[2:] == [
        "Avoid AR, large.",
        "Audit AR again as it grows.",
        "Use P-AR, in one pass. It costs F1.",
        "Expose probabilities only.",
        "Clipping helps. It costs F1.",
    ]


@pytest.mark.parametrize(
    ("sign", "expected"),
    [
        (-1, ["Larger AR models leak less.", "Keep AR.", "No clear gain.", "Do not clip."]),
        (0, ["No clear effect of size.", "No clear gain.", "No clear gain.", "No clear gain."]),
    ],
)
def test_the_opposite_pattern_and_none_give_other_advice(sign, expected):
    assert advice(sign)[3:] == expected


def test_what_was_not_run_gets_no_advice():
    assert advice(1, ("disc", "mlm"))[3:] == ["No recommendation."] * 4
