"""Every figure and table of our own studies."""

from genvsdisc.config.axes import Axes
from genvsdisc.papers.beyond import grid
from genvsdisc.papers.beyond.defences import grid as defences
from genvsdisc.papers.inputs import attack_results
from genvsdisc.papers.membership.claims import FOUR_PARADIGMS
from genvsdisc.papers.membership.paper import FIVE_DATASETS, large
from genvsdisc.papers.records import Artefact, Paper

STUDIES = (
    Artefact(
        "figures/beyond/exposure",
        "Leakage when every paradigm sees each training row equally often.",
        "beyond.exposure:figure",
        grid.exposure(large(datasets=FIVE_DATASETS)),
    ),
    Artefact(
        "figures/beyond/channels",
        "Leakage through p(x), through p(y | x), and through both.",
        "beyond.channels:figure",
        grid.channels(large(datasets=FIVE_DATASETS)),
    ),
    Artefact(
        "figures/beyond/robustness",
        "Leakage against worst-group accuracy, for the models trained on the styled reviews.",
        "beyond.robustness:figure",
        grid.robustness(large(datasets=("sst2",), n_train=("full",))),
    ),
)

PROGRESS = Artefact(
    "figures/beyond/progress",
    "Leakage along training, for each size and paradigm: against steps, and against overfitting.",
    "beyond.progress:figure",
    grid.progress,
    also_in=("progress",),
)

# These are not part of `all`, since their reference models multiply the cost.
_with_references = grid.calibrated(large(datasets=FIVE_DATASETS, paradigms=FOUR_PARADIGMS))
CALIBRATED = (
    Artefact(
        "tables/beyond/calibrated",
        "Attacks that use reference models (LiRA and RMIA), beside the paper's attacks.",
        "beyond.calibrated:table",
        _with_references,
        also_in=("calibrated",),
    ),
    Artefact(
        "figures/beyond/roc",
        "The ROC curves of the attacks that use reference models, on logarithmic axes.",
        "beyond.calibrated:figure",
        _with_references,
        also_in=("calibrated",),
    ),
)

# Nor are these, which train models a second time under another recipe.
RECIPES = (
    Artefact(
        "tables/beyond/recipes",
        "Leakage and accuracy under each of the configured recipes.",
        "beyond.recipes:table",
        attack_results(large()),
        compares_recipes=True,
    ),
    Artefact(
        "tables/beyond/label_weight",
        "Leakage and accuracy when the label weighs more in the loss than a word does.",
        "beyond.recipes:table",
        grid.against_default("label_weight", large(datasets=FIVE_DATASETS, n_train=(4096,))),
        compares_recipes=True,
    ),
    Artefact(
        "tables/beyond/patience",
        "Leakage and accuracy when patience counts only once a model beats the majority class.",
        "beyond.recipes:table",
        grid.against_default("late_patience", Axes(datasets=FIVE_DATASETS, n_train=(4096,))),
        compares_recipes=True,
    ),
)

DEFENCES = (
    Artefact(
        "figures/beyond/frontier",
        "What each defence costs in accuracy, and what it buys in privacy or for the worst group.",
        "beyond.defences.frontier:figure",
        defences.both,
        also_in=("defences",),
        compares_recipes=True,
    ),
    Artefact(
        "figures/beyond/remedies",
        "Each remedy for shortcuts: its worst group, against what the rare groups' rows leak.",
        "beyond.defences.frontier:remedies",
        defences.remedies,
        also_in=("defences",),
        compares_recipes=True,
    ),
    Artefact(
        "tables/beyond/defences",
        "Each defence against leakage, under the strongest attack, beside early stopping.",
        "beyond.defences.privacy:table",
        defences.frontier,
        also_in=("defences",),
        compares_recipes=True,
    ),
    Artefact(
        "tables/beyond/debiasing",
        "Each remedy for shortcuts: the worst group, and the leakage of the rare groups.",
        "beyond.defences.debiasing:table",
        defences.debiasing,
        also_in=("defences",),
        compares_recipes=True,
    ),
    Artefact(
        "tables/beyond/group_prompt",
        "Naming the group in the prompt, against each other remedy for shortcuts.",
        "beyond.defences.group_prompt:table",
        defences.against_group_prompt,
        also_in=("defences",),
        compares_recipes=True,
    ),
    Artefact(
        "tables/beyond/question",
        "On few rows, is a generative model as accurate as an encoder, and does it leak no more?",
        "beyond.defences.question:table",
        defences.question,
        compares_recipes=True,
    ),
)

PAPER = Paper(
    title="Beyond the papers",
    description="Our own studies: equal training, channels of leakage, robustness, and defences.",
    artefacts=STUDIES,
    extras=(PROGRESS, *CALIBRATED, *RECIPES, *DEFENCES),
)
