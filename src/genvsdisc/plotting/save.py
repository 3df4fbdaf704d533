"""Saves a drawn figure or table in each of its formats, with its notes printed on it."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.plotting.table import Table

CHARACTERS_PER_INCH = 18  # at the notes' font size


def save(drawing: Drawing, name: str, caveats: Sequence[str], folder: Path) -> None:
    """Writes the files of the figure or table `name` into `folder`. It also writes `content.json`
    for the report, and `summary.txt` for the terminal."""
    stem = folder / Path(name).name
    warnings = [*caveats, *drawing.warnings]
    if isinstance(drawing.content, Figure):
        _save_figure(drawing.content, warnings, drawing.notes, stem)
        table = summary = drawing.summary
    else:
        table, summary = drawing.content, _numbered(drawing.content, stem.name)
        notes = [*warnings, *drawing.notes]
        stem.with_suffix(".tex").write_text(table.latex(notes), "utf-8")  # LaTeX numbers it
        stem.with_suffix(".md").write_text(summary.markdown(notes), "utf-8")
    write_csv(drawing.data, stem.with_suffix(".csv"))
    cells = table.cells() if table else None
    content = {"table": cells, "warnings": warnings, "notes": list(drawing.notes)}
    (folder / "content.json").write_text(json.dumps(content))
    text = summary.text() if summary else f"{name}\n"
    text += "".join(f"  {warning}\n" for warning in drawing.warnings)
    (folder / "summary.txt").write_text(text, "utf-8")


def _numbered(table: Table, stem: str) -> Table:
    number = stem.removeprefix("table")
    if not number.isdecimal():
        return table
    return replace(table, caption=f"Table {number}. {table.caption}")


def _save_figure(figure: Figure, warnings: Sequence[str], notes: Sequence[str], stem: Path) -> None:
    width = int(CHARACTERS_PER_INCH * figure.get_figwidth())
    above, paragraphs = figure.text(0, 0, ""), []
    for lines, colour in ((warnings, style.WARNING), (notes, "0.25")):
        if lines:  # each paragraph goes below the last, and the saved area grows to hold it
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
            paragraphs.append(above)
    # The layout takes most of the time, so it is made once for both formats.
    renderer = FigureCanvasAgg(figure).get_renderer()
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    to_inches = figure.dpi_scale_trans.inverted()
    hanging = [text.get_window_extent(renderer).transformed(to_inches) for text in paragraphs]
    box = Bbox.union([figure.get_tightbbox(renderer), *hanging]).padded(0.06)
    # The date is left out, so that the same numbers give the same bytes.
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None}, bbox_inches=box)
    figure.savefig(stem.with_suffix(".png"), dpi=200, bbox_inches=box)
