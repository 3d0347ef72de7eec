"""A tiny stand-in for a checkout of tau2-bench: a phone with one switch, behind the names that pgraph uses.

It has the real one's traps: it loads a `.env`, logs its results, and keeps the VPN's details on a class.
"""

import json

_SIMULATOR = """
from types import SimpleNamespace

from dotenv import load_dotenv
from loguru import logger
from pydantic import BaseModel

load_dotenv()


class Call(BaseModel):
    id: str = ""
    name: str = ""
    func_name: str = ""
    arguments: dict = {}

    def compare_with_tool_call(self, call):
        return call.name == self.name


class State(BaseModel):
    initialization_data: None = None
    initialization_actions: list[Call]


class Criteria(BaseModel):
    actions: list[Call]
    env_assertions: list[Call]
    reward_basis: list[str]


class Task(BaseModel):
    initial_state: State
    evaluation_criteria: Criteria


class Kit:
    default_vpn_details = {"speed": "excellent"}

    def __init__(self, **kinds):
        self.tool_type, self.names = kinds.get, list(kinds)

    def get_tools(self):
        declared = {"description": "A tool.", "parameters": {"type": "object", "properties": {}}}
        return {name: SimpleNamespace(openai_schema={"function": {"name": name, **declared}}) for name in self.names}


class Phone:
    policy = "<tech_support_policy>A manual.</tech_support_policy>"

    def __init__(self, **options):
        self.tools = Kit(transfer_to_human_agents="generic", get_customer_by_id="read")
        self.user_tools = Kit(toggle_airplane_mode="write", connect_vpn="write", check_vpn_status="read")
        self.is_online = True

    def set_state(self, data, actions, messages):
        for action in actions:
            self.get_response(Call(name=action.func_name))

    def get_response(self, call):
        logger.debug(call.name)
        if call.name in ("toggle_airplane_mode", "turn_airplane_mode_on"):
            self.is_online = not self.is_online
        if call.name == "break_vpn":
            self.user_tools.default_vpn_details["speed"] = "poor"
        content = f"Online: {self.is_online}. VPN: {self.user_tools.default_vpn_details}"
        return SimpleNamespace(content=content, error=call.name == "get_customer_by_id")


class EnvironmentEvaluator:
    def calculate_reward(make, task, messages, solo_mode):
        phone = make(solo_mode=solo_mode)
        phone.set_state(None, task.initial_state.initialization_actions, [])
        for message in messages[::2]:
            phone.get_response(*message.tool_calls)
        [each] = task.evaluation_criteria.env_assertions
        check = SimpleNamespace(env_assertion=each, met=phone.is_online == each.arguments["online"])
        return SimpleNamespace(env_assertions=[check])


class ActionEvaluator:
    def calculate_reward(task, messages):
        [action] = task.evaluation_criteria.actions
        called = action.name in [message.tool_calls[0].name for message in messages[::2]]
        return SimpleNamespace(action_checks=[SimpleNamespace(action=action, action_match=called)])


get_environment, ToolCall, AssistantMessage = Phone, Call, SimpleNamespace
"""
_MODULES = ("data_model/tasks", "data_model/message", "domains/telecom/tools", "evaluator/evaluator_action")
_IMPORT = "from tau2.simulator import *\n"


def _task(kind, fault, can_be_mended=True):
    action = "toggle_airplane_mode" if can_be_mended else "transfer_to_human_agents"
    return {
        "id": f"[{kind}]airplane_mode_on|{fault}[PERSONA:None]",
        "ticket": "The phone shows no service.",
        "initial_state": {"initialization_actions": [{"func_name": "turn_airplane_mode_on"}, {"func_name": fault}]},
        "evaluation_criteria": {
            "actions": [{"name": action, "arguments": {}}],
            "env_assertions": [{"func_name": "assert_service_status", "arguments": {"online": can_be_mended}}],
            "reward_basis": ["ENV_ASSERTION"] if can_be_mended else ["ENV_ASSERTION", "ACTION"],
        },
    }


def files():
    """By their paths in the checkout."""
    train = [_task("data_issue", "break_vpn"), _task("data_issue", "fault_a"), _task("service_issue", "fault_b", False)]
    test = [_task("mms_issue", "fault_c")]
    further = [_task("service_issue", "fault_d"), *(_task("mms_issue", f"fault_{number}") for number in range(5))]
    splits = {"train": [each["id"] for each in train], "test": [each["id"] for each in test]}
    return {
        "src/tau2/__init__.py": "",
        "src/tau2/simulator.py": _SIMULATOR,
        **{f"src/tau2/{module}.py": _IMPORT for module in _MODULES},
        "src/tau2/domains/telecom/environment.py": f"{_IMPORT}import tau2.domains.telecom.tools",
        "src/tau2/evaluator/evaluator_env.py": f"{_IMPORT}import tau2.data_model.tasks, tau2.data_model.message",
        "src/tau2/agent/llm_agent.py": 'AGENT_SOLO_INSTRUCTION = "End with `{stop_function_name}`.".strip()',
        "data/tau2/domains/telecom/tasks.json": json.dumps([*train, *test, *further]),
        "data/tau2/domains/telecom/split_tasks.json": json.dumps(splits),
    }
