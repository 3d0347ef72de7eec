"""What `bench` returns, prints with `--json`, and keeps in the run's database."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, computed_field

from pgraph.compare.paired import Tally
from pgraph.compare.standings import REACT, Contrast, Standing
from pgraph.core.model import Usage
from pgraph.errors import Stopped
from pgraph.evolution.history import Round


class Estimate(BaseModel, frozen=True):
    calls: int
    tokens: int
    usd: float | None
    """None if some model has no known price."""

    def exceeds(self, max_calls: int | None, max_usd: float | None) -> bool:
        return any(
            limit is not None and (ours or 0) > limit for ours, limit in ((self.calls, max_calls), (self.usd, max_usd))
        )

    def __str__(self) -> str:
        cost = "no known price (give --price)" if self.usd is None else f"${self.usd:,.2f}"
        return (
            f"Estimate: about {self.calls:,} calls, {self.tokens:,} tokens, {cost}, "
            "if episodes take half of the step limit and nothing is replayed."
        )


class Table(BaseModel):
    """One environment and one model, under one seed or over several."""

    env: str
    model: str
    split: str
    n: int
    """The different tasks. One that several seeds were tested on counts once."""
    repeats: int
    seed: int | None = None
    """None in a table over seeds."""
    seeds: list["Table"] = []
    """In a table over seeds, the table of each."""
    unfinished_seeds: list[int] = []
    """They were asked for, and are left out until all their methods are scored."""
    methods: dict[str, Standing] = {}
    left_out: int = 0
    """The further tasks, on which an episode of some method was spoiled."""
    planned: list[str] = []
    """The methods that were asked for, scored or not."""
    floor: float | None = None
    """The score for doing nothing. None for a user's own agent."""
    learned_from: str = ""
    horizon: int | None = None
    """If a score is the share of this many periods that an episode survived."""
    graphs: dict[str, Path] = {}
    rounds: dict[str, list[Round]] = {}
    test_looks: int = 0

    @property
    def title(self) -> str:
        title = f"{self.env}, {self.model}: {self.n} {self.split} tasks"
        if len(self.seeds) > 1:
            title += f", {len(self.seeds)} seeds"
        return f"{title}, {self.repeats} repeats" if self.repeats > 1 else title

    @property
    def each_seed(self) -> list["Table"]:
        return self.seeds or [self]

    @property
    def unscored(self) -> list[str]:
        methods = [name for name in self.planned if name not in self.methods]
        return methods + [f"seed {seed}" for seed in self.unfinished_seeds]

    @property
    def ranked(self) -> dict[str, Standing]:
        """The highest score first."""
        return dict(sorted(self.methods.items(), key=lambda item: -item[1].score))

    @property
    def pairs(self) -> list[tuple[str, Contrast]]:
        """Each method against ReAct, and then against the best baseline where that is another."""
        ranked = self.ranked.items()
        to_react = [(name, each.against_react) for name, each in ranked if each.against_react]
        to_best = [(name, each.against_best) for name, each in ranked if each.against_best]
        return to_react + [(name, contrast) for name, contrast in to_best if contrast.other != REACT]


class BenchRecord(BaseModel, frozen=True):
    command: Literal["bench"] = "bench"
    status: Literal["estimated", "running", "finished", "stopped", "failed"]
    message: str = ""
    out: Path
    tables: list[Table]
    estimate: Estimate
    usage: dict[str, Usage]
    """What was paid for, by role, over all tables."""
    files: list[Path] = []
    unscored: list[str] = []
    """The tables that were asked for and have no score, each as `env, model`."""
    test_looks: int = 0
    """The most of any table, whether or not it has a score yet."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def methods(self) -> dict[str, Standing]:
        """With several tables, a name is `env/model/method`."""
        return {
            f"{table.env}/{table.model}/{name}" if len(self.tables) > 1 else name: standing
            for table in self.tables
            for name, standing in table.methods.items()
        }

    @computed_field  # type: ignore[prop-decorator]
    @property
    def overall(self) -> dict[str, Tally]:
        """For each method, the tables in which it beat, tied or lost to the best baseline."""
        differences: dict[str, list[float]] = {}
        for table in self.tables:
            for name, standing in table.methods.items():
                if standing.against_best:
                    differences.setdefault(name, []).append(standing.against_best.diff)
        return {name: Tally.of(each) for name, each in differences.items() if len(each) > 1}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def calls(self) -> dict[str, int]:
        return {role: used.calls for role, used in self.usage.items()}

    @property
    def exit_code(self) -> int:
        return Stopped.exit_code if self.status == "stopped" else 0
