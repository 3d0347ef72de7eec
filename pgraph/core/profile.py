"""The quirks of each family of models, in one place."""

import re
from dataclasses import dataclass, replace
from typing import Literal

ToolFormat = Literal["native", "json"]
Family = Literal["claude", "gpt", "gemini", "qwen", "deepseek", "other"]


@dataclass(frozen=True)
class Profile:
    """How a model is spoken to. What litellm lists, such as a price or a window, is not repeated here."""

    tool_format: ToolFormat = "native"
    explains: bool = True
    """Prompts say how to work, and give each argument's schema."""
    thinks: bool = True
    """A call in JSON begins with a thought."""
    tags_advice: bool = True
    """If not, advice is bare text after a result, and earlier advice of one line stays as an example."""
    looks_around: bool = True
    """Advice names the steps after the next, and the procedures around the current one."""
    most_reasons: int = 3
    """That advice gives for a step."""
    writes_code: bool = True
    """Its plans and edits may use all of the graph's language."""
    advice_in_result: bool = False
    """Advice ends the latest tool result, instead of following it as a user message."""
    notices_in_result: bool = True
    """The same for what every arm is told, such as that its last step has come."""
    append_only: bool = False
    """Earlier advice stays in the history, and the history is marked for the provider's cache."""
    binds_reasoning: bool = False
    """Reasoning is only taken back if all that came before it is unchanged."""
    needs_reasoning: bool = False
    """Every call in the history must come with some, even one that code made."""
    temperature_zero: bool = True
    reply_tokens: int = 4096
    """The longest reply of any role but the refiner, reasoning included."""
    longest_reply: int = 32_768
    """Of a model that litellm does not list, and likewise its window."""
    window: int | None = None
    completion_tokens: bool = False
    """Its limit must be sent as `max_completion_tokens`."""
    strict_by_default: bool = False
    """Unless told not to, the provider makes a tool's optional arguments required."""
    takes_schema: bool = True
    """If not, a reply can be held to JSON, but not to a schema."""
    result_images: Literal["in_result", "after_result", "after_reply"] = "after_reply"
    """Where a tool's images go. The last is for templates in which no user message may follow a result."""
    typed_schemas: bool = False
    """Each part of a tool's schema must name one type."""
    plain_argument_names: bool = False
    """They may hold only what a tool's name may."""


FAMILIES: dict[Family, Profile] = {
    # It may take text inside a tool's result for an injection.
    "claude": Profile(
        notices_in_result=False,
        append_only=True,
        binds_reasoning=True,
        reply_tokens=8192,
        longest_reply=64_000,
        window=200_000,
        result_images="in_result",
        plain_argument_names=True,
    ),
    # Its cache matches only at a mark, and a user message can end the turn whose reasoning it keeps.
    "gpt": Profile(
        advice_in_result=True,
        append_only=True,
        reply_tokens=8192,
        longest_reply=128_000,
        window=272_000,
        completion_tokens=True,
        strict_by_default=True,
        result_images="in_result",
    ),
    # Google and Qwen warn of loops at temperature 0. Qwen's template drops reasoning before a user message.
    "gemini": Profile(
        advice_in_result=True,
        temperature_zero=False,
        reply_tokens=8192,
        longest_reply=65_536,
        window=1_048_576,
        result_images="in_result",
        typed_schemas=True,
    ),
    "qwen": Profile(advice_in_result=True, temperature_zero=False, reply_tokens=8192, result_images="after_result"),
    "deepseek": Profile(
        advice_in_result=True,
        needs_reasoning=True,
        reply_tokens=8192,
        longest_reply=64_000,
        takes_schema=False,
        result_images="after_result",
    ),
    # Mistral, among others, refuses a user message after a tool's result, and a server's alias can hide any model.
    "other": Profile(advice_in_result=True),
}
_NAMES: dict[Family, str] = {
    "claude": r"^anthropic/|claude",
    "gpt": r"\bgpt-([5-9]|\d\d(?!-turbo))|/o\d\b",
    "gemini": r"gemini-(?![12]\b)",
    "qwen": r"qwen-?[3-9]|qwq",
    "deepseek": r"^deepseek/",
}


def profile_for(tool_format: ToolFormat, terse: bool, family: Family | None = None) -> Profile:
    """`terse` is for small models, which do worse for every word that is not the next step."""
    profile = replace(FAMILIES[family] if family else Profile(), tool_format=tool_format)
    if not terse:
        return profile
    return replace(
        profile, explains=False, thinks=False, tags_advice=False, looks_around=False, most_reasons=1, writes_code=False
    )


def family_of(name: str) -> Family:
    """From a name with its provider, such as `hosted_vllm/Qwen/Qwen3-8B`."""
    return next((family for family, pattern in _NAMES.items() if re.search(pattern, name, re.IGNORECASE)), "other")
