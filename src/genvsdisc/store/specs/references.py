"""The specs of the reference models for an audit of a trained model."""

from typing import Literal

from genvsdisc.store.specs.base import Count, Frozen, Positive, PositiveReal, Real, Share, Spec

Use = Literal["classifier", "causal"]
Loss = Literal["all", "answer"]  # the tokens that a language model is trained on
MOST_REFERENCES = 256
PADDED = 1.7  # a random batch's tokens, over those of its texts


class ReferenceRowsSpec(Spec):
    """The members and non-members in tokens, unmarked, and the shape of the audited model."""

    stage, version, runner = "prepare", 1, "genvsdisc.trained.references:refuse_rows"

    digest: str


class Tuning(Frozen):
    """How a reference model is fine-tuned, in the terms of the `Trainer` of `transformers`."""

    learning_rate: PositiveReal
    epochs: PositiveReal
    batch_size: Positive
    accumulation: Positive = 1  # batches in a step
    schedule: str = "linear"
    warmup: Share = 0  # of the steps
    weight_decay: Real = 0
    clip_norm: Real = 1
    label_smoothing: Share = 0
    loss: Loss = "all"
    stop_at_loss: Real | None = None  # it stops once it fits its own rows this well


class Size(Frozen):
    """For estimates."""

    parameters: Positive
    multiplied: Positive  # the weights that each token meets
    trained_tokens: Count  # of all rows
    scored_tokens: Count

    def flops(self, epochs: float) -> float:
        """Of one reference model, which trains on half of the rows and scores all."""
        return self.multiplied * (
            3 * PADDED * epochs * self.trained_tokens + 2 * self.scored_tokens
        )


class ReferenceSpec(Spec):
    """A model that is trained on half of the rows, and its logits on all. It has no other use, so
    they share a folder. The models 2i and 2i + 1 take the two halves of one split."""

    stage, version, runner = "train", 1, "genvsdisc.trained.training:run"

    use: Use
    tuning: Tuning
    size: Size
    index: Count = 0


class References(Frozen):
    """What `audit --references` asks of the workflow."""

    rows: ReferenceRowsSpec
    base: str  # a hub id, or a folder
    model: ReferenceSpec
    count: Positive
