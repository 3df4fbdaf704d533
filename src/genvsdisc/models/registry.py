"""The paradigms: the kinds of classifier that are compared.

A record here says all that planning, the figures and the audit must know of a paradigm. The model
itself is the class `Model` in `genvsdisc.models.paradigms.<name>`, which is imported only by the
jobs that need torch.
"""

from dataclasses import dataclass
from typing import Literal

Family = Literal["bert", "gpt2"]


@dataclass(frozen=True)
class Look:
    """How one series is named and drawn in every figure and table."""

    label: str
    colour: str  # ours are from Paul Tol's schemes, which colour-blind readers can tell apart
    line: str | tuple[int, tuple[float, ...]] = "-"  # a line style of Matplotlib's
    marker: str = "o"


@dataclass(frozen=True)
class Scoring:
    """One way to get a logit for each class from a trained model."""

    name: str
    look: Look
    description: str  # one sentence, for a reader of the audit
    likelihoods: bool = False  # each logit is log p(x, y), summed over the tokens


@dataclass(frozen=True)
class ParadigmInfo:
    scorings: tuple[Scoring, ...]  # the first is the usual one, and gives the paradigm its name
    family: Family  # of its tokenizer, and of the pretrained weights that it can start from
    head_share: float  # for cost estimates: the share of tokens that reach the vocabulary head
    pass_per_class: bool = False  # for cost estimates: scoring takes a pass for each class
    options: tuple[str, ...] = ()  # the optional fields of `Recipe` that it reads
    also_causal: bool = False  # it is built on GPT-2 at a size that says `causal: true`
    pretrainable: bool = True  # it can start from pretrained weights
    version: int = 1  # part of its models' keys: raise it when its numbers change

    @property
    def name(self) -> str:
        return self.scorings[0].name

    @property
    def scoring_names(self) -> tuple[str, ...]:
        return tuple(scoring.name for scoring in self.scorings)

    @property
    def likelihood_scoring(self) -> str | None:
        """The name of the scoring that gives log p(x, y), if there is one."""
        return next((scoring.name for scoring in self.scorings if scoring.likelihoods), None)

    def family_at(self, *, causal: bool) -> Family:
        return "gpt2" if causal and self.also_causal else self.family


# The colours and lines are those of the membership paper's appendix F.
_REGISTERED = (
    ParadigmInfo(
        scorings=(
            Scoring(
                "disc",
                Look("DISC", "#EE6677", "--", "s"),
                "DISC is discriminative: it learns the label from the text, and nothing else.",
            ),
        ),
        family="bert",
        head_share=0.0,
        options=("frozen_embeddings",),
        also_causal=True,
    ),
    ParadigmInfo(
        scorings=(
            Scoring(
                "ar",
                Look("AR", "#4477AA", "-", "o"),
                "AR is autoregressive: it learns to write the text after its label, and picks the "
                "label that makes the text most likely.",
                likelihoods=True,
            ),
        ),
        family="gpt2",
        head_share=1.0,
        pass_per_class=True,
        options=("prior", "prompt"),
    ),
    ParadigmInfo(
        scorings=(
            Scoring(
                "par",
                Look("P-AR", "#EE7733", (0, (5, 1, 1, 1, 1, 1)), "v"),
                "P-AR is pseudo-autoregressive: it learns to write the text and then the label, "
                "and answers in one pass.",
            ),
            Scoring(
                "par_kpass",
                Look("P-AR-kpass", "#997700", (0, (7, 1.5)), "P"),
                "P-AR-kpass is the P-AR model, returning the likelihood of the text with each "
                "label.",
                likelihoods=True,
            ),
        ),
        family="gpt2",
        head_share=1.0,
        options=("label_weight", "prompt"),
    ),
    ParadigmInfo(
        scorings=(
            Scoring(
                "mlm",
                Look("MLM", "#228833", ":", "^"),
                "MLM is a masked language model: it learns to fill in hidden words and the label.",
            ),
        ),
        family="bert",
        head_share=0.18,
        options=("label_weight", "mask_rate"),
    ),
    ParadigmInfo(
        scorings=(
            Scoring(
                "diff",
                Look("DIFF", "#7B3FA0", "-.", "D"),
                "DIFF is a diffusion model: it learns to restore the text and the label at every "
                "level of masking.",
                likelihoods=True,
            ),
        ),
        family="gpt2",
        head_share=0.5,
        pass_per_class=True,
        options=("label_weight", "noise", "denoiser", "label_init_std"),
        pretrainable=False,
    ),
)

PARADIGMS = {info.name: info for info in _REGISTERED}
SCORINGS = {scoring.name: scoring for info in _REGISTERED for scoring in info.scorings}
PARADIGM_OF = {name: info.name for info in _REGISTERED for name in info.scoring_names}
