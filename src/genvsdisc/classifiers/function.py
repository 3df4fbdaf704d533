"""Any Python object that gives probabilities for texts: a scikit-learn pipeline, a SetFit model or
a function."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from genvsdisc.attacks.files import LOG_OF_ZERO
from genvsdisc.classifiers.base import Classifier, Given
from genvsdisc.data.arrays import as_array
from genvsdisc.data.rows import Answers
from genvsdisc.errors import UserError, listed

SLACK = 0.02  # of a row's sum, for rounded probabilities


def _name(label: object) -> str:
    return f"{label:g}" if isinstance(label, float) else str(label)


def _classes_of(model: Any) -> Any:
    """A SetFit head that was fitted on words has them sorted, whatever the model's `labels`."""
    fitted = getattr(getattr(model, "model_head", None), "classes_", [None])
    if isinstance(fitted[0], str):
        return fitted
    return getattr(model, "classes_", getattr(model, "labels", None))


class Model(Classifier):
    tidies, takes_pairs = False, True

    def __init__(self, model: Any, labels: Sequence[str] | None, seen: Sequence[str]) -> None:
        """Its classes are `labels`, or those that it states, or else those `seen` in the rows."""
        self.only_probabilities = hasattr(model, "predict_proba") or callable(model)
        if not (self.only_probabilities or hasattr(model, "decision_function")):
            raise UserError(
                f"A {type(model).__name__} cannot be audited. Give a path, a hub id, an object "
                "with predict_proba(texts), or a function from texts to probabilities."
            )
        method = "predict_proba" if self.only_probabilities else "decision_function"
        self.function = getattr(model, method, model)
        stated = (labels, _classes_of(model), seen)
        self.labels = [_name(label) for label in next(x for x in stated if x is not None)]
        self.note = f"Its columns were taken for the classes {listed(self.labels)}."

    @classmethod
    def read(cls, folder: str, about: dict[str, Any], given: Given) -> Self:
        raise NotImplementedError

    def _write(self, folder: Path) -> dict[str, Any]:
        raise NotImplementedError

    def _answers(self, texts: Sequence[Any]) -> Answers:
        try:
            scores = as_array("The model's answer", self.function(list(texts))).astype(float)
        except (TypeError, ValueError) as error:
            raise UserError(
                f"The model gave no array of numbers for a list of texts: {error}. Wrap it in a "
                "function that does. For labels alone, give 1 to the label and 0 to the others."
            ) from error
        # One number for each text is that of the second of two classes.
        if len(self.labels) == 2 and scores.shape in ((len(texts),), (len(texts), 1)):
            scores = np.c_[1 - scores if self.only_probabilities else 0 * scores, scores]
        if scores.shape != (len(texts), len(self.labels)):
            raise UserError(
                f"The model's answer for {len(texts)} texts has the shape {scores.shape}, and its "
                f"classes seem to be {listed(self.labels)}. Return a row for each text, and name "
                "the columns' classes with labels=."
            )
        if self.only_probabilities:
            if not ((scores >= 0).all() and (np.abs(scores.sum(1) - 1) <= SLACK).all()):
                raise UserError(
                    "The model's answers are no probabilities, as a row does not sum to 1. Return "
                    "their softmax, or give logits to api.attack."
                )
            with np.errstate(divide="ignore"):
                scores = np.log(scores).clip(min=LOG_OF_ZERO)
        return Answers(scores, scores.argmax(1))
