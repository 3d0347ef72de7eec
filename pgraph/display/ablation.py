"""What `ablate` returns: its record, as a table and in sentences."""

import shlex
from collections import Counter
from collections.abc import Iterator

from rich.console import RenderableType

from pgraph.core.text import clip
from pgraph.display.grid import Grid, dollars, figure, usage_grid
from pgraph.display.terminal import as_text, grid_lines, plain
from pgraph.graph.schema import Edge
from pgraph.results.ablate import AblateRecord, EdgeWorth, Effect, Forecast, Pruned

_LONGEST_NAME, _MOST_NODES = 200, 3
_MEANINGS = {
    "helps here": "Some tasks score less without it, also when run again, but too few to speak for other tasks.",
    "harms here": "Some tasks score more without it, also when run again, but too few to speak for other tasks.",
    "not exercised": "No episode took it or acted otherwise without it, so these tasks say nothing of its worth.",
    "unclear": "Episodes changed, or the tasks are too few, and the interval includes 0. It may well matter.",
}


class Ablation(AblateRecord, frozen=True):
    """What `ablate` returns."""

    def __str__(self) -> str:
        return as_text(self.lines())

    def lines(self) -> Iterator[RenderableType]:
        if self.status == "estimated":
            yield plain(forecast_line(self.estimate))
            return
        yield from grid_lines(self.grid)
        if self.usage:
            yield from grid_lines(usage_grid(self.usage))
        yield ""
        yield plain(self.conclusion, "bold")
        yield from map(plain, self.pruning)
        out = shlex.quote(str(self.out))
        if self.status == "finished":
            yield plain(f"To read its episodes: pgraph report {out}")
        else:
            yield plain(f"To resume, the same command with: --out {out}")

    @property
    def conclusion(self) -> str:
        verdicts = Counter(each.verdict for each in self.edges)
        counted = [f"{name}: {count}" for name, count in verdicts.most_common()]
        if self.unmeasured:
            counted.append(f"not yet measured: {self.unmeasured}")
        score = "" if self.validation is None else f", where the whole graph scored {figure(self.validation)}"
        return f"Edges on {self.n} validation tasks{score}. {', '.join(counted).capitalize() or 'There are none'}."

    @property
    def grid(self) -> Grid:
        """The edge whose removal costs most comes first."""
        header = ["Without the edge", "verdict", "score", "95% interval\nwon/tied/lost", "tokens", "used", "changed"]
        rows = [
            [_name(each), each.verdict, *self._scores(each), *_costs(each)]
            for each in sorted(self.edges, key=lambda each: (each.diff, -each.tokens, -each.used))
        ]
        return Grid("", header, rows, tuple(self._notes()), names=2)

    def tally(self, effect: Effect) -> str:
        """The tasks that the smaller graph won, tied and lost."""
        return f"{effect.better}/{self.n - effect.better - effect.worse}/{effect.worse}"

    @property
    def pruning(self) -> list[str]:
        return list(self._pruning(self.pruned)) if self.pruned else []

    def _scores(self, worth: EdgeWorth) -> tuple[str, str]:
        """The tally stands under the interval, so that the table fits 80 columns."""
        diff, interval = change(worth)
        return diff, f"{interval}\n{self.tally(worth)}"

    def _notes(self) -> Iterator[str]:
        yield (
            f"Score and tokens are the change in the mean for an episode (solver: {self.model}). "
            "Won, tied and lost count the tasks that score more, the same and less without the edge. "
            f'"Used" and "changed" count the episodes, of {self.n}, that took the edge and that differ without it.'
        )
        verdicts = {each.verdict for each in self.edges}
        yield from (f"{name.capitalize()}: {meaning}" for name, meaning in _MEANINGS.items() if name in verdicts)
        if unseen := [each for each in self.edges if each.verdict == "unclear" and each.is_unseen]:
            yield (
                f"Unclear edges that changed no call and no score: {len(unseen)}. {self.n} tasks leave room for a loss "
                f"of {-unseen[0].interval[0]:.3f}, and `no effect` needs at most --margin {self.margin:g}."
            )
        yield from self._of_chance()

    def _of_chance(self) -> Iterator[str]:
        chance, scores = self.chance, (self.run_validation, self.validation)
        if chance.differed:
            yield (
                f"Episodes vary by chance: of {chance.episodes} that were run twice with nothing changed, "
                f"{chance.differed} differed and {chance.rescored} got another score. So a change in score or tokens "
                "may be luck. Each interval allows for that, for its own edge alone."
            )
        elif chance.episodes:
            yield f"All {chance.episodes} episodes that were run twice came out the same."
        if None not in scores and figure(scores[0]) != figure(scores[1]):
            yield f"The run's validation score was {figure(scores[0])}. Edges are measured against {figure(scores[1])}."

    def _pruning(self, pruned: Pruned) -> Iterator[str]:
        if pruned.edges:
            diff, interval = change(pruned.effect)
            effect = f"{diff}, 95% interval {interval}, won/tied/lost {self.tally(pruned.effect)}"
            yield f"Wrote {pruned.file}, which scored {figure(pruned.validation)} ({effect})."
        else:
            yield f"Wrote {pruned.file}, with no edge removed."
        yield from (f"  removed {_edge(edge)}" for edge in pruned.edges)
        yield from (f"  removed the node {name}, which nothing reached any more" for name in pruned.nodes)
        yield from (f"  kept {_edge(self.edges[number - 1].edge)}: {why}" for number, why in pruned.kept.items())


def change(effect: Effect) -> tuple[str, str]:
    """In score, and its interval."""
    low, high = effect.interval
    return f"{effect.diff:+z.2f}", f"{low:+.2f} to {high:+.2f}"


def forecast_line(forecast: Forecast) -> str:
    if not forecast.calls:
        return "Estimate: no model call."
    cost = "no known price" if forecast.usd is None else dollars(forecast.usd) if forecast.usd else "$0"
    basis = "from the run's episodes" if forecast.from_episodes else "if episodes take half of the step limit"
    return f"Estimate: about {forecast.calls:,} calls, {forecast.tokens:,} tokens, {cost}, {basis}."


def _costs(worth: EdgeWorth) -> list[str]:
    return [f"{worth.tokens:+z,.0f}", f"{worth.used:,}", f"{worth.changed:,}"]


def _edge(edge: Edge) -> str:
    prose = f" if {edge.condition!r}" if edge.condition and not edge.when else ""
    return clip(f"{edge}{prose}", _LONGEST_NAME) + (" (on error)" if edge.on_error else "")


def _name(worth: EdgeWorth) -> str:
    lines = [f"{worth.number}. {_edge(worth.edge)}"]
    if worth.cuts_off:
        lines.append(f"  cuts off {_listed(worth.cuts_off)}")
    if worth.strands:
        lines.append(f"  leaves no way to an end from {_listed(worth.strands)}")
    return "\n".join(lines)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NODES} more" if names[_MOST_NODES:] else ""
    return ", ".join(names[:_MOST_NODES]) + more
