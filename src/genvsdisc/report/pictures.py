"""The report's own pictures: the headline claims, the verdicts under other choices, and the
training curves."""

import math
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from genvsdisc.papers.claims import Claim
from genvsdisc.papers.registry import PAPERS
from genvsdisc.plotting import style
from genvsdisc.plotting.curves import legend_handles
from genvsdisc.report import ledger, sensitivity
from genvsdisc.report.choices import CHOICES
from genvsdisc.report.findings import gap, headlines
from genvsdisc.report.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_RUN, Judgement, is_leakage

# Each verdict has a sign as well as a colour, for readers who cannot tell the colours apart.
SHADES = {
    **dict.fromkeys(HOLDS, ("#BFE3CB", "✓", "holds")),
    **dict.fromkeys(FAILS, ("#F4B8AD", "✗", "fails")),
    INCONCLUSIVE: ("#FAF0CD", "?", "is left open"),
}
BLANKS = {sensitivity.NOT_APPLICABLE: "–", NOT_RUN: NOT_RUN}
CURVE_COLUMNS = 6


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=160, bbox_inches="tight")


def headline_picture(judged: Mapping[Claim, Judgement], path: Path) -> None:
    """A panel for each paper's first headline, with a line for each replicate. It is small, so
    that it can be read on a phone."""
    papers = [paper for paper in PAPERS.values() if headlines(paper)]
    figure = Figure(figsize=(2.7 * len(papers), 2.9), layout="constrained")
    for axes, paper in zip(figure.subplots(1, len(papers), squeeze=False)[0], papers, strict=True):
        claim = headlines(paper)[0]
        assert claim.headline
        own, names = judged[claim], claim.headline.sides
        places = [sorted(names).index(name) for name in names]
        axes.set_title(paper.topic or paper.title, fontsize=12, fontweight="bold")
        axes.set_ylabel(claim.headline.axis, fontsize=10)
        axes.set_xticks(places, names, fontsize=10)
        axes.set(xlim=(-0.55, 1.55), ylim=(0.45 if is_leakage(claim) else -0.06, 1.02))
        if is_leakage(claim):
            axes.axhline(0.5, **style.REFERENCE)
            axes.text(1.52, 0.505, "guessing", ha="right", va="bottom", color="0.4", size=9)
        if own.pairs is None:
            axes.text(0.5, 0.75, "no result", ha="center", color="0.4", size=11)
            continue
        axes.plot(places, own.pairs.sides(claim.value).T.to_numpy(), color="0.7", lw=0.7)
        for x, mean in zip(places, own.pairs.means(claim.value), strict=True):
            axes.plot(x, mean, "o", ms=9, color=style.LOOKS[("disc", "ar")[x]].colour)
            beside: dict[str, Any] = {
                "xytext": (18 * x - 9, 0),
                "textcoords": "offset points",
                "va": "center",
            }
            axes.annotate(f"{mean:.2f}", (x, mean), ha=("right", "left")[x], size=11, **beside)
        axes.set_xlabel(gap(own).replace(", ", "\n"), size=9)
    _save(figure, path)


def sensitivity_picture(
    judged: Mapping[Claim, Judgement], varied: sensitivity.Table, path: Path
) -> None:
    """A row for each claim that some choice could change, and a column for each choice."""
    claims = [
        claim
        for claim, own in judged.items()
        if own.verdict != NOT_RUN
        and any(other.verdict != sensitivity.NOT_APPLICABLE for other in varied[claim].values())
    ]
    headings = ["the paper's choices", *(choice.name for choice in CHOICES)]
    figure = Figure(figsize=(9.2, 1.5 + 0.33 * len(claims)), layout="constrained")
    axes = figure.subplots()
    for y, claim in enumerate(claims):
        changed = sensitivity.changes(judged[claim], varied[claim])
        for x, own in enumerate([judged[claim], *varied[claim].values()]):
            if own.verdict in BLANKS:
                axes.text(x, y, BLANKS[own.verdict], ha="center", va="center", color="0.55", size=7)
                continue
            colour, sign, _ = SHADES[own.verdict]
            edge = "k" if headings[x] in changed else "none"
            axes.add_patch(Rectangle((x - 0.47, y - 0.44), 0.94, 0.88, fc=colour, ec=edge, lw=0.9))
            effect = "" if own.effect is None else f" {own.effect:+.3f}"
            partial = "*" if own.on_same_pairs else ""
            axes.text(x, y, sign + effect + partial, ha="center", va="center", size=7.5)
    axes.set_xticks(range(len(headings)), [textwrap.fill(text, 12) for text in headings])
    texts = [textwrap.fill(ledger.worded(claim, judged[claim]), 50) for claim in claims]
    axes.set_yticks(range(len(claims)), texts, size=7.5)
    axes.set(xlim=(-0.5, len(headings) - 0.5), ylim=(max(1, len(claims)) - 0.5, -0.5))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.axvline(0.5, **style.REFERENCE)
    axes.spines[:].set_visible(False)
    axes.grid(False)
    axes.set_xlabel(
        "A cell gives the effect, and whether its 95% interval decides the claim.\n"
        "A dash: the choice changes nothing.\n"
        "* Run on only some of the models, and compared with the usual verdict on those."
        if claims
        else "No claim on a trained model has been tested yet.",
        size=7.5,
    )
    shades = dict.fromkeys(SHADES.values())
    handles = [Patch(fc=colour, label=f"{sign} The claim {text}") for colour, sign, text in shades]
    style.legend(figure, [*handles, Patch(fc="none", ec="k", label="The verdict changes")])
    _save(figure, path)


def training_curves(history: pd.DataFrame, majority: Mapping[str, float], path: Path) -> None:
    """Validation accuracy by epoch, with the most and the fewest training rows of each data set."""
    count = history["n_train"].replace("full", "inf").astype(float)
    ends = count.groupby(history["dataset"])
    shown = history.assign(count=count)[
        (count == ends.transform("min")) | (count == ends.transform("max"))
    ]
    panels = [
        rows
        for _, own in shown.groupby("dataset", sort=False)
        for _, rows in list(own.groupby("count"))[::-1]
    ]
    columns = min(len(panels), CURVE_COLUMNS)
    lines = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(max(6, 1.7 * columns), 0.7 + 1.9 * lines), layout="constrained")
    for index, rows in enumerate(panels):
        axes, first = figure.add_subplot(lines, columns, index + 1), rows.iloc[0]
        for (paradigm, _), run in rows.groupby(["paradigm", "seed"], sort=False):
            look, kept = style.LOOKS[paradigm], run[run["kept"]]
            axes.plot(run["epoch"], run["val_accuracy"], c=look.colour, ls=look.line, lw=0.9)
            axes.plot(kept["epoch"], kept["val_accuracy"], look.marker, c=look.colour, ms=3.5)
        axes.axhline(majority[first["dataset"]], **style.REFERENCE)
        title = f"{style.title(first['dataset'])}\n{style.training_rows(first['n_train'])}"
        axes.set(title=title, xlabel="Epoch", xlim=(0, None))
        axes.set_ylabel("Validation accuracy" if index % columns == 0 else "")
    style.legend(figure, legend_handles(shown))
    _save(figure, path)
