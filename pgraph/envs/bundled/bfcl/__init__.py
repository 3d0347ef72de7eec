"""BFCL v3, multi-turn: carry out a user's requests on simulated services, over several turns."""

import random
from functools import partial
from pathlib import Path
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.task import Splits, Task
from pgraph.envs.bundled.bfcl.conversation import BfclConversation
from pgraph.envs.bundled.bfcl.wheel import find_wheel, missing, module, records, set_up
from pgraph.envs.loader import Wanted

__all__ = ["environment", "missing", "set_up"]

DESCRIPTION = (
    "Carry out each of the user's requests with the tools, within its turn. Once it is done, reply in plain text: "
    "that ends your turn. If no tool can do it, or the request lacks a value that a tool needs, say so."
)
CATEGORIES = ("base", "miss_func", "miss_param", "long_context")
DOMAINS = ("GorillaFileSystem", "VehicleControlAPI", "TradingBot", "TravelAPI")
_SCENARIOS = {"train": slice(132, 200), "validation": slice(100, 132), "test": slice(100)}
_SPLIT = (68, 32, 100)

Scenario = tuple[Task, ...]
"""The same story in each category. All of it must be in one split."""


def _task(wheel: Path, entry: dict[str, Any], expected: list[list[str]]) -> Task:
    """The entry's `path` lists the expected calls, and is left out."""
    new_tools = module(wheel, "bfcl_eval.constants.default_prompts").DEFAULT_USER_PROMPT_FOR_ADDITIONAL_FUNCTION_FC
    turns = [messages[0]["content"] if messages else new_tools for messages in entry["question"]]
    if entry["id"] == "multi_turn_base_154":
        # Its second turn's calls are published as two turns, so that nothing could pass. Its other forms have one.
        expected[1:3] = [expected[1] + expected[2]]
    data = {
        "turns": turns,
        "states": {name: entry["initial_config"].get(name, {}) for name in entry["involved_classes"]},
        "withheld": entry.get("missed_function", {}),
        "long": "long_context" in entry["id"],
    }
    return Task(id=entry["id"], input=turns[0], answer=expected, data=data)


def _category(wheel: Path, category: str) -> list[Task]:
    file = f"BFCL_v3_multi_turn_{category}.json"
    pairs = zip(records(wheel, file), records(wheel, f"possible_answer/{file}"), strict=True)
    return [_task(wheel, entry, answer["ground_truth"]) for entry, answer in pairs]


def _domains_in_turn(wheel: Path, seed: int) -> list[Scenario]:
    scenarios = list(zip(*(_category(wheel, category) for category in CATEGORIES), strict=True))
    random.Random(f"bfcl:{seed}").shuffle(scenarios)
    domains = ([each for each in scenarios if domain in each[0].data["states"]] for domain in DOMAINS)
    return [scenario for one_of_each in zip(*domains, strict=True) for scenario in one_of_each]


def _balanced(scenarios: list[Scenario]) -> list[Task]:
    """Any number of these from the start is even in domains and categories, and repeats a scenario last."""
    return [
        scenario[(index + index // len(DOMAINS) + lap) % len(CATEGORIES)]
        for lap in range(len(CATEGORIES))
        for index, scenario in enumerate(scenarios)
    ]


def environment(wanted: Wanted) -> Environment:
    wheel = find_wheel(wanted.data)
    scenarios = _domains_in_turn(wheel, wanted.seed)
    counts = zip(Splits._fields, wanted.split or _SPLIT, strict=True)
    return Environment(
        name="bfcl",
        description=DESCRIPTION,
        tasks={split: _balanced(scenarios[_SCENARIOS[split]])[:count] for split, count in counts},
        world=partial(BfclConversation, wheel),
        simulated=True,
        thread_safe=False,  # the simulators share module-level records and mpmath's precision
        distinctive=lambda task: [task.id],
        max_steps=70,
    )
