"""Grids as LaTeX tables, each with a short caption, a label of its own, and its notes beneath. Names stay text."""

import re
from collections.abc import Iterable, Iterator

from pgraph.core.text import digest
from pgraph.display.grid import Grid

_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}"} | {c: f"\\{c}" for c in "&%$#_{}"}
_ESCAPES |= {"\N{PLUS-MINUS SIGN}": r"$\pm$"}


def latex(grids: Iterable[Grid]) -> str:
    lines, labels = [r"% Needs \usepackage{booktabs}."], set()
    for grid in grids:
        # Without its counts, so that a paper's reference still holds when seeds are added.
        name = re.sub(r": \d+ (test|validation) tasks(, \d+ \w+)*$", "", grid.title)
        label = "tab:" + re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
        if label in labels:
            label += f"-{digest(name)[:4]}"
        labels.add(label)
        lines += _table(grid, label)
    return "\n".join(lines)


def _table(grid: Grid, label: str) -> Iterator[str]:
    header, *rows = (" & ".join(map(_text, row)) + r" \\" for row in [grid.header, *grid.rows])
    columns = "l" * grid.names + "r" * (len(grid.header) - grid.names)
    yield from (r"\begin{table}", r"\centering", rf"\caption{{{_text(grid.title)}.}}", rf"\label{{{label}}}")
    yield r"\footnotesize\setlength{\tabcolsep}{3pt}"
    yield from (rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows)
    yield from (r"\bottomrule", r"\end{tabular}")
    if notes := re.sub(r'"([^"]*)"', r"``\1''", _text(" ".join(grid.notes))):
        yield rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {notes}}}"
    yield from (r"\end{table}", "")


def _text(cell: str) -> str:
    printable = "".join(letter if letter.isprintable() else "?" for letter in " ".join(cell.split()))
    return re.sub("-(?=-)", "-{}", printable.translate(str.maketrans(_ESCAPES)))  # two would be set as a dash
