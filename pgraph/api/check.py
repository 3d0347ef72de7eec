"""Checking a graph file."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from pgraph.core.columns import ColumnNames
from pgraph.core.environment import Environment
from pgraph.core.tools.arguments import argument_errors
from pgraph.core.tools.known_facts import unknown_facts
from pgraph.core.tools.tool import Tool, ToolSpec, toolbox, with_finish
from pgraph.documents.parser import collector_paused
from pgraph.envs.loader import Wanted, load_environment
from pgraph.envs.splits import split_tasks
from pgraph.envs.tool_files import ToolSource, load_tools
from pgraph.envs.toolboxes import all_tools
from pgraph.errors import InputError
from pgraph.graph import checks
from pgraph.graph.files import read_graph_file
from pgraph.graph.readability import unreadable
from pgraph.graph.schema import Graph


class Checked(BaseModel, frozen=True):
    graph: Graph = Field(exclude=True, repr=False)
    nodes: int
    edges: int
    warnings: list[str]
    """Likely mistakes."""
    readability: list[str]
    """Code with no meaning in words."""

    @property
    def findings(self) -> list[str]:
        return [*self.warnings, *self.readability]


def check(
    path: str | Path,
    /,
    tools: ToolSource | None = None,
    env: str | Environment | None = None,
    data: str | Path | None = None,
    columns: ColumnNames | None = None,
) -> Checked:
    """Raises InputError with the errors, if there are any. Each message begins with its file and line.

    Tools' names and parameters are checked against `tools`, or against those of `env`. No tool is called.
    """
    if tools is not None and env is not None:
        raise InputError("Give --tools or --env, not both.")
    file = read_graph_file(path)
    graph = file.graph
    specs, given = None, set[str]()
    if env:
        loaded = load_environment(env, Wanted(Path(data) if data else None)).with_columns(columns)
        splits = split_tasks(loaded, None, 0)
        specs, given = _specs(all_tools(loaded, splits)), {name for part in splits for t in part for name in t.facts}
    elif tools is not None:
        specs = _specs(toolbox(with_finish([*load_tools(tools).values()])))
    errors = checks.errors(graph, specs)
    if specs and not errors:
        errors = [*argument_errors(graph, specs), *unknown_facts(graph, specs, given)][: checks.MAX_ERRORS]
    if errors:
        raise InputError("\n".join(map(file.describe, errors)))
    with collector_paused():
        warnings = [file.describe(warning) for warning in checks.warnings(graph)]
        readability = [file.describe(warning) for warning in unreadable(graph)]
    nodes, edges = len(graph.all_nodes), len(graph.all_edges)
    return Checked(graph=graph, nodes=nodes, edges=edges, warnings=warnings, readability=readability)


def _specs(tools: Mapping[str, Tool]) -> dict[str, ToolSpec]:
    return {name: tool.spec for name, tool in tools.items()}
