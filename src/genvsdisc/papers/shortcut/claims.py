"""The shortcut paper's claims. `papers.claims` explains how they are written."""

from dataclasses import replace

from genvsdisc.config.shortcut import Family
from genvsdisc.papers.claims import (
    LEAST,
    MODEL_KEYS,
    MOST,
    ClaimsOn,
    Correction,
    Evidence,
    Headline,
)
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


def _group_evidence(name: str, key: str, *, styled: bool) -> Evidence:
    """Only the models of the styled study have a correlation between style and label."""
    return Evidence(
        name,
        selects=lambda spec: (
            isinstance(spec, GroupsAggregateSpec) and bool(spec.cells[0].correlation) == styled
        ),
        keys=(*MODEL_KEYS, key),
        prepare="shortcut.results:one_row_per_model",
        parts=("training",),
        result_of=lambda graph, cell: graph.shortcut.group_accuracies(cell),
    )


MLP, TRANSFORMER = _toy_evidence("mlp"), _toy_evidence("transformer")
STYLED = _group_evidence("styled", "correlation", styled=True)
CIVIL = _group_evidence("civil", "groups", styled=False)
IDENTITIES = replace(CIVIL, name="identities", parts=(), study="tables/shortcut/identities")

WORST = "worst_group_accuracy"
toy = ClaimsOn(MLP, WORST, "figures/shortcut/fig1", stopping="val_accuracy", matched=True)
tabular = ClaimsOn(TRANSFORMER, WORST, "figures/shortcut/fig4", stopping="val_accuracy")
styled = ClaimsOn(STYLED, WORST, "figures/shortcut/fig5", correlation=(0.7, 0.9), n_train=MOST)
civil = ClaimsOn(CIVIL, WORST, "tables/shortcut/table4", groups="paper")

DISC_OVER_AR = ("paradigm", "disc", "ar")
PAR_OVER_AR = ("paradigm", "par", "ar")
MLM_OVER_AR = ("paradigm", "mlm", "ar")
MLP_OVER_MADE = ("model", "mlp", "made")
LOW_OVER_HIGH_RATIO = ("ratio", LEAST, MOST)
ANY_IDENTITIES = ("paper", "identities", "own")  # one family of each data set

ON_TOYS = Headline(
    "a generative classifier leans harder on shortcuts, features that only happen to predict the "
    "label",
    "In the group of rows where the shortcut misleads most, the generative network "
    "is right {1:.0%} of the time, and the discriminative one {0:.0%}.",
    ("Discriminative", "Generative"),
    "Accuracy in the worst group",
    "on toy data in this run",
)
ON_TEXT = Headline("the same goes for reviews whose writing style is the shortcut")
NOT_THE_OBJECTIVE = Correction(
    "On the toy data, being generative is not the main fault. Nearly all of the gap goes if both "
    "networks stop on their loss and the generative one also gets two Gaussians for each feature.",
    "The gap that remains in the worst group",
    below=0.1,
)
LABEL_LAST = Correction(
    "The paper finds that putting the label after the text helps against a shortcut. We saw no "
    "benefit, and it may hurt.",
    "How much lower the worst group's accuracy is",
)

# fmt: off
CLAIMS = (
    toy("abstract", "MADE's worst group is worse than the MLP's", MLP_OVER_MADE,
        headline=ON_TOYS),
    toy("section 4", "MADE's worst group is the worse when both stop on their loss, too",
        MLP_OVER_MADE, stopping="val_loss", tested_there=False),
    # With fewer rows or more noise the mixture does not find the two modes, and so is no control.
    toy("section 4", "Some of that gap remains when MADE has two Gaussians",
        ("model", "mlp", "made_mixture"), stopping="val_loss", at_base=True, tested_there=False,
        correction=NOT_THE_OBJECTIVE),
    toy("section 4", "Noise dimensions cost MADE more accuracy than the MLP", MLP_OVER_MADE,
        ("noise", MOST, LEAST), value="accuracy"),
    toy("section 4", "With the most rows, MADE's worst group is still the worse", MLP_OVER_MADE,
        n_train=MOST, at_base=False),
    toy("section 4", "A less variable core feature makes the MLP more accurate",
        LOW_OVER_HIGH_RATIO, value="accuracy", model="mlp"),
    toy("section 4", "A less variable core feature leaves MADE's accuracy as it is",
        LOW_OVER_HIGH_RATIO, value="accuracy", model="made", expect="flat"),
    toy("section 4", "MADE's accuracy stays as it is when it stops on its loss, too",
        LOW_OVER_HIGH_RATIO, value="accuracy", model="made", expect="flat", stopping="val_loss",
        tested_there=False),
    tabular("section 4", "The autoregressive transformer's worst group is the worse",
            ("model", "disc_transformer", "ar_transformer")),
    styled("section 5", "Under a style shortcut, AR's worst group is worse than DISC's",
           DISC_OVER_AR, headline=ON_TEXT),
    styled("section 5", "At the weaker correlations too, AR's worst group is worse than DISC's",
           DISC_OVER_AR, correlation=(0.5, 0.6, 0.8)),
    styled("section 5", "That gap widens with the correlation", DISC_OVER_AR,
           ("correlation", 0.9, 0.5)),
    styled("section 5", "Their overall accuracy is about the same", DISC_OVER_AR, value="accuracy",
           expect="flat"),
    styled("abstract", "Under a style shortcut, P-AR's worst group is better than AR's",
           PAR_OVER_AR, correction=LABEL_LAST),
    styled("abstract", "Under a style shortcut, MLM's worst group is better than AR's",
           MLM_OVER_AR),
    civil("section 5", "On CivilComments, AR's worst group is worse than DISC's", DISC_OVER_AR,
          ).or_on(IDENTITIES, groups=ANY_IDENTITIES),
    civil("section 5", "On CivilComments, P-AR's worst group is better than AR's", PAR_OVER_AR,
          ).or_on(IDENTITIES, groups=ANY_IDENTITIES),
    civil("section 5", "On CivilComments, MLM's worst group is better than AR's", MLM_OVER_AR,
          ).or_on(IDENTITIES, groups=ANY_IDENTITIES),
)
# fmt: on
