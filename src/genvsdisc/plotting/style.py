"""The labels, colours and Matplotlib settings that every figure and table uses."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from genvsdisc.attacks.registry import in_suite
from genvsdisc.data import catalogue
from genvsdisc.models.registry import SCORINGS

WARNING = "#9A3412"
# The grey line that marks chance, or the majority class.
REFERENCE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "zorder": 1}

LOOKS = {name: scoring.look for name, scoring in SCORINGS.items()}
GRID_ATTACKS = {attack.name: attack.label for attack in in_suite("grid")}
SIZES = {"gpt2_large": "GPT-2 Large", "gpt2_xl": "GPT-2 XL"}
PALETTE = ("#0077BB", "#EE7733", "#009988", "#CC3311", "#EE3377")  # for all but the paradigms


def title(dataset: object) -> str:
    return catalogue.title(str(dataset))


def label(paradigm: object) -> str:
    return LOOKS[str(paradigm)].label


def size(name: object) -> str:
    return SIZES.get(str(name), str(name).capitalize())


def models(name: object) -> str:
    return f"{size(name)} models"


def rows(n_train: object) -> str:
    return "all" if n_train == "full" else str(n_train)


def training_rows(n_train: object) -> str:
    return f"{rows(n_train)} rows"


def correlation_label(correlation: Any) -> str:
    """How often a style goes with one label and with the other: 0.9 becomes "90/10"."""
    return f"{100 * correlation:.3g}/{100 * (1 - correlation):.3g}"


def size_and_rows(results: pd.DataFrame) -> str:
    """A heading for results that share one model size, such as "Large models; 128, all rows"."""
    training_sizes = ", ".join(map(rows, results["n_train"].unique()))
    return f"{models(results['size'].iloc[0])}; {training_sizes} rows"


def seeds(results: pd.DataFrame) -> str:
    number = results["seed"].nunique()
    return f"{number} seeds" if number > 1 else f"{number} seed"


def digits(value: float) -> str:
    """The value to three significant digits, with no exponent."""
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def short_count(value: float) -> str:
    """A count in short form: 3,300,000 becomes "3.3M"."""
    for scale, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= scale:
            return digits(value / scale) + unit
    return digits(value)


def legend(
    figure: Figure, handles: Sequence[Artist], heading: str | None = None, columns: int = 6
) -> None:
    figure.legend(
        handles=handles, title=heading, loc="outside upper center", ncols=columns, handlelength=3.2
    )


def paper() -> AbstractContextManager[None]:
    """A context in which Matplotlib uses our settings, whatever the user's own are."""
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
