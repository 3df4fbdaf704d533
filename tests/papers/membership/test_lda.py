import numpy as np
import pandas as pd
import pytest
from helpers import build, settings
from scipy.special import softmax
from scipy.stats import multivariate_normal, norm

from genvsdisc.papers.membership.simulations import lda
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.graph import Graph

TOY = settings(scale="paper").theory.lda.toy
# Table 8 of the membership paper: mean overlap, by d and n.
PUBLISHED = {
    (16, 50): 0.81,
    (16, 200): 0.91,
    (64, 50): 0.57,
    (64, 200): 0.91,
    (256, 50): 0.001,
    (256, 200): 0.73,
}


def test_the_log_joint_is_the_full_gaussian_density():
    sample = lda.draw_sample(TOY, 8, 50, 0.3, 0.3, 0, seed=0)
    model, x = lda.fit_lda(sample), sample.x[:100]
    densities = [multivariate_normal(mean, model.covariance_).logpdf(x) for mean in model.means_]
    np.testing.assert_allclose(
        lda.log_joint(model, x), np.log(model.priors_) + np.transpose(densities)
    )
    np.testing.assert_allclose(
        softmax(lda.log_joint(model, x), axis=1), model.predict_proba(x), atol=1e-9
    )


def test_with_many_rows_lda_reaches_the_bayes_accuracy():
    sample = lda.draw_sample(TOY, 4, 5000, 0.15, 0.5, 0, seed=0)
    accuracy = lda.fit_lda(sample).score(sample.x[~sample.member], sample.y[~sample.member])
    assert accuracy == pytest.approx(norm.cdf(1), abs=0.02)


def test_contamination_replaces_its_share_and_keeps_the_labels():
    clean, dirty = (lda.draw_sample(TOY, 64, 2000, 0.3, 0.1, share, seed=0) for share in (0, 0.02))
    replaced = (clean.x != dirty.x).any(1)
    assert replaced.mean() == pytest.approx(0.02, abs=0.005)
    assert dirty.x[replaced].std() == pytest.approx(10, rel=0.05)
    assert list(clean.y) == list(dirty.y)
    assert clean.y.mean() == pytest.approx(0.1, abs=0.015)


def test_a_rare_class_is_never_absent_from_the_members():
    samples = (lda.draw_sample(TOY, 1, 10, 0.3, 0.05, 0, seed) for seed in range(30))
    assert min(sample.y[sample.member].sum() for sample in samples) == 2


@pytest.mark.slow
def test_table_8_is_the_papers_at_full_size(tmp_path):
    chosen = settings(scale="quick", results=tmp_path, theory={"lda": {"n_train": [50, 200]}})
    folder = build(ARTEFACTS["tables/table8"].node(Graph(chosen)), chosen)
    ours = pd.read_csv(folder / "table8.csv").set_index(["d", "n_train"])["mean_overlap"]
    assert ours.to_dict() == pytest.approx(PUBLISHED, abs=0.07)
