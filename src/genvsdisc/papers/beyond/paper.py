"""Every figure and table of our own studies."""

from genvsdisc.papers.beyond import grid
from genvsdisc.papers.membership.paper import FIVE_DATASETS, FOUR_PARADIGMS, large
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

PAPER = Paper(
    title="Beyond the papers",
    description="Our own studies: equal training, the channels of leakage, and robustness.",
    artefacts=STUDIES,
    extras=CALIBRATED,
)
