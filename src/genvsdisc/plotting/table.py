"""A table of text, as Markdown, LaTeX or plain text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    # These go in braces, or the \\ that ends the row before would read them as its arguments.
    **{character: f"{{{character}}}" for character in "[*"},
    **dict.fromkeys("\r\n", " "),
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"\textsuperscript{\dag}",
    "–": "--",
    "μ": r"$\mu$",
    "σ": r"$\sigma$",
    "ε": r"$\varepsilon$",
    "δ": r"$\delta$",
    "τ": r"$\tau$",
    "‡": r"\textsuperscript{\ddag}",
}


class Bold(str):
    """A cell to be emphasised."""


@dataclass(frozen=True)
class Block:
    """The rows between two horizontal rules, under an optional heading."""

    heading: str
    rows: Sequence[Sequence[str]]


def _latex(text: str) -> str:
    escaped = text.translate(str.maketrans(LATEX))
    return f"\\textbf{{{escaped}}}" if isinstance(text, Bold) else escaped


def markdown(text: str) -> str:
    escaped = re.sub(r"([\\`*_|&<>\[\]])", r"\\\1", " ".join(text.splitlines()))
    return f"**{escaped}**" if isinstance(text, Bold) else escaped


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    blocks: Sequence[Block]
    prose: bool = False  # its cells are sentences, to be wrapped

    def _aligned(self, escape: Callable[[str], str], heading_format: str) -> list[list[str]]:
        """All rows, from the header on, with each cell padded to the width of its column."""
        rows = [[escape(text) for text in self.header]]
        blanks = [""] * (len(self.header) - 1)
        for block in self.blocks:
            if block.heading:
                rows.append([heading_format.format(escape(block.heading)), *blanks])
            rows += [[escape(text) for text in row] for row in block.rows]
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        return [
            [text.ljust(width) for text, width in zip(row, widths, strict=True)] for row in rows
        ]

    def cells(self) -> dict[str, Any]:
        """The table for JSON and for HTML templates. A cell is its text, and whether it is bold."""
        blocks = []
        for block in self.blocks:
            rows = [[(cell, isinstance(cell, Bold)) for cell in row] for row in block.rows]
            blocks.append({"heading": block.heading, "rows": rows})
        return vars(self) | {"blocks": blocks}

    def text(self) -> str:
        lines = ["  " + "   ".join(row).rstrip() for row in self._aligned(str, "{}:")]
        return "\n".join([self.caption, *lines]) + "\n"

    def markdown(self, notes: Sequence[str]) -> str:
        header, *rows = self._aligned(markdown, "*{}*")
        rule = ["-" * len(text) for text in header]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        remarks = "\n".join(f"- {markdown(note)}" for note in notes)
        return f"{markdown(self.caption)}\n\n{grid}\n\n{remarks}\n"

    def latex(self, notes: Sequence[str]) -> str:
        """A `table` environment, for `\\input`. If it is wider than the page, it is scaled down."""
        others = len(self.header) - 1
        wrapped = f">{{\\raggedright\\arraybackslash}}p{{{0.68 / others:.2f}\\linewidth}}"
        lines = [
            r"% Needs \usepackage{array,booktabs,graphicx}",
            r"\begin{table}[htbp]",
            r"\centering\footnotesize",
            f"\\caption{{{_latex(self.caption)}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            f"\\begin{{tabular}}{{l{(wrapped if self.prose else 'c') * others}}}",
            r"\toprule",
            " & ".join(map(_latex, self.header)) + r" \\",
        ]
        for block in self.blocks:
            lines.append(r"\midrule")
            if block.heading:
                heading = f"\\emph{{{_latex(block.heading)}}}"
                lines.append(f"\\multicolumn{{{len(self.header)}}}{{l}}{{{heading}}} \\\\")
            lines += [" & ".join(map(_latex, row)) + r" \\" for row in block.rows]
        remarks = f"\\par\\smallskip\\footnotesize\\raggedright {_latex(' '.join(notes))}"
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", remarks, r"\end{table}", ""])
