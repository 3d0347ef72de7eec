from typing import Annotated, Literal

from pydantic import BaseModel, Field

from pgraph.core.tools.foreign import declared_spec
from pgraph.core.tools.summary import describe_tool
from pgraph.core.tools.tool import as_tool


class Crate(BaseModel):
    kilos: float
    inner: list["Crate"] = []


def test_a_tool_is_described_with_its_types_notes_and_result_fields():
    def pack(fruit: Literal["fig", "plum"], count: Annotated[int | None, Field(description="At most 9.")] = 3) -> Crate:
        """Pack a crate."""

    text = describe_tool(as_tool(pack).spec)
    assert text.startswith('pack(fruit: "fig" | "plum", count?: integer | null = 3 (At most 9.)) -> {kilos: number, ')
    assert text.endswith(": Pack a crate.") and len(text) < 400


def test_a_declaration_that_says_little_is_described_all_the_same():
    spec = declared_spec({"name": "ring", "parameters": {"properties": {"bell": None, "times": True}}})
    assert describe_tool(spec) == "ring(bell?: any, times?: any)"
