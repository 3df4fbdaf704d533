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
REFERENCE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "zorder": 1}


LOOKS = {name: scoring.look for name, scoring in SCORINGS.items()}
GRID_ATTACKS = {attack.name: attack.label for attack in in_suite("grid")}
SIZES = {"gpt2_large": "GPT-2 Large", "gpt2_xl": "GPT-2 XL"}
PALETTE = ("#0077BB", "#EE7733", "#009988", "#CC3311", "#EE3377")  # for what is not a paradigm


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


def training(n_train: object) -> str:
    return f"{rows(n_train)} rows"


def split(correlation: Any) -> str:
    return f"{100 * correlation:.3g}/{100 * (1 - correlation):.3g}"


def scope(part: pd.DataFrame) -> str:
    """Of results that have one model size."""
    return f"{models(part['size'].iloc[0])}; {', '.join(map(rows, part['n_train'].unique()))} rows"


def seeds(results: pd.DataFrame) -> str:
    number = results["seed"].nunique()
    return f"{number} seed{'s' * (number > 1)}"


def digits(value: float) -> str:
    """Three significant ones, and no exponent."""
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def count(value: float) -> str:
    scale, unit = next(
        pair for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k"), (1, "")) if value >= pair[0]
    )
    return digits(value / scale) + unit


def legend(
    figure: Figure, handles: Sequence[Artist], heading: str | None = None, columns: int = 6
) -> None:
    figure.legend(
        handles=handles, title=heading, loc="outside upper center", ncols=columns, handlelength=3.2
    )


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
