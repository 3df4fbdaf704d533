"""Every figure and table of the membership paper, under its number there."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.config.axes import Axes
from genvsdisc.data.catalogue import title
from genvsdisc.models.registry import SCORINGS
from genvsdisc.papers.inputs import Planner, attack_results
from genvsdisc.papers.membership import grid
from genvsdisc.papers.membership.claims import CLAIMS, FOUR_PARADIGMS, IMBALANCED
from genvsdisc.papers.records import Artefact, Paper

# The parts of the grid that the paper uses.
DISC_AND_AR = ("disc", "ar")
FIVE_DATASETS = ("sst5", "emotion", "ag_news", "hate_speech", "imdb")
SIZES = ("small", "medium", "large", "gpt2_large", "gpt2_xl")
FIGURE_ATTACKS = ("entropy", "gbm_probs", "log_loss", "gbm_logits", "ground_truth", "max_prob")
MITIGATED = Axes(
    datasets=("sst5", "hate_speech", "ag_news"),
    paradigms=DISC_AND_AR,
    sizes=("large",),
    n_train=(4096,),
)
AG_NEWS: dict[str, Any] = {"datasets": ("ag_news",), "paradigms": DISC_AND_AR}
SCALING: dict[str, Any] = {"paradigms": DISC_AND_AR, "sizes": SIZES, "n_train": (4096, "full")}

THEORY, HIGHLIGHTS = ("theory",), ("highlights",)  # targets that build some of these too


def large(**axes: Any) -> Axes:
    """A part of the grid with only the large models, which most of the paper's results use."""
    return Axes(sizes=("large",), **axes)


def figure(number: int, caption: str, drawer: str, plan: Planner, **more: Any) -> Artefact:
    return Artefact(f"figures/fig{number}", caption, f"membership.figures.{drawer}", plan, **more)


def table(number: int, caption: str, drawer: str, plan: Planner, **more: Any) -> Artefact:
    return Artefact(f"tables/table{number}", caption, f"membership.tables.{drawer}", plan, **more)


# fmt: off
def _figures() -> Iterator[Artefact]:
    yield figure(1, "Logistic regression against linear discriminant analysis (LDA): accuracy and "
                    "leakage on simulated data.",
                 "lda:curves", grid.lda(), parameters={"errors": 1.96}, also_in=THEORY)
    yield figure(2, "Leakage through logits and through probabilities, and accuracy, by the number "
                    "of training rows.",
                 "leakage:figure2",
                 attack_results(large(datasets=FIVE_DATASETS, paradigms=FOUR_PARADIGMS)),
                 also_in=HIGHLIGHTS, headline=True)
    yield figure(3, "The AUROC that LDA's joint score adds, against the overlap of Lemma 3.3.",
                 "lda:figure3", grid.lda(), also_in=THEORY)
    yield figure(4, "The bounds of Lemma 3.3 at every threshold.",
                 "lda:figure4", grid.lda_thresholds, also_in=THEORY)
    for number, paradigm in enumerate(("disc", "mlm", "ar", "diff"), start=5):
        yield figure(number, f"Leakage of {SCORINGS[paradigm].look.label} in the commonest and in "
                             "the rarest class.",
                     "leakage:by_class",
                     attack_results(large(datasets=IMBALANCED, paradigms=(paradigm,))),
                     only_on=IMBALANCED)
    yield figure(9, "Leakage and accuracy by model size.",
                 "leakage:figure9",
                 attack_results(Axes(paradigms=FOUR_PARADIGMS, n_train=("full",))))
    for number, (size, attack) in enumerate(product(SIZES[:3], FIGURE_ATTACKS), start=10):
        yield figure(number, f"The {ATTACKS[attack].label} attack on {size} models.",
                     "leakage:one_attack",
                     attack_results(Axes(paradigms=FOUR_PARADIGMS, sizes=(size,))),
                     parameters={"attack": attack})
    yield figure(28, "Logistic regression against LDA, with balanced classes.",
                 "lda:curves", grid.lda(), also_in=THEORY)
    yield figure(29, "Logistic regression against LDA, at each class prior.",
                 "lda:curves", grid.lda(every_prior=True), also_in=THEORY)
    yield figure(30, "Logistic regression against LDA, at each class prior and with outliers.",
                 "lda:curves", grid.lda(every_prior=True, contaminated=True), also_in=THEORY)
    yield figure(31, "Leakage against F1, by model size.",
                 "tradeoff:figure", attack_results(Axes(paradigms=FOUR_PARADIGMS)),
                 parameters={"level": "size"})
    yield figure(32, "Leakage against F1, by the number of training rows.",
                 "tradeoff:figure", attack_results(Axes(paradigms=FOUR_PARADIGMS)),
                 parameters={"level": "n_train"})


def _tables() -> Iterator[Artefact]:
    yield table(1, "Each attack on each paradigm, for models trained on all rows.",
                "attacks:table1",
                attack_results(large(paradigms=FOUR_PARADIGMS, n_train=("full",))),
                also_in=HIGHLIGHTS)
    yield table(2, "Leakage with the label before the text (AR) and after it (P-AR).",
                "attacks:table2", attack_results(large(paradigms=("ar", "par"))),
                also_in=HIGHLIGHTS)
    yield table(3, "How far the likelihoods of training rows lie from those of other rows.",
                "divergence:table3",
                grid.divergence(
                    large(datasets=FIVE_DATASETS, paradigms=("ar", "par"), n_train=("full",))))
    yield table(4, "Recommendations that follow from our results, with the evidence.",
                "recommendations:table4", grid.with_strongest_clipping(MITIGATED), headline=True)
    yield table(5, "Measured training time.",
                "cost:table5", grid.training_time(Axes(n_train=("full",))))
    yield table(6, "Measured inference time.",
                "cost:table6", grid.latency(Axes(paradigms=FOUR_PARADIGMS)))
    yield table(7, "The data sets.",
                "datasets:table7", grid.dataset_statistics)
    yield table(8, "How far members' and non-members' scores overlap under LDA (Lemma 3.3).",
                "lda:table8", grid.lda(), also_in=THEORY, headline=True)
    yield table(9, "Leakage up to the size of GPT-2 XL, as a mean over five data sets.",
                "model_size:table9", attack_results(Axes(datasets=FIVE_DATASETS, **SCALING)))
    for number, dataset in enumerate(FIVE_DATASETS, start=10):
        yield table(number, f"Leakage up to the size of GPT-2 XL, on {title(dataset)}.",
                    "model_size:one_dataset", attack_results(Axes(datasets=(dataset,), **SCALING)),
                    only_on=(dataset,))
    yield table(15, "Each attack by the number of training rows.",
                "training_size:by_attack", attack_results(large(paradigms=FOUR_PARADIGMS)))
    yield table(16, "Each attack by the number of training rows, with no early stopping.",
                "training_size:by_attack",
                grid.without_early_stopping(large(paradigms=FOUR_PARADIGMS)))
    yield table(17, "Leakage and F1 when the logits are clipped.",
                "mitigations:table17", grid.mitigated(MITIGATED, "clip"))
    yield table(18, "Leakage and F1 when the logits are divided by a temperature.",
                "mitigations:table18", grid.mitigated(MITIGATED, "temperature"))
    yield table(19, "The share of training rows found at a false-positive rate of 0.1.",
                "training_size:table19",
                attack_results(large(n_train=(128, 256, 512, 1024, 2048, 4096), **AG_NEWS)))
    yield table(20, "Leakage when every attacker has the same budget of forward passes.",
                "mitigations:table20", grid.mitigated(large(n_train=(4096,), **AG_NEWS), "queries"))
    yield table(21, "Leakage of pretrained BERT and GPT-2 after fine-tuning.",
                "pretrained:table21", grid.pretrained(Axes(sizes=("pretrained",), **AG_NEWS)),
                also_in=("pretrained",), optional=True)
    yield table(22, "The parameters of the LDA study.",
                "lda:table22", grid.lda_parameters, also_in=THEORY)
# fmt: on


WHOLE_GRID = Artefact(
    "tables/grid",
    "Not in the paper: every attack on every model of the grid.",
    "membership.tables.attacks:grid",
    attack_results(Axes()),
    also_in=("all",),
)

LEMMAS = Artefact(
    "tables/lemmas",
    "Not in the paper: a search for counterexamples to Lemmas 3.1 and 3.2.",
    "membership.tables.lemmas:table",
    grid.lemmas,
    also_in=("all", *THEORY),
)
DEMO = Artefact(
    "tables/demo",
    "Leakage and accuracy of the demo's text models.",
    "membership.survey:means",
    grid.demo,
    also_in=("demo",),
    headline=True,
)
SURVEY = (
    Artefact(
        "figures/survey",
        "Leakage and accuracy of every paradigm, on each data set, with many and with few rows.",
        "membership.survey:figure",
        grid.survey,
        also_in=("survey",),
        headline=True,
    ),
    Artefact(
        "tables/survey",
        "Leakage through logits, and accuracy, on each data set.",
        "membership.survey:table",
        grid.survey,
        also_in=("survey",),
    ),
)

PAPER = Paper(
    title="Membership paper",
    full_title=(
        "The Hidden Cost of Modeling P(x): Vulnerability to Membership Inference Attacks in "
        "Generative Text Classifiers"
    ),
    description="It says that generative classifiers reveal more about their training texts.",
    topic="Privacy",
    artefacts=(*_figures(), *_tables()),
    extras=(DEMO, *SURVEY, WHOLE_GRID, LEMMAS),
    claims=CLAIMS,
)
