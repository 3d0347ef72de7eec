"""A page's charts, as SVG."""

from pgraph.display.page import templates
from pgraph.display.round_scores import RoundScores
from pgraph.results.bench import BenchRecord


def rounds_picture(scores: RoundScores) -> bytes:
    """From a template, since loading matplotlib takes longer than all the rest of a report."""
    return templates().get_template("round_scores.svg.jinja").render(scores=scores).encode()


def comparison_pictures(result: BenchRecord) -> dict[str, bytes]:
    from pgraph.display.bench.figures import comparison_figures
    from pgraph.display.charts import rendered

    return {name: rendered(chart, "svg") for name, chart in comparison_figures(result).items()}
