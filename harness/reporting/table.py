"""A table of plain text, rendered for a terminal, Markdown or LaTeX. Its text is never markup."""

import re
import textwrap
from dataclasses import dataclass, field

from tabulate import tabulate

TERMINAL_WIDTH = 100
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "\n": " ",
    }
)


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    """A row of one cell is the heading of a block."""
    notes: list[str]
    caveats: list[str] = field(default_factory=list)
    """Notes without which the figures mislead. The terminal shows them too."""

    def text(self) -> str:
        caption = textwrap.fill(self.caption, TERMINAL_WIDTH)
        rows = [row if len(row) > 1 else [f"{row[0]}:"] for row in self.rows]
        caveats = "".join(f"\n{textwrap.fill(note, TERMINAL_WIDTH)}\n" for note in self.caveats)
        return f"{caption}\n\n{self._grid(self.header, rows, 'simple')}\n{caveats}"

    def markdown(self) -> str:
        notes = "".join(f"- {_markdown(note)}\n" for note in self.caveats + self.notes)
        return f"{_markdown(self.caption)}\n\n{self.markdown_grid()}\n\n{notes}"

    def markdown_grid(self) -> str:
        header, *rows = ([_markdown(cell) for cell in row] for row in [self.header, *self.rows])
        rows = [row if len(row) > 1 else [f"**{row[0]}**"] for row in rows]
        return self._grid(header, rows, "pipe")

    def latex(self) -> str:
        """Needs the booktabs package."""
        header, *rows = map(self._latex_row, [self.header, *self.rows])
        lines = [
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{_latex(self.caption)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            r"\toprule",
            header,
            *[r"\midrule"] * (len(self.rows[0]) > 1),
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\par\smallskip\raggedright\scriptsize",
            *(rf"{_latex(note)}\par" for note in self.caveats + self.notes),
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def _latex_row(self, row: list[str]) -> str:
        if len(row) > 1:
            return " & ".join(map(_latex, row)) + r" \\"
        return rf"\midrule\multicolumn{{{len(self.header)}}}{{l}}{{\emph{{{_latex(row[0])}}}}} \\"

    @staticmethod
    def _grid(header: list[str], rows: list[list[str]], style: str) -> str:
        alignment = ["left"] + ["right"] * (len(header) - 1)
        rows = [row + [""] * (len(header) - len(row)) for row in rows]
        return tabulate(rows, header, style, disable_numparse=True, colalign=alignment)


def _markdown(text: str) -> str:
    # An underscore inside a word is not emphasis, and so stays readable.
    return re.sub(r"[\\`*\[\]<>|&$~#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return text.translate(LATEX_ESCAPES)
