import pytest
from hypothesis import given
from hypothesis import strategies as st

import pgraph
from pgraph.agents.forms import JsonForm
from pgraph.core.tools.tool import toolbox
from pgraph.models.fixed_replies import choose, fixed_replies

ACCENTED = {"anyOf": [{"properties": {"tool": {"const": name}}} for name in ("é", "è")]}


def refund(): ...


def reship(): ...


def pay(amount: int): ...


def schema(*functions, thinks=False):
    specs = [tool.spec for tool in toolbox([pgraph.tool(effect="read")(each) for each in functions]).values()]
    return JsonForm(thinks).request([], specs).schema


def test_tools_with_no_arguments_have_fixed_replies():
    assert fixed_replies(schema(refund, reship)) == ['{"tool":"refund"}', '{"tool":"reship"}']


@pytest.mark.parametrize("free", [schema(refund, pay), schema(refund, thinks=True), {"type": "object"}, ACCENTED])
def test_other_replies_are_left_to_the_model_whole(free):
    assert fixed_replies(free) == []


@given(st.lists(st.text("ab_-", min_size=1, max_size=6), min_size=1, unique=True), st.integers(1, 4), st.data())
def test_the_model_can_reach_every_reply_whatever_the_length_of_its_tokens(names, length, data):
    replies = [f'{{"tool":"{name}"}}' for name in names]
    wanted = data.draw(st.sampled_from(replies))

    def next_token(opening, endings):
        assert opening.startswith('{"tool":"') and wanted.removeprefix(opening) in endings
        return wanted.removeprefix(opening)[:length]

    assert choose(replies, next_token) == wanted
