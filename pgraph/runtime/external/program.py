"""An agent that is a program. It reads its task on standard input, and finds the proxy in its environment."""

from collections.abc import Collection, Sequence

from pgraph.core.task import Task
from pgraph.documents.files import encoded
from pgraph.models.programs import run_program
from pgraph.runtime.external.guide import Guide

_SHOWN_OF_AN_ERROR = 600


class ProgramError(Exception):
    pass


async def answer_of(words: Sequence[str], passed: Collection[str], task: Task, guide: Guide) -> str:
    """What it prints. Of the providers' keys it gets only those that are `passed`, and the proxy's in their place."""
    variables = {
        "OPENAI_BASE_URL": guide.base_url,
        "OPENAI_API_BASE": guide.base_url,
        "OPENAI_API_KEY": guide.api_key,
        "ANTHROPIC_BASE_URL": guide.base_url.removesuffix("/v1"),
        "ANTHROPIC_API_KEY": guide.api_key,
        "PGRAPH_TASK_ID": task.id,
    }
    code, output, errors = await run_program([*map(str, words)], encoded(task.input), passed, variables)
    if code:
        said = (errors or output).decode(errors="replace").strip()[-_SHOWN_OF_AN_ERROR:]
        raise ProgramError(f"it ended with code {code}. {said}".strip())
    return output.decode(errors="replace").strip()
