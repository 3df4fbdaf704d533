"""The shortcut paper's claims. `papers.claims` explains how they are written."""

from genvsdisc.config.shortcut import Family
from genvsdisc.papers.claims import LEAST, MODEL_KEYS, MOST, ClaimsOn, Evidence
from genvsdisc.papers.shortcut.specs import ToySpec
from genvsdisc.store.specs.results import GroupsAggregateSpec


def _toy_evidence(family: Family) -> Evidence:
    return Evidence(
        family,
        selects=lambda spec: isinstance(spec, ToySpec) and spec.family == family,
        keys=("model", "stopping", "noise", "core", "ratio", "n_train", "width", "depth"),
        prepare="shortcut.evidence:toys",
        base_point=lambda settings: getattr(settings.shortcut.toys, family).base.model_dump(),
    )


# Only the models of the styled study have a correlation between style and label.
STYLED = Evidence(
    "styled",
    selects=lambda spec: isinstance(spec, GroupsAggregateSpec) and bool(spec.cells[0].correlation),
    keys=(*MODEL_KEYS, "correlation"),
    prepare="shortcut.evidence:groups",
)
CIVIL = Evidence(
    "civil",
    selects=lambda spec: isinstance(spec, GroupsAggregateSpec) and not spec.cells[0].correlation,
    keys=(*MODEL_KEYS, "groups"),
    prepare="shortcut.evidence:groups",
)

WORST = "worst_group_accuracy"
toy = ClaimsOn(_toy_evidence("mlp"), WORST, stopping="val_accuracy", matched=True)
tabular = ClaimsOn(_toy_evidence("transformer"), WORST, stopping="val_accuracy")
styled = ClaimsOn(STYLED, WORST, correlation=MOST, n_train=MOST)
civil = ClaimsOn(CIVIL, WORST, groups="paper")

DISC_OVER_AR = ("paradigm", "disc", "ar")
MLP_OVER_MADE = ("model", "mlp", "made")

# fmt: off
CLAIMS = (
    toy("abstract", "MADE's worst group is worse than the MLP's", MLP_OVER_MADE),
    toy("section 4", "The objective causes that: it holds when both stop on their loss",
        MLP_OVER_MADE, stopping="val_loss", tested_there=False),
    toy("section 4", "Noise dimensions cost MADE more accuracy than the MLP", MLP_OVER_MADE,
        ("noise", MOST, LEAST), value="accuracy"),
    tabular("section 4", "The autoregressive transformer's worst group is the worse",
            ("model", "disc_transformer", "ar_transformer")),
    styled("abstract", "Under a style shortcut, P-AR's worst group is better than AR's",
           ("paradigm", "par", "ar")),
    styled("section 5", "Under a style shortcut, AR's worst group is worse than DISC's",
           DISC_OVER_AR),
    styled("section 5", "That gap widens with the correlation", DISC_OVER_AR,
           ("correlation", MOST, LEAST)),
    styled("section 5", "Their overall accuracy is about the same", DISC_OVER_AR, value="accuracy",
           expect="flat"),
    civil("section 5", "On CivilComments, AR's worst group is worse than DISC's", DISC_OVER_AR),
    civil("section 5", "On CivilComments, P-AR's worst group is better than AR's",
          ("paradigm", "par", "ar")),
)
# fmt: on
