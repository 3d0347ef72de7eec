"""Asking the judge model. A reply that cannot be read stops the run, and never becomes a score."""

import secrets
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from pgraph.core.model import Reply, Request
from pgraph.core.prompts import Prompts
from pgraph.core.text import find_object
from pgraph.core.world import World
from pgraph.documents.schema import explain
from pgraph.errors import Stopped

PROMPTS = Prompts("pgraph.envs")
VerdictT = TypeVar("VerdictT", bound=BaseModel)
YesOrNo = Annotated[Literal["YES", "NO"], BeforeValidator(lambda value: str(value).strip().upper())]


class Verdict(BaseModel):
    reasoning: str = ""
    verdict: YesOrNo


async def judge(world: World, prompt: str, shape: type[VerdictT]) -> VerdictT:
    """Three tries. The last bears a random mark, so that a resumed run asks it anew instead of replaying it."""
    request = Request([{"role": "user", "content": prompt}])
    for mark in ("2", secrets.token_hex(4), None):
        try:
            return _verdict(await world.ask("judge", request), shape)
        except ValueError as error:
            fault = explain(error) if isinstance(error, ValidationError) else str(error)
        again = PROMPTS.render("judge_again", prompt=prompt, fault=fault, mark=mark)
        request = Request([{"role": "user", "content": again}], schema=shape.model_json_schema())
    raise Stopped(
        f"The judge gave no verdict on task {world.task.id!r} in three tries: {fault}. "
        "Resume to ask it again, or start a new run with another --judge-model."
    )


def _verdict(reply: Reply, shape: type[VerdictT]) -> VerdictT:
    if reply.ending != "complete":
        raise ValueError(f"it met {reply.fault}")
    found = find_object(reply.text, shape.model_fields)
    if found is None:
        raise ValueError("the reply held no JSON object of the form asked for")
    return shape.model_validate(found)
