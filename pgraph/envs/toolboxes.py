"""The tools of a whole environment."""

from pgraph.core.environment import Environment
from pgraph.core.task import Splits
from pgraph.core.tools.tool import Tool
from pgraph.errors import InputError, PgraphError, blame


def all_tools(env: Environment, splits: Splits) -> dict[str, Tool]:
    """Every tool that some task has. None is called."""
    tasks = [task for split in splits for task in split]
    tools: dict[str, Tool] = {}
    for task in tasks if env.tools_vary else tasks[:1]:
        try:
            tools |= env.open(task).toolbox()
        except PgraphError:
            raise
        except Exception as error:
            raise InputError(f"Building the tools for task {task.id!r} failed: {blame(error)}") from error
    return tools
