"""Saves a drawn figure or table in each of its formats, with its notes printed on it."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.image import imread, imsave
from matplotlib.transforms import Bbox

from genvsdisc.metrics.blocks import DEVIATIONS
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.plotting.table import Table

CHARACTERS_PER_INCH = 18  # at the notes' font size


def save(drawing: Drawing, name: str, departures: Sequence[str], folder: Path) -> None:
    """Writes the files of the figure or table `name` into `folder`. It also writes `content.json`
    for the report, and `summary.txt` for the terminal."""
    stem = folder / Path(name).name
    warnings = [*departures, *drawing.warnings]
    if isinstance(drawing.content, Figure):
        _save_figures([drawing, *drawing.more_figures], departures, stem)
        table = summary = drawing.summary
    else:
        table, summary = drawing.content, _numbered(drawing.content, stem.name)
        notes = [*warnings, *drawing.notes]
        stem.with_suffix(".tex").write_text(table.latex(notes), "utf-8")  # LaTeX numbers it
        stem.with_suffix(".md").write_text(summary.markdown(notes), "utf-8")
    for_pairing = [name for name in drawing.data if str(name).endswith(DEVIATIONS)]
    write_csv(drawing.data.drop(columns=for_pairing), stem.with_suffix(".csv"))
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


def _save_figures(drawings: Sequence[Drawing], departures: Sequence[str], stem: Path) -> None:
    """The figures are pages of the PDF, and lie one below another in the PNG."""
    pictures = []
    # The date is left out, so that the same numbers give the same bytes.
    with PdfPages(stem.with_suffix(".pdf"), metadata={"CreationDate": None}) as pages:
        for drawing in drawings:
            figure, picture = drawing.content, BytesIO()
            assert isinstance(figure, Figure)
            box = _add_notes(figure, [*departures, *drawing.warnings], drawing.notes)
            pages.savefig(figure, bbox_inches=box)
            figure.savefig(picture, format="png", dpi=200, bbox_inches=box)
            pictures.append(picture.getvalue())
    if len(pictures) == 1:
        stem.with_suffix(".png").write_bytes(pictures[0])
        return
    arrays = [imread(BytesIO(picture)) for picture in pictures]  # (height, width, 4); 1 is white
    width = max(array.shape[1] for array in arrays)
    padded = [
        np.pad(a, ((0, 0), (0, width - a.shape[1]), (0, 0)), constant_values=1) for a in arrays
    ]
    imsave(stem.with_suffix(".png"), np.vstack(padded), dpi=200)


def _add_notes(figure: Figure, warnings: Sequence[str], notes: Sequence[str]) -> Bbox:
    """Prints them under the figure, and gives the area to save."""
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
    return Bbox.union([figure.get_tightbbox(renderer), *hanging]).padded(0.06)
