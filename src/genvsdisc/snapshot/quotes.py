"""The passages of the README and the manual that quote the snapshot.

Each is made from a Jinja template in the snapshot's folder `quotes`, and stands between two
comments. A template gives the verdicts that its words rely on, and fails if one has changed.
"""

import json
import re
import textwrap
from functools import cache
from pathlib import Path
from typing import Any, Literal

import jinja2
import pandas as pd

from genvsdisc.errors import UserError
from genvsdisc.report import comparison

PASSAGE = re.compile(
    r"(<!-- make snapshot writes this from quotes/([\w.-]+) -->\n).*?(<!-- end -->)", re.DOTALL
)
WIDTH = 100
Side = Literal["above 0", "below 0", "across 0"]


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−")  # −0.00 says that an interval reaches below 0


class Numbers:
    """What a template may call."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.csv = cache(self._csv)

    def _csv(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / f"{name}.csv", dtype={"n_train": str})

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def rows(self, name: str, **where: Any) -> pd.DataFrame:
        """Of a CSV. A value may be a list, and None stands for an empty cell."""
        rows = self.csv(name)
        for column, level in where.items():
            levels = level if isinstance(level, list) else [level]
            levels = [str(x) for x in levels] if column == "n_train" else levels
            rows = rows[rows[column].isna() if level is None else rows[column].isin(levels)]
        if rows.empty:
            raise LookupError(f"{name}.csv has no row with {where}")
        return rows

    def mean(self, name: str, column: str, **where: Any) -> float:
        return float(self.rows(name, **where)[column].mean())

    def published(self, artefact: str, where: str) -> float:
        """A cell of a paper's table."""
        cells = comparison.published().set_index(["artefact", "where"])["value"]
        return float(dict(cells.items())[artefact, where])

    def effect(
        self, claim: str, verdict: str, n_train: int | None = None, choice: str = "", sign: int = 1
    ) -> str:
        """With its interval. A `sign` of -1 turns the comparison round."""
        table, more = ("sensitivity", {"choice": choice}) if choice else ("claims", {})
        row = self.rows(table, claim=claim, n_train=n_train, **more).iloc[0]
        if row["verdict"] != verdict:
            raise LookupError(f"'{claim}' is now {row['verdict']}, and the text says {verdict}")
        low, high = sorted(sign * row[["ci_low", "ci_high"]])
        return f"{signed(sign * row['effect'])} ({signed(low)} to {signed(high)})"

    def interval(self, file: str, row: str, column: str, side: Side) -> str:
        """From the table that is drawn with that file. `side` is where the text puts it."""
        table = json.loads((self.folder / f"{file}.json").read_bytes())["table"]
        lines = {line[0][0]: line for block in table["blocks"] for line in block["rows"]}
        text: str = dict(zip(table["header"], lines[row], strict=True))[column][0]
        _, low, high = map(float, re.findall(r"[+-][\d.]+", text))
        found = "above 0" if low > 0 else "below 0" if high < 0 else "across 0"
        if found != side:
            raise LookupError(f"'{row}, {column}' is now {found}, and the text says {side}")
        return text.replace("-", "−")


def _wrapped(line: str) -> str:
    if line.startswith(("|", "![", "#", "    ")):
        return line
    indent = "  " if line.startswith("- ") else ""
    return textwrap.fill(
        line, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def requoted(page: str, templates: Path, numbers: Path) -> str:
    """The page, with each passage written again. A template has a paragraph on each line."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(templates),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    own = Numbers(numbers)
    functions = ("has", "rows", "mean", "published", "effect", "interval")
    environment.globals |= {name: getattr(own, name) for name in functions}
    environment.filters |= {
        "f2": "{:.2f}".format,
        "percent": "{:.0%}".format,
        "thousands": "{:,}".format,
        "signed": signed,
    }

    def passage(match: re.Match[str]) -> str:
        try:
            text = environment.get_template(match[2]).render()
        except (LookupError, FileNotFoundError, jinja2.TemplateError) as error:
            raise UserError(
                f"{templates / match[2]} no longer fits: {error}. Rewrite it."
            ) from None
        lines = map(_wrapped, text.strip().splitlines())
        return "{}\n{}\n\n{}".format(match[1], "\n".join(lines), match[3])

    return PASSAGE.sub(passage, page)
