"""What an exported model answers: its calibrated logits, which an audit then attacks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from genvsdisc.data.rows import Floats, Ints
from genvsdisc.data.tokens import Corpus
from genvsdisc.metrics import calibration
from genvsdisc.metrics.transforms import exposed
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.store.folders import CALIBRATION, SERVED, UNSEEN
from genvsdisc.store.specs.training import ExtractSpec, TrainSpec


def _temperature(model: Paradigm, logits: Floats, label: Ints) -> float:
    """No validation row is trained on, so each of them can spend all of a private model's epsilon
    here, and the whole is still within it."""
    if dp := model.recipe.dp:
        return calibration.private_temperature(logits, label, dp.epsilon)
    return calibration.temperature(logits, label)


def write(
    model: Paradigm, trained: TrainSpec, spec: ExtractSpec, corpus: Corpus, folder: Path
) -> None:
    """Beside the model's own logits, which the `folder` holds already."""
    assert spec.calibrated is not None
    rows = corpus.validation(trained.recipe.validation_rows)
    answers = model.served(rows)
    logits = exposed(answers.logits, answers.n_tokens, spec.calibrated)
    label = np.array([row.label for row in rows])
    frame = pd.read_parquet(folder / f"{trained.paradigm}.parquet")
    columns = list(frame.filter(like="logit_"))
    if spec.pooled:  # on a few hundred rows, luck alone moves the probabilities by 0.02
        assert answers.n_tokens is None
        others = frame[~frame["member"]]
        logits, label = np.vstack([logits, others[columns]]), np.append(label, others["label"])
        known = {"id": [row.id for row in rows], "prediction": answers.prediction}
        pd.DataFrame(known).to_parquet(folder / UNSEEN, index=False)
    temperature = _temperature(model, logits, label)
    if spec.noise_draws:  # diffusion predicts by filling in the label, and not from those logits
        frame[columns] = model.served(corpus.rows(frame["id"].to_numpy())).logits
        del frame["n_tokens"]
    frame[columns] /= temperature
    frame.to_parquet(folder / SERVED, index=False)
    (folder / CALIBRATION).write_text(json.dumps({"temperature": temperature}))
