"""What `evolve` and `bench` return: their records, able to show themselves in a terminal and in a notebook."""

from pgraph.display.bench.files import markdown
from pgraph.results.bench import BenchRecord
from pgraph.results.evolve import EvolveRecord


class Result(EvolveRecord, frozen=True):
    """What `evolve` returns."""

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.message, self.verdict, *self.diagnosis, f"Graph: {self.graph}"]))

    def _repr_html_(self) -> str:
        return _html(self)


class BenchResult(BenchRecord, frozen=True):
    """What `bench` returns."""

    def __str__(self) -> str:
        return markdown(self) if self.tables else self.message or str(self.estimate)

    def _repr_html_(self) -> str | None:
        return None if self.status == "estimated" else _html(self)


def _html(record: EvolveRecord | BenchRecord) -> str:
    from pgraph.display.page.notebook import notebook_html  # only a notebook needs the templates and Graphviz

    return notebook_html(record)
