from typing import Annotated, Literal

from pydantic import BaseModel, Field

from pgraph.core.tools.foreign import declared_spec
from pgraph.core.tools.summary import describe_tools
from pgraph.core.tools.tool import as_tool


class Crate(BaseModel):
    kilos: float
    inner: list["Crate"] = []


def test_a_tool_is_described_with_its_types_notes_and_result_fields():
    def pack(fruit: Literal["fig", "plum"], count: Annotated[int | None, Field(description="At most 9.")] = 3) -> Crate:
        """Pack a crate."""

    [text] = describe_tools([as_tool(pack).spec])
    assert text.startswith('pack(fruit: "fig" | "plum", count?: integer | null = 3 (At most 9.)) -> {kilos: number, ')
    assert text.endswith(": Pack a crate.") and len(text) < 400


def test_a_declaration_that_says_little_is_described_all_the_same():
    spec = declared_spec({"name": "ring", "parameters": {"properties": {"bell": None, "times": True}}})
    assert describe_tools([spec]) == ["ring(bell?: any, times?: any)"]


def test_a_long_type_of_result_is_spelt_out_once():
    def pack() -> Crate: ...
    def count() -> int: ...
    def open_crate() -> Crate: ...
    def weigh() -> int: ...

    first, *later = describe_tools(as_tool(each).spec for each in (pack, count, open_crate, weigh))
    assert "kilos" in first
    assert later == ["count() -> integer", "open_crate() -> the same type as pack returns", "weigh() -> integer"]
