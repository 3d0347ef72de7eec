"""Keeping a graph from being tested on tasks that it was trained or validated on, in any run."""

from base64 import urlsafe_b64encode
from collections.abc import Iterable

from pgraph.core.environment import Environment
from pgraph.core.task import Task
from pgraph.envs.splits import content_digest
from pgraph.graph.schema import Graph

SEEN = "seen"
"""In a graph's origin: the fingerprints of those tasks, with a space between two."""


def task_fingerprint(task: Task, env: Environment) -> str:
    """48 bits of a hash of the task's content, whatever its id."""
    return urlsafe_b64encode(bytes.fromhex(content_digest(task, env))[:6]).decode()


def seen_by(graphs: Iterable[Graph]) -> set[str]:
    return {each for graph in graphs for each in str(graph.origin.get(SEEN, "")).split()}
