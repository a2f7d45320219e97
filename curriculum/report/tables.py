"""Tables as terminal text, Markdown, CSV and LaTeX. Text from a corpus stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from curriculum.runtime.atomic import whole_file, write_text
from curriculum.runtime.cells import csv_row

Value = str | int | float | None
_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "×": r"$\times$",
        "±": r"$\pm$",
        "−": "$-$",
    },
}


class _PValue(float):
    """It is shown to three decimals, and a CSV has it in full."""

    def __format__(self, digits: str) -> str:
        return "< 0.001" if self < 0.001 else f"{float(self):.3f}"


def p_value(value: float | None) -> float | None:
    return None if value is None else _PValue(value)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]
    note: str = ""
    printed: bool = False  # whether the closing summary shows it too
    file: str | None = None  # if set, it is written as FILE.md, FILE.csv and FILE.tex
    digits: str = ".2f"

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[column], str) for row in self.rows) for column in range(len(self.header))]

    def shown(self, value: Value) -> str:
        if isinstance(value, str):
            return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", value)
        return "-" if value is None else format(value, "," if isinstance(value, int) else self.digits)

    def _cells(self) -> list[list[str]]:
        return [[self.shown(value) for value in row] for row in (self.header, *self.rows)]

    def text(self) -> str:
        aligned = ["right" if right else "left" for right in self.numeric]
        lines = tabulate(self._cells(), tablefmt="plain", disable_numparse=True, colalign=aligned).split("\n")
        return "\n".join([self.title, *(f"  {line}".rstrip() for line in lines)])

    def markdown(self) -> str:
        header, *rows = (
            [re.sub(r"[\\`*|<>\[\]&$~]|\b_|_\b", r"\\\g<0>", cell) for cell in row] for row in self._cells()
        )
        rule = ["---:" if right else "---" for right in self.numeric]
        body = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
        return f"### {self.title}\n\n{body}" + (f"\n{self.note}\n" if self.note else "")

    def csv(self) -> str:
        stream = io.StringIO()
        csv.writer(stream, lineterminator="\n").writerows(map(csv_row, (self.header, *self.rows)))
        return stream.getvalue()

    def latex(self) -> str:
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in self._cells())
        columns = "".join("r" if right else "l" for right in self.numeric)
        caption = _latex(f"{self.title}. {self.note}".strip())
        label = rf"\label{{tab:{self.file or re.sub(r'[^a-z0-9]+', '-', self.title.lower())}}}"
        lines = [
            r"\begin{table}",
            r"\centering",
            r"\small",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            header,
            r"\hline",
        ]
        return "\n".join(
            [*lines, *rows, r"\hline", r"\end{tabular}", rf"\caption{{{caption}}}", label, r"\end{table}", ""]
        )

    def save(self, folder: Path) -> None:
        for suffix, content in (("md", self.markdown), ("csv", self.csv), ("tex", self.latex)):
            write_text(folder / f"{self.file}.{suffix}", content())


def signed_interval(estimate: float, low: float, high: float, digits: int = 2) -> str:
    return f"{estimate:+.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})"


def _latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in text)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[float]]) -> None:
    """Numbers at full precision, streamed."""
    with whole_file(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(csv_row(header))
        writer.writerows(rows)
        text.detach()


def table_files(*names: str) -> list[str]:
    return [f"{name}.{suffix}" for name in names for suffix in ("md", "csv", "tex")]
