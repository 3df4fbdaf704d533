"""One look for every artefact. Colours and lines are those of the paper's appendix F."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import seaborn as sns

from genvsdisc.plan.catalogue import CATALOGUE

WARNING = "#9A3412"
REFERENCE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "zorder": 1}


@dataclass(frozen=True)
class Look:
    label: str
    colour: str  # from Paul Tol's schemes, which colour-blind readers can tell apart
    line: Any
    marker: str


LOOKS = {
    "disc": Look("DISC", "#EE6677", "--", "s"),
    "ar": Look("AR", "#4477AA", "-", "o"),
    "par": Look("P-AR", "#EE7733", (0, (5, 1, 1, 1, 1, 1)), "v"),
    "par_kpass": Look("P-AR-kpass", "#997700", (0, (7, 1.5)), "P"),
    "mlm": Look("MLM", "#228833", ":", "^"),
    "diff": Look("DIFF", "#7B3FA0", "-.", "D"),
}

ATTACKS = {
    "max_prob": "Max probability",
    "entropy": "Entropy",
    "ground_truth": "Ground truth",
    "log_loss": "Log-loss",
    "gbm_probs": "GBM-probs",
    "gbm_logits": "GBM-logits",
}


def title(dataset: str) -> str:
    return CATALOGUE[dataset].title


def paper() -> AbstractContextManager[None]:
    """Matplotlib's settings, whatever the user's own are."""
    settings: dict[Any, Any] = {
        **{key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"},
        **sns.axes_style("ticks"),
        **sns.plotting_context("paper", font_scale=0.9),
        "font.sans-serif": ["DejaVu Sans"],
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.grid.axis": "y",
        "grid.color": "0.93",
        "legend.frameon": False,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "text.parse_math": False,
    }
    return mpl.rc_context(settings)
