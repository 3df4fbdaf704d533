"""The `draw` stage: an artefact in each of its formats, with its notes on its face."""

import json
import pkgutil
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from genvsdisc.artefacts import style
from genvsdisc.artefacts.drawing import Drawing
from genvsdisc.artefacts.registry import ARTEFACTS
from genvsdisc.artefacts.spreadsheet import write_csv
from genvsdisc.artefacts.table import Table
from genvsdisc.plan.specs import DrawSpec
from genvsdisc.plan.store import Task

CHARACTERS_PER_INCH = 18  # at the notes' font size


def run(spec: DrawSpec, task: Task) -> None:
    frames = [pd.read_parquet(folder / "results.parquet") for folder in task.upstream.values()]
    results = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    stem = task.output / Path(spec.artefact).name
    drawer = pkgutil.resolve_name(f"{__package__}.{ARTEFACTS[spec.artefact].drawer}")
    with style.paper():
        drawing: Drawing = drawer(results, **spec.parameters)
        content, summary = drawing.content, drawing.summary
        warnings = [*spec.notes, *drawing.warnings]
        if isinstance(content, Figure):
            _save_figure(content, warnings, drawing.notes, stem)
        else:
            number = stem.name.removeprefix("table")
            name, notes = f"Table {number}. " * number.isdecimal(), [*warnings, *drawing.notes]
            stem.with_suffix(".tex").write_text(content.latex(notes), "utf-8")  # LaTeX numbers it
            summary = replace(content, caption=name + content.caption)
            stem.with_suffix(".md").write_text(summary.markdown(notes), "utf-8")
    write_csv(drawing.data, stem.with_suffix(".csv"))
    table = content if isinstance(content, Table) else summary
    shown = {"table": table and table.cells(), "warnings": warnings, "notes": list(drawing.notes)}
    (task.output / "content.json").write_text(json.dumps(shown))  # for the report
    text = summary.text() if summary else f"{spec.artefact}\n"
    text += "".join(f"  {warning}\n" for warning in drawing.warnings)
    (task.output / "summary.txt").write_text(text, "utf-8")


def _save_figure(figure: Figure, warnings: Sequence[str], notes: Sequence[str], stem: Path) -> None:
    width = int(CHARACTERS_PER_INCH * figure.get_figwidth())
    above = figure.text(0, 0, "")
    for lines, colour in ((warnings, style.WARNING), (notes, "0.25")):
        if lines:  # each hangs from the one before, and the tight box grows to hold them
            above = figure.gca().annotate(
                textwrap.fill(" ".join(lines), width),
                (0, 0),
                xycoords=above,
                xytext=(0, -3),
                textcoords="offset points",
                va="top",
                fontsize=7,
                color=colour,
                in_layout=False,
                annotation_clip=False,
            )
    # The layout takes most of the time, so it is made once for both formats.
    renderer = FigureCanvasAgg(figure).get_renderer()
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    extra = [*figure.get_default_bbox_extra_artists(), *figure.gca().texts]
    box = figure.get_tightbbox(renderer, bbox_extra_artists=extra).padded(0.06)
    # No date, so that the same numbers give the same bytes.
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None}, bbox_inches=box)
    figure.savefig(stem.with_suffix(".png"), dpi=200, bbox_inches=box)
