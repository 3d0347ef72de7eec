"""`bench` itself: every run in turn under one budget, with the tables kept up to date."""

from typing import Any

from pgraph.commands.bench.command import BenchRun
from pgraph.commands.bench.estimate import estimate
from pgraph.commands.bench.plan import Plan, RunPlan
from pgraph.commands.bench.sheets import Sheet
from pgraph.core.model import Model, Role, Usage
from pgraph.core.progress import Progress
from pgraph.display.bench.files import write_files
from pgraph.display.results import BenchResult
from pgraph.models.text.external import AwaitingReply
from pgraph.results.bench import Estimate
from pgraph.runtime.llm.budget import BudgetSpent
from pgraph.runtime.llm.roles import build_models
from pgraph.runtime.resume.changes import claim
from pgraph.store.database import open_database
from pgraph.store.journal import Journal
from pgraph.store.records import Records
from pgraph.store.spending import spending
from pgraph.training.folder import open_experiment, saved_if_cut_short
from pgraph.training.listener import Listener
from pgraph.training.modes import roles


class Study:
    def __init__(self, planned: Plan, progress: Progress, listener: Listener | None = None) -> None:
        self._plan, self._progress, self._listener = planned, progress, listener
        self._models = [build_models(plan.experiment.settings, _roles(plan), progress) for plan in planned.runs]
        self._folders = [plan.folder for plan in planned.runs]
        tables = dict.fromkeys(plan.table for plan in planned.runs)
        self._sheets = {key: Sheet([plan for plan in planned.runs if plan.table == key]) for key in tables}
        self._has_begun = False
        usage = sum(map(estimate, planned.runs, self._models), Usage())
        priced = all(model.price is not None for models in self._models for model in models.values())
        self._estimate = Estimate(calls=usage.calls, tokens=usage.tokens, usd=usage.usd if priced else None)

    async def finish(self) -> BenchResult:
        limits = self._plan.settings
        self._progress.note(str(self._estimate))
        if self._estimate.exceeds(limits.max_calls, limits.budget_usd):
            self._progress.note("That is over the budget. If it runs out, resume with a larger one.")
        if self._plan.runs[0].folder != self._plan.out:
            self._register()
        with saved_if_cut_short(self._save_if_begun, self._plan.out, self._progress):
            stop = await self._run_all()
        return self._save("stopped" if stop else "finished", f"{stop} Training was cut short." if stop else "")

    def _register(self) -> None:
        """Runs of earlier starts count against the budget too, even if this start leaves them out."""
        out = self._plan.out
        with open_database(out) as db:
            records = Records(db)
            claim(out, {"command": "bench, with several runs"}, records, Journal(db))
            names = sorted({*(records.get("runs") or ()), *(folder.name for folder in self._folders)})
            records.set("runs", names)
            self._mark_running(records)
        self._folders = [out / name for name in names]

    async def _run_all(self) -> BudgetSpent | None:
        """A run that waits for a reply does not hold up the others, so that all requests can be answered at once."""
        stop, waiting = None, []
        for plan, models in zip(self._plan.runs, self._models, strict=True):
            try:
                stop = await self._run(plan, models) or stop
            except AwaitingReply:
                waiting.append(str(plan.folder))
        if waiting:
            raise AwaitingReply(str(self._plan.out), *waiting)
        return stop

    async def _run(self, plan: RunPlan, models: dict[Role, Model]) -> BudgetSpent | None:
        experiment, progress = plan.experiment, self._progress
        headline, details = experiment.announcement()
        if plan.is_one_of_seeds:
            headline += f", seed {plan.seed}"
        progress.note(headline, [f"methods: {', '.join(each.name for each in plan.methods)}", *details])
        with open_experiment("bench", experiment, models, progress) as (run, runner):
            if elsewhere := spending(each for each in self._folders if each != plan.folder):
                run.budget.spent["other runs"] = sum(elsewhere.values(), Usage())
            self._has_begun = True
            bench_run = BenchRun(plan, run, runner, self._sheets[plan.table], self._listener)
            if plan.folder == self._plan.out:
                self._mark_running(run.records)
            return await bench_run.finish()

    def _mark_running(self, records: Records) -> None:
        """So that the result of an earlier start does not pass for this one's."""
        records.set("result", self.result("running").model_dump(mode="json"))

    def result(self, status: Any, message: str = "") -> BenchResult:
        tables = {key: table for key, sheet in self._sheets.items() if (table := sheet.table())}
        pages = [page for sheet in self._sheets.values() for page in sheet.pages.values()]
        return BenchResult(
            status=status,
            message=message,
            out=self._plan.out,
            tables=list(tables.values()),
            unscored=[", ".join(key) for key in self._sheets if key not in tables],
            test_looks=max(page.table.test_looks for page in pages),
            estimate=self._estimate,
            usage=spending(self._folders),
        )

    def _save_if_begun(self, status: str, message: str) -> BenchResult | None:
        """Until then, the folder may be another run's."""
        return self._save(status, message) if self._has_begun else None

    def _save(self, status: str, message: str) -> BenchResult:
        result = self.result(status, message)
        result = result.model_copy(update={"files": write_files(result)})
        with open_database(result.out) as db:
            Records(db).set("result", result.model_dump(mode="json"))
        return result


def _roles(plan: RunPlan) -> list[Role]:
    teacher: list[Role] = ["refiner"] if any(each.learns or each.searches for each in plan.methods) else []
    return list(dict.fromkeys([*roles(plan.experiment.settings), *teacher, *plan.experiment.env.roles]))
