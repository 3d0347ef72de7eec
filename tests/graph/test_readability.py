"""`check`'s warnings of code with no meaning."""

import pytest

from pgraph import Edits, Graph
from pgraph.graph import checks
from pgraph.graph.readability import unreadable
from tests.formats.samples import RENEWALS

WORDY = "what to answer: refuse if too old or over the limit, refer if foreign, hold if new, and otherwise pay"


def warned(**edits):
    graph = Edits(**edits).apply(RENEWALS)
    assert not checks.errors(graph)
    return [each.message for each in unreadable(graph)]


def answering(argument, facts=None, **terms):
    return warned(
        change_nodes=[{"id": "refuse", "action": f"finish(answer={argument})"}, {"id": "Start", "set": facts or {}}],
        terms={name: {"means": f"{WORDY} ({name})", "is": formula} for name, formula in terms.items()},
    )


def test_a_well_written_graph_has_no_warning():
    assert [*checks.warnings(RENEWALS), *unreadable(RENEWALS), *unreadable(Graph.smallest())] == []


@pytest.mark.parametrize(
    "terms",
    [
        {"verdict": "'refuse' if old else 'refer' if foreign else 'pay'"},
        {"verdict": "'refuse' if old else rest", "rest": "'refer' if foreign else 'pay'"},
        {"verdict": "'refuse' if old or foreign else 'pay'"},
        {"verdict": "(old and 'refuse') or (foreign and 'refer') or 'pay'"},
        {"verdict": "next((v for c, v in [(a > b, 'refuse'), (b > c, 'refer')] if c), 'pay')"},
        {"verdict": "{a > b: 'refuse', b > c: 'refer'}.get(True, 'pay')"},
        {"verdict": "['pay', 'refuse'][a > b]"},
        {"verdict": "'refuse' * (a > b) + 'pay' * (a <= b)"},
        {"verdict": "['pay', 'refuse', 'refer'][rank]", "rank": "0 if old else 1 if foreign else -1"},
        {"verdict": "['refuse' if old else 'refer' if foreign else 'pay' for _ in range(1)][0]"},
        {"verdict": "a if old else b if foreign else c if new else d"},
    ],
)
def test_a_decision_is_found_however_it_is_hidden(terms):
    assert any("hidden in a value" in message for message in answering("verdict", **terms))


def test_a_chain_is_followed_through_facts_and_counts_once_for_each_rule():
    facts = {"rest": "'refer' if foreign else 'hold'", "verdict": "'refuse' if old else rest"}
    assert len(answering("verdict", facts)) == 2


def test_many_rules_in_one_term_are_found():
    assert "one of over" in answering("'no'", barred="a > b or c > d or not (e and f and g and h)")[0]


@pytest.mark.parametrize(
    "formula",
    [
        "daily_fine if old else most_owed if foreign else 1 if new else 0",
        "['hold' if each.new else 'refer' if each.foreign else 'pay' for each in rows]",
        "newest if newest != '' else oldest",
    ],
)
def test_mechanics_may_have_conditions(formula):
    assert answering("amount", amount=formula) == []


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"add_edges": [{"source": "check", "target": "End", "when": "find('x', result) != ''"}]}, "into `terms`"),
        ({"add_edges": [{"source": "check", "target": "End", "when": "owed > 20"}]}, "the number 20"),
        ({"change_nodes": [{"id": "Start", "set": {"limit": 20}}]}, "the number 20"),
        ({"change_nodes": [{"id": "Start", "set": {"codes": list("abcdefghij")}}]}, "the table"),
        ({"terms": {"is_busy": {"is": "until < '2025-02-25'"}}}, "the date 2025-02-25"),
        (
            {"terms": {"is_busy": {"is": "find(r'(?i)\\btry later|overloaded', result) != ''"}}},
            "'try later' and 'overl",
        ),
        ({"terms": {"is_busy": {"means": "`len(result) == 0`"}}}, "holds code"),
        ({"terms": {"fine": {"means": "0.25 for each late day"}}}, "Write {daily_fine}"),
        *(({"terms": {"fine": {"means": words}}}, "needs a `means`") for words in ("", "Fine.", "the value", "x y")),
        *(({"change_nodes": [{"id": "renew", "description": w}]}, "`description`") for w in ("", "Do this step.")),
        ({"procedures": {"check_loan": {"description": "TODO"}}}, "`description`"),
        ({"add_nodes": [{"id": f"n{n}", "action": "pick(n=1)", "description": "Pick one."} for n in range(4)]}, "once"),
    ],
)
def test_code_with_no_meaning_is_named_with_its_mend(edits, message):
    [found] = warned(**edits)
    assert message in found


def test_the_same_words_on_every_step_say_nothing():
    nodes = [{"id": name, "description": "Carry out the work."} for name in "abc"]
    assert len(warned(add_nodes=nodes)) == 3


def test_an_interpreter_of_strings_is_found():
    verbs = ["take", "drop", "open", "shut"]
    found = warned(
        change_nodes=[{"id": "Start", "set": {"queue": [f"{verb}|pot" for verb in verbs]}}],
        add_nodes=[{"id": verb, "description": f"Now {verb} it."} for verb in verbs],
        add_edges=[
            *({"source": "check", "target": v, "when": f"queue[0].split('|')[0] == '{v}'"} for v in verbs),
            *({"source": verb, "target": "check"} for verb in verbs),
        ],
    )
    assert "reads instructions" in found[0]
