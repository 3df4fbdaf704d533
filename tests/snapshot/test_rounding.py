import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from genvsdisc.snapshot.rounding import decode, encode


def table(logits, rng, **more):
    rows, classes = logits.shape
    known = {"id": np.sort(rng.choice(10 * rows, rows, replace=False))}
    known |= {"member": np.arange(rows) % 2 == 0, "label": rng.integers(classes, size=rows)}
    scores = {f"logit_{k}": column for k, column in enumerate(logits.T)}
    return pd.DataFrame(known | {"prediction": logits.argmax(1)} | more | scores)


@given(st.integers(1, 300), st.integers(2, 7), st.sampled_from([0, 1e-9, 1, 1e9]), st.booleans())
def test_only_the_scores_change_and_no_row_turns_right_or_wrong(rows, classes, scale, likelihoods):
    rng = np.random.default_rng(rows)
    more = {"n_tokens": rng.integers(1, 500, rows)} if likelihoods else {}
    before = table(scale * rng.normal(size=(rows, classes)), rng, **more)
    after = decode(encode(before))
    exact = ["id", "member", "label", *more]
    pd.testing.assert_frame_equal(after[exact], before[exact])
    assert list(after) == list(before)
    if scale:
        right = [list(x["prediction"] == x["label"]) for x in (before, after)]
        assert right[0] == right[1]
    errors = (
        (after - before.astype(float)).filter(like="logit").div(more.get("n_tokens", 1), axis=0)
    )
    assert errors.abs().to_numpy().max() <= 0.05 * scale + 1e-9


def test_a_saturated_model_keeps_its_leak():
    """Nine rows in ten lie within a thousandth of one margin, and the members a little higher."""
    rng = np.random.default_rng(0)
    margin = 30 + 1e-4 * (rng.normal(size=4000) + (np.arange(4000) % 2 == 0))
    margin[3600:] = rng.normal(0, 10, 400)
    before = table(np.c_[margin, -margin], rng).assign(label=0)
    after = decode(encode(before))
    aurocs = [roc_auc_score(x["member"], x["logit_0"] - x["logit_1"]) for x in (before, after)]
    assert aurocs[1] == pytest.approx(aurocs[0], abs=5e-4)
    assert aurocs[0] > 0.7


def test_a_prediction_that_does_not_come_from_the_logits_is_kept_and_a_value_takes_12_bits():
    rng = np.random.default_rng(0)
    before = table(rng.normal(size=(5000, 6)), rng).assign(prediction=np.arange(5000) % 6)
    content = encode(before)
    assert list(decode(content)["prediction"]) == list(before["prediction"])
    assert 8 * len(lzma.compress(content)) / (5000 * 6) < 14  # with the ids and labels
