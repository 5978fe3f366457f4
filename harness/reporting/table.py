"""A table, rendered for a terminal, Markdown, LaTeX or CSV. Its text is never markup."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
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
ROWS_OF_A_PAGE, NOTES_IN_THE_FLOAT, NOTES_OF_A_PAGE = 36, 6, 26
HEADING_WIDTH = 10
CSV_COLUMNS = ["table", "row", "column", "mean", "std", "ci_low", "ci_high", "p_holm", "bold"]


@dataclass(frozen=True)
class Field:
    text: str
    numbers: Mapping[str, float] = field(default_factory=dict)
    """Unrounded, by their columns in the CSV."""
    bold: bool = False
    key: str = ""
    """The name of the method that a row's first field stands for."""


Line = Sequence[Field | str]


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: list[str]
    rows: Sequence[Line]
    """A row of one field is the heading of a block."""
    notes: list[str]
    caveats: list[str] = field(default_factory=list)
    """Notes without which the figures mislead. The terminal shows them too."""
    prose: bool = False
    protocols: Sequence[str] = ()
    """Those whose cells a row opens on the page."""

    @property
    def fields(self) -> list[list[Field]]:
        return [[Field(x) if isinstance(x, str) else x for x in row] for row in self.rows]

    def text(self) -> str:
        caption = textwrap.fill(self.caption, TERMINAL_WIDTH)
        rows = [row if len(row) > 1 else [f"{row[0]}:"] for row in self._texts(str, "*{}")]
        header = ["\n".join(_heading_lines(x)) for x in self.header]
        caveats = "".join(f"\n{textwrap.fill(note, TERMINAL_WIDTH)}\n" for note in self.caveats)
        return f"{caption}\n\n{self._grid(header, rows, 'simple')}\n{caveats}"

    def markdown(self) -> str:
        notes = "".join(f"- {_markdown(note)}\n" for note in self.caveats + self.notes)
        return f"{_markdown(self.caption)}\n\n{self.markdown_grid()}\n\n{notes}"

    def markdown_grid(self) -> str:
        rows = self._texts(_markdown, "**{}**")
        rows = [row if len(row) > 1 else [f"**{row[0]}**"] for row in rows]
        return self._grid(list(map(_markdown, self.header)), rows, "pipe")

    def latex(self) -> str:
        """Needs the booktabs package. With graphicx, a table that is too wide is shrunk."""
        notes = self.caveats + self.notes
        caption = re.sub(r"^Table \d[.:] ", "", self.caption)  # LaTeX numbers it.
        first, *further = map(self._latex_grid, _pages(self._texts(_latex, r"\textbf{{{}}}")))
        continued = r"\centerline{Table \thetable, continued.}"
        # A float cannot break across pages, so a long table and long notes take several.
        floats = [[rf"\caption{{{_latex(caption)}}}", *first], *([continued, *x] for x in further)]
        floats[-1] += _latex_notes(notes[:NOTES_IN_THE_FLOAT])
        for start in range(NOTES_IN_THE_FLOAT, len(notes), NOTES_OF_A_PAGE):
            heading = f"Notes on {self.name}, continued."
            floats.append(_latex_notes([heading, *notes[start:][:NOTES_OF_A_PAGE]]))
        return "".join(
            "\n".join([r"\begin{table*}[tp]", *lines, r"\end{table*}", ""]) for lines in floats
        )

    def records(self) -> Iterator[dict[str, object]]:
        """One for each row of prose, or else for each number."""
        for row in (row for row in self.fields if len(row) > 1):
            pairs = list(zip(self.header, row, strict=True))
            if self.prose:
                yield {"table": self.name} | {column.lower(): x.text for column, x in pairs}
                continue
            for column, x in (pair for pair in pairs if pair[1].numbers):
                place = {"table": self.name, "row": row[0].key, "column": column}
                yield dict.fromkeys(CSV_COLUMNS) | place | dict(x.numbers) | {"bold": x.bold}

    def _texts(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        return [
            [(bold if x.bold else "{}").format(escape(x.text)) for x in row] for row in self.fields
        ]

    def _latex_grid(self, rows: list[list[str]]) -> list[str]:
        header = [_latex(x) if self.prose else _latex_heading(x) for x in self.header]
        return [
            r"\centering\smallskip\setlength{\tabcolsep}{4pt}\providecommand{\resizebox}[3]{#3}",
            r"\scriptsize" if self.prose else r"\small",
            rf"\sbox0{{\begin{{tabular}}{{{self._latex_columns()}}}",
            r"\toprule",
            self._latex_row(header),
            *[r"\midrule"] * (len(rows[0]) > 1),
            *map(self._latex_row, rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdim\wd0>\textwidth\resizebox{\textwidth}{!}{\usebox0}\else\usebox0\fi",
        ]

    def _latex_columns(self) -> str:
        if not self.prose:
            return "l" + "r" * (len(self.header) - 1)
        lengths = pd.DataFrame(self._texts(str, "{}")).map(len).mean() + 14
        return "".join(rf"p{{\dimexpr{x:.3f}\textwidth-9pt}}" for x in lengths / lengths.sum())

    def _latex_row(self, row: list[str]) -> str:
        if self.prose:
            return " & ".join(rf"\raggedright {x}" for x in row) + r" \tabularnewline\addlinespace"
        if len(row) > 1:
            return " & ".join(row) + r" \\"
        return rf"\midrule\multicolumn{{{len(self.header)}}}{{l}}{{\emph{{{row[0]}}}}} \\"

    def _grid(self, header: list[str], rows: list[list[str]], style: str) -> str:
        alignment = ["left"] + ["left" if self.prose else "right"] * (len(header) - 1)
        rows = [row + [""] * (len(header) - len(row)) for row in rows]
        return tabulate(rows, header, style, disable_numparse=True, colalign=alignment)


def csv_text(frame: pd.DataFrame) -> str:
    """A spreadsheet would run a text that starts like a formula, so such a one gets a quote."""
    frame = frame.map(lambda x: re.sub(r"^(?=\s*[=+@-])", "'", x) if isinstance(x, str) else x)
    return frame.to_csv(index=False, float_format="{:z.6f}".format, lineterminator="\n")


def _markdown(text: str) -> str:
    # An underscore inside a word is not emphasis, and so stays readable.
    return re.sub(r"[\\`*\[\]<>|&$~#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return text.translate(LATEX_ESCAPES)


def _latex_notes(notes: list[str]) -> list[str]:
    return [r"\par\smallskip\raggedright\scriptsize", *(rf"{_latex(x)}\par" for x in notes)]


def _pages(rows: list[list[str]]) -> Iterator[list[list[str]]]:
    """No page ends on a block's heading, and a block that goes on repeats its own."""
    page: list[list[str]] = []
    heading: list[list[str]] = []
    for row in rows:
        is_heading = len(row) == 1
        if len(page) + is_heading >= ROWS_OF_A_PAGE:
            yield page
            page = [] if is_heading else heading.copy()
        page.append(row)
        if is_heading:
            heading = [row]
    yield page


def _latex_heading(text: str) -> str:
    lines = list(map(_latex, _heading_lines(text)))
    return lines[0] if len(lines) == 1 else r"\shortstack[r]{" + r"\\".join(lines) + "}"


def _heading_lines(text: str) -> list[str]:
    return textwrap.wrap(text, HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
