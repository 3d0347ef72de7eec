"""A comparison as files, with its Markdown and CSV. Names stay text in each."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pgraph.compare.standings import Contrast, Standing
from pgraph.display.bench.latex import latex
from pgraph.display.bench.tables import errors, grids
from pgraph.display.grid import Grid
from pgraph.documents.files import write_text
from pgraph.results.bench import BenchRecord, Table


def write_files(result: BenchRecord) -> list[Path]:
    from pgraph.display.bench.figures import write_figures  # matplotlib is slow to load

    if not result.tables:
        return []
    texts = {
        "bench.md": markdown(result),
        "bench.csv": comma_separated(each for table in result.tables for each in table.each_seed),
        "bench.tex": latex(grids(result)),
    }
    if any(table.seeds for table in result.tables):
        texts["bench-means.csv"] = comma_separated(result.tables)
    for name, text in texts.items():
        write_text(result.out / name, text)
    return [*(result.out / name for name in texts), *write_figures(result)]


def markdown(result: BenchRecord) -> str:
    return "\n\n".join(part for grid in grids(result) for part in _markdown(grid)) + "\n"


def _markdown(grid: Grid) -> Iterator[str]:
    def text(cell: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~#$])", r"\\\1", " ".join(cell.split()))

    rule = ["---", *["---:"] * (len(grid.header) - 1)]
    rows = [map(text, grid.header), rule, *(map(text, row) for row in grid.rows)]
    yield f"### {text(grid.title)}"
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if grid.notes:
        yield "\n".join(f"- {text(note)}" for note in grid.notes)


def comma_separated(tables: Iterable[Table]) -> str:
    """One row for each table and method, unrounded."""
    rows = [_record(table, name, each) for table in tables for name, each in table.methods.items()]
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, dict.fromkeys(key for row in rows for key in row), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _no_formula(value) for key, value in row.items()} for row in rows)
    return buffer.getvalue()


def _no_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _record(table: Table, name: str, each: Standing) -> dict[str, Any]:
    return {
        **table.model_dump(include={"env", "model", "split", "n", "repeats", "floor"}),
        "method": name,
        "score": each.score,
        **dict(zip(("low", "high"), each.interval, strict=True)),
        **each.model_dump(include={"solved", "steps", "automatic", "tokens", "usd"}),
        "errors": errors(each),
        **{f"training_{unit}": getattr(each.training, unit) for unit in ("calls", "tokens", "usd")},
        **{f"pass^{k}": value for k, value in each.pass_hat.items()},
        **_contrast("react", each.against_react),
        **_contrast("best", each.against_best),
        **_of_seeds(table, each),
        **each.model_dump(include={"all_tokens", "identical_repeats"}),
        "seconds_median": each.latency and each.latency.median,
        "seconds_p95": each.latency and each.latency.p95,
        **{f"measure_{measure}": mean for measure, mean in each.measures.items()},
    }


def _of_seeds(table: Table, each: Standing) -> dict[str, Any]:
    if table.seeds:
        return {"seeds": len(table.seeds), "spread": each.spread}
    return {"seed": table.seed, "copied_from_seed": each.copied_from_seed}


def _contrast(prefix: str, contrast: Contrast | None) -> dict[str, Any]:
    if contrast is None:
        return {}
    values = contrast.model_dump(exclude={"interval", "tasks"}) | contrast.tasks.model_dump()
    values["low"], values["high"] = contrast.interval
    return {f"vs_{prefix}_{key}": value for key, value in values.items()}
