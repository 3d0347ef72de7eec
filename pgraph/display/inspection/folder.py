"""A run folder, which for a large comparison holds several runs, and what comes first about it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pgraph.core.model import Usage, added_up
from pgraph.display.bench.conclusions import Conclusion
from pgraph.display.grid import Grid, figure, moment
from pgraph.display.headline import Headline, Spent, headline
from pgraph.display.inspection.run import SCORING, Run
from pgraph.display.round_scores import RoundScores
from pgraph.errors import InputError
from pgraph.results.bench import BenchRecord
from pgraph.results.evolve import EvolveRecord
from pgraph.store.database import DATABASE
from pgraph.store.records import RESCORED
from pgraph.store.snapshot import Snapshot, snapshot

_NO_VERDICT_YET = "No verdict: the run has not finished. Below are the scores of the episodes that it has stored."


@dataclass(frozen=True)
class Folder:
    path: Path
    command: str
    runs: list[Run]
    result: EvolveRecord | BenchRecord | None
    """The latest that was saved."""
    whole: Path | None
    """The comparison that this run is a part of."""

    def headline(self) -> Headline:
        """What was spent comes from the database's own counts, which are never behind."""
        spent = Spent(
            usage=added_up(run.usage for run in self.runs),
            test_looks=max((run.test_looks for run in self.runs), default=0),
            unsettled=sum((run.unsettled for run in self.runs), Usage()),
        )
        return replace(self._headline(spent), history=self._history())

    def _headline(self, spent: Spent) -> Headline:
        if self.command == "ablate" and (found := self.runs[0].ablation):
            return Headline(found.env, found.status, [Conclusion(found.conclusion)], [], spent, found.message)
        so_far = [grid for run in self.runs for grid in _scores_so_far(run)]
        untested = [Conclusion(text) for run in self.runs if (text := _untested(run, len(self.runs) > 1))]
        if self.result and not (isinstance(self.result, BenchRecord) and self.result.status == "running"):
            shown = headline(self.result, spent)
            if shown.grids:
                return shown
            verdicts = shown.verdicts
            if so_far and self.result.status != "finished":
                verdicts = [Conclusion(_NO_VERDICT_YET)]
            return replace(shown, verdicts=[*verdicts, *untested], grids=so_far * (self.result.status != "finished"))
        status, why = ("part", f"see {self.whole}") if self.whole else ("unfinished", "the run has not finished")
        verdicts = [Conclusion(f"No verdict here: {why}."), *untested]
        return Headline(self.path.resolve().name, status, verdicts, so_far, spent)

    def _history(self) -> str:
        """Each start of a comparison takes up all its runs, so the one with the most starts speaks for it."""
        run = max(self.runs, key=lambda run: len(run.starts), default=None)
        if not (run and run.starts):
            return ""
        begun, later = f"Begun on {moment(run.starts[0])}.", run.starts[1:]
        if any(time < run.starts[0] for time in run.records.times(RESCORED)):
            begun, later = "Begun with an earlier release.", run.starts
        times = "once," if len(later) == 1 else f"{len(later)} times, last"
        return f"{begun} Resumed {times} on {moment(later[-1])}." if later else begun

    def round_scores(self, run: Run) -> RoundScores | None:
        test = self.result.test if isinstance(self.result, EvolveRecord) else None
        return RoundScores.of(run.rounds, test) if run.rounds else None


def _scores_so_far(run: Run) -> Iterator[Grid]:
    scored = [each for each in run.stages if each.phase in SCORING and not run.is_of_earlier_graph(each)]
    latest = {(each.phase, each.method): each for each in scored}.values()
    if rows := [[each.name, f"{each.episodes:,}", figure(each.score)] for each in latest]:
        yield Grid(f"So far: {run.name}", ["stage", "episodes", "score"], rows, ("A stage may be incomplete.",))


def _untested(run: Run, is_one_of_several: bool) -> str:
    """That the retained graph has no test score, where an earlier graph has."""
    tests = [each for each in run.stages if each.phase == "test" and each.graph]
    earlier = list(filter(run.is_of_earlier_graph, tests))
    done = max((each.episodes for each in tests if each not in earlier), default=0)
    if not (earlier and run.retained) or done >= earlier[-1].episodes:
        return ""
    now, before = map(run.graph_name, (run.retained.digest, earlier[-1].graph))
    state = "is only partly tested. The last whole test" if done else "is untested. The last test"
    place = f"{run.name}. " if is_one_of_several else ""
    return f"{place}The retained graph, {now}, {state} was of {before}."


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    with ExitStack() as stack:
        stored = stack.enter_context(snapshot(path))
        command = (stored.records.get("identity") or {}).get("command", "").partition(",")[0]
        if command not in ("evolve", "bench", "ablate"):
            holds = f"a run of `pgraph {command}`. Try `pgraph stats`" if command else "nothing yet"
            raise InputError(f"{path}: this is no run of evolve or bench. It holds {holds}.")
        runs = [Run(path, stored)]
        if names := stored.records.get("runs"):
            begun = [path / name for name in names if (path / name / DATABASE).is_file()]
            runs = [Run(each, stack.enter_context(snapshot(each))) for each in begun]
        result = None if command == "evolve" and runs[0].is_ahead_of_result else _result(command, stored)
        parent = path.resolve().parent
        is_part = command == "bench" and not result and (parent / DATABASE).is_file()
        yield Folder(path, command, runs, result, parent if is_part else None)


def _result(command: str, stored: Snapshot) -> EvolveRecord | BenchRecord | None:
    if command == "ablate" or not (saved := stored.records.get("result")):
        return None
    if command == "bench":
        return BenchRecord.model_validate(saved)
    return EvolveRecord.model_validate(saved | {"retained": stored.records.graph(saved["retained"])})
