"""A refiner's one proposal for a set of logs. There is no environment to try it in, so only vetting judges it."""

from dataclasses import replace

from pgraph.core.environment import id_and_answer
from pgraph.core.model import Reply, Request, Role, Usage
from pgraph.core.progress import Progress
from pgraph.core.task import Task
from pgraph.core.text import clip
from pgraph.core.tools.tool import FINISH, as_tool, finish
from pgraph.errors import PgraphError
from pgraph.evolution.corpus import Corpus
from pgraph.evolution.leaks import LeakDetector, public_text
from pgraph.evolution.parts import Evidence, Refiner, RefinerModel, UnreadableReply, alternatives_of
from pgraph.evolution.refiners.llm.prompt import Assignment
from pgraph.evolution.refiners.llm.refiner import ModelRefiner
from pgraph.evolution.use import GraphUse
from pgraph.evolution.vetting import FullVetting
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.roles import build_models, with_reply_folder
from pgraph.runtime.resume.folder import open_run
from pgraph.runtime.settings import Settings
from pgraph.store.journal import CallPosition

_LONGEST_DESCRIPTION = 8000


async def refine_logs(corpus: Corpus, settings: Settings, refiner: Refiner | None) -> tuple[Graph, dict[str, Usage]]:
    """With no refiner of the user's own, the model refiner writes the graph."""
    use = GraphUse(advice_only=settings.advice_only)
    evidence = _evidence(corpus, settings, use)
    roles: list[Role] = ["refiner"] if settings.has_model or settings.refiner_model else []
    settings = with_reply_folder(settings, "learn", [(each.task_id, each.input) for each in corpus.episodes])
    models = build_models(settings, roles, Progress())
    with open_run(settings, {}, models, Progress()) as run:

        async def complete(request: Request, number: int) -> Reply:
            return await run.models.ask("refiner", request, CallPosition("", 0, number))

        if models:
            model = RefinerModel(complete, settings.max_refiner_calls)
            evidence = replace(evidence, ask=lambda request: model.ask(request, 1))
        assignment = Assignment(use, is_tested=False, from_logs=True)
        refiner = refiner or ModelRefiner.of(models["refiner"], settings, assignment)
        try:
            return await _first_sound(refiner, evidence), run.budget.spent
        except UnreadableReply as cause:
            raise PgraphError(f"The refiner gave no usable graph. {cause}") from None


async def _first_sound(refiner: Refiner, evidence: Evidence) -> Graph:
    objection: str | None = None
    for edits in await alternatives_of(refiner, evidence):
        if not (objection := evidence.objection(edits)):
            return edits.apply(evidence.graph)
    raise UnreadableReply(objection)


def _evidence(corpus: Corpus, settings: Settings, use: GraphUse) -> Evidence:
    tools = {FINISH: as_tool(finish).spec} | corpus.tools
    description = clip(corpus.description, _LONGEST_DESCRIPTION)
    tasks = [Task(id=each.task_id or "?", input=each.input or "?") for each in corpus.episodes]
    evidence = Evidence(1, Graph.smallest(), tasks, corpus.episodes, description=description, tools=[*tools.values()])
    answered = corpus.tasks()
    leaks = LeakDetector(id_and_answer, public_text(description, tools.values()), answered)
    leaks.learn(answered, corpus.episodes)
    limits = settings.max_edits, settings.max_nodes, settings.max_edges
    vetting = FullVetting(tools, use, *limits, leaks)

    def objection(edits: Edits) -> str | None:
        found = vetting.objection(edits.apply(evidence.graph), evidence.graph, edits)
        return found.reason if found else None

    return replace(evidence, objection=objection)
