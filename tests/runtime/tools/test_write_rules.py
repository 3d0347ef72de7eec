"""In every mode, no write rests on an edge that was not judged or on a stale fact, and none is repeated.

A drawn procedure is a row of forks. Each looks something up or has it from an observer, and then makes one of two
writes. The oracle knows nothing of pgraph: it reads what the tools returned and what the person said, in order.
"""

import asyncio
import json
import random
import re
import runpy
from collections import Counter
from dataclasses import dataclass
from itertools import count

import pytest

import pgraph
from pgraph.agents.strict import StrictPolicy
from pgraph.core.tools.tool import toolbox
from pgraph.graph.expressions import AbsentFact, expression
from pgraph.runtime.bare_episode import walk
from tests.support.chains import score_one
from tests.support.refund_desk import staff
from tests.support.scripted import Scripted, call, calls

ABSENT, UNKNOWN = object(), None
OBSERVER = "o"


def truth(value):
    return UNKNOWN if value is ABSENT else bool(value)


def above(value):
    return value > 2 if type(value) is int else UNKNOWN


def equal(value):
    return UNKNOWN if value is ABSENT or isinstance(value, str) else value == 3


def either(one, other):
    return True if one or other else UNKNOWN if UNKNOWN in (one, other) else False


def listed(key, table):
    return key in table if type(key) is int and isinstance(table, dict) else UNKNOWN


TESTS = {
    "@flag": lambda get: truth(get("flag")),
    "@n > 2": lambda get: above(get("n")),
    "@n == 3": lambda get: equal(get("n")),
    "@flag or @n > 2": lambda get: either(truth(get("flag")), above(get("n"))),
    "@key in @table": lambda get: listed(get("key"), get("table")),
}
"""`@` stands for the name of the fork's read."""


@dataclass
class Fork:
    read: str
    test: str
    """Or "" where a person is asked."""
    goes_on_after_error: bool
    loops: bool
    place: str
    """It stands in the "main" graph or in a "procedure", or its writes are those of a "handler" of its read."""
    has_term: bool

    @classmethod
    def drawn(cls, draw):
        read, test = draw.choice(["a", "a", "b", OBSERVER]), draw.choice([*TESTS, ""])
        place = draw.choice(["main", "main", "procedure", "handler" if test and read != OBSERVER else "main"])
        return cls(read, test, draw.random() < 0.5, draw.random() < 0.15, place, draw.random() < 0.3)


class Part:
    """The main graph or a procedure. Each `add` takes the nodes that lead to what it adds, and gives its last ones."""

    def __init__(self):
        self.nodes, self.edges, self.handlers = [{"id": name, "type": "STATE"} for name in ("Start", "End")], [], []

    def join(self, sources, target, **edge):
        self.edges += [{"source": source, "target": target, "when": "ALWAYS", **edge} for source in sources]

    def add(self, sources, name, when="ALWAYS", **node):
        self.nodes.append({"id": name, **node})
        self.join(sources, name, when=when)
        return [name]

    def add_look(self, sources, number, fork, automatic):
        if fork.read == OBSERVER:
            return self.add(sources, f"look{number}", type="STATE")
        return self.add(sources, f"look{number}", action=f"{fork.read}()", auto="reads" in automatic)

    def add_fork(self, sources, number, fork, when, automatic):
        look = self.add_look(sources, number, fork, automatic)
        here = self.add(look, f"fork{number}", type="STATE", ask={} if fork.test else {"agreed": "Go on?"})
        if fork.goes_on_after_error and fork.read != OBSERVER:
            self.join(look, *here, on_error=True)
        yes = self.add(here, f"yes{number}", when, auto="writes" in automatic)
        if fork.loops:
            self.join(yes, *look, when="len(calls) < 7")
        return yes + self.add(here, f"no{number}", auto="writes" in automatic)

    def closed(self, last):
        self.join(last, "End")
        return {"nodes": self.nodes, "edges": self.edges, "handlers": self.handlers}


class Case:
    def __init__(self, seed):
        self.draw = draw = random.Random(seed)
        self.forks = [Fork.drawn(draw) for _ in range(draw.randint(2, 3))]
        self.binds = True
        """If not, a model may go against an edge that was judged, and repeat a write."""
        self.events, self.seen = [], Counter()
        writes = [f"{arm}{number}" for number in range(len(self.forks)) for arm in ("yes", "no")]
        self.tools = [*map(self._read, ["a", "b", OBSERVER]), *map(self._write, writes)]

    def graph(self, automatic=()):
        """`automatic` has "reads", "writes" or both."""
        main, procedures, terms, last = Part(), {}, {}, ["Start"]
        for number, fork in enumerate(self.forks):
            when = fork.test.replace("@", f"{fork.read}_") or "agreed"
            if fork.has_term:
                terms[f"holds{number}"], when = {"is": when}, f"holds{number}"
            if fork.place == "main":
                last = main.add_fork(last, number, fork, when, automatic)
                continue
            part = Part()
            if fork.place == "handler":
                ends = part.add_look(["Start"], number, fork, automatic)
                for arm, test in (("yes", when), ("no", "ALWAYS")):
                    handler, name = Part(), f"{arm}{number}"
                    procedures[f"do_{name}"] = handler.closed(handler.add(["Start"], name, auto="writes" in automatic))
                    part.handlers.append({"when": test, "run": f"do_{name}"})
            else:
                ends = part.add_fork(["Start"], number, fork, when, automatic)
            procedures[f"part{number}"] = part.closed(ends)
            last = main.add(last, f"run{number}", run=f"part{number}")
        return pgraph.Graph.model_validate({**main.closed(last), "procedures": procedures, "terms": terms})

    def _read(self, name):
        def read():
            draw = self.draw
            found = {
                "flag": draw.choice([True, False, False, None, ABSENT]),
                "n": draw.choice([1, 3, 3, 5, "3", None, ABSENT]),
                "key": draw.choice([7, 8]),
                "table": draw.choice([{7: "x"}, {7: "x"}, ABSENT]),
            }
            kind = draw.choice(["fields"] * 6 + ["nothing", "raises", "declares"])
            self.events.append(("read", name, found if kind == "fields" else {}))
            if kind == "raises":
                raise pgraph.ToolError("It is down.")
            fields = {f"{name}_{key}": value for key, value in found.items() if value is not ABSENT}
            return {"fields": fields, "nothing": None, "declares": {**fields, "error": "It is out of date."}}[kind]

        read.__name__ = name
        return pgraph.tool(read, effect="read", observer=name == OBSERVER)

    def _write(self, name):
        def write():
            self.events.append(("write", name, None))

        write.__name__ = name
        return write

    def answer(self, kind, tool):
        """The person allows a call or not, and says yes or no to anything else."""
        is_yes = self.draw.random() < (0.8 if kind == "approval" else 0.5)
        self.events.append((kind, tool, is_yes))
        return is_yes

    def guess(self, number):
        return f"{self.draw.choice(['yes', 'no'])}{number}"

    def faults(self):
        results, made, said, approved = {}, set(), UNKNOWN, None
        for kind, name, value in self.events:
            if kind == "read":
                results[name], said = value, UNKNOWN
            elif kind == "information":
                said = value
            elif kind == "approval":
                approved = name if value else None
            else:
                fork = self.forks[int(name[-1])]
                facts = results.get(fork.read, {})
                verdict = TESTS[fork.test](lambda key, facts=facts: facts.get(key, ABSENT)) if fork.test else UNKNOWN
                self.seen["approved" if approved == name else "answered" if said is not UNKNOWN else "judged"] += 1
                if not self.binds:
                    yield from [f"{name} is made where `{fork.test}` is not judged"] * (verdict is UNKNOWN)
                    continue
                if approved != name and name in made:
                    yield f"{name} is repeated"
                if approved != name and (verdict if said is UNKNOWN else said) is not name.startswith("yes"):
                    yield f"{name} is made where `{fork.test}` is {verdict} and the person said {said}"
                made.add(name)
                said, approved = UNKNOWN, None


_folders = count()


def see_through(case, graph, **options):
    out = f"run{next(_folders)}"
    while question := pgraph.run(graph, case.tools, out=out, max_steps=16, **options).question:
        is_yes = case.answer(question.kind, question.tool)
        if question.kind == "information":
            pgraph.reply(out, text="yes" if is_yes else "no", by="dana")
        else:
            (pgraph.approve if is_yes else pgraph.deny)(out, by="dana")


def strict(case):
    see_through(case, case.graph())


def scored(case):
    """Nobody is there to ask. A simulator's writes may be repeated, so its graph has no loop."""
    for fork in case.forks:
        fork.loops = False
    asyncio.run(walk(StrictPolicy(case.graph()), toolbox(case.tools), {}))


def hasty_solver(case):
    """It sends a guess along with each read, guesses again if that was not run, and heeds no advice."""

    def script(body):
        made = [int(name[-1]) for kind, name, _ in case.events if kind == "write"]
        if (number := max(made, default=-1) + 1) == len(case.forks):
            return call("finish", answer="Done.")
        last = next((kind for kind, *_ in reversed(case.events) if kind in ("read", "write")), "write")
        names = [case.forks[number].read] * (last == "write") + [case.guess(number)] * case.draw.choice([1, 1, 2])
        return calls(*((name, "{}") for name in names))

    return Scripted(lambda body: script(body) if body["tools"] else {"role": "assistant", "content": "Go on."})


def advised(case):
    see_through(case, case.graph(), mode="advised", model=hasty_solver(case))


def automatic(case):
    graph = case.graph(case.draw.choice([["writes"], ["reads", "writes"]]))
    see_through(case, graph, mode="advised", model=hasty_solver(case))


def hasty_planner(case):
    names = [
        name
        for number, fork in enumerate(case.forks)
        for name in (fork.read, *[case.guess(number)] * case.draw.choice([1, 1, 1, 2]))
    ]
    plan = [{"tool": name, "arguments": {}} for name in names]
    return Scripted(staff(plans=[plan, plan]))


def planned(case):
    see_through(case, case.graph(), mode="planned", model=hasty_planner(case))


def score(case, mode, model):
    case.binds = False
    score_one(case.graph(), case.tools, mode, model)


def scored_advice(case):
    score(case, "advised", hasty_solver(case))


def scored_plan(case):
    score(case, "planned", hasty_planner(case))


def guided(case):
    """An agent of the user's, which makes a call only where the guide names that one as the next step."""
    for fork in case.forks:
        fork.loops = False
    guide, tools = pgraph.load_guide(case.graph()), {tool.__name__: tool for tool in case.tools}
    messages = [{"role": "user", "content": "Go."}]
    while len(messages) < 20 and (told := re.match(r"Next step: call (\w+)", guide.advise(messages))):
        try:
            result = json.dumps(tools[told[1]]())
        except pgraph.ToolError as error:
            result = f"Error: {error}"
        messages += [call(told[1]), {"role": "tool", "tool_call_id": "call_0", "content": result}]


def exported(case):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    build = runpy.run_path(str(pgraph.export(case.graph(), f"flow{next(_folders)}.py").files[0]))["build"]
    app, thread = build(case.tools).compile(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    state = app.invoke({"facts": {}}, thread)
    while asked := state.get("__interrupt__"):
        state = app.invoke(Command(resume=case.answer(asked[0].value["kind"], asked[0].value["tool"])), thread)


def faults_of(mode, seeds, seen=None):
    for seed in range(seeds):
        mode(case := Case(seed))
        yield from (f"seed {seed}: {fault}: {case.events}" for fault in case.faults())
        if seen is not None:
            seen.update(case.seen)


@pytest.mark.parametrize(
    ("mode", "seeds", "grounds"),
    [
        (scored, 60, {"judged"}),
        pytest.param(guided, 60, {"judged"}, marks=pytest.mark.slow),
        pytest.param(strict, 30, {"judged", "answered", "approved"}, marks=pytest.mark.slow),
        pytest.param(exported, 15, {"judged", "answered"}, marks=pytest.mark.slow),
        pytest.param(advised, 25, {"judged", "approved"}, marks=pytest.mark.slow),
        pytest.param(automatic, 25, {"judged", "approved"}, marks=pytest.mark.slow),
        pytest.param(scored_advice, 25, {"judged"}, marks=pytest.mark.slow),
        pytest.param(scored_plan, 25, {"judged"}, marks=pytest.mark.slow),
        pytest.param(planned, 25, {"judged", "approved"}, marks=pytest.mark.slow),
    ],
)
def test_every_write_has_its_ground_and_is_made_once(mode, seeds, grounds, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    if mode is exported:
        pytest.importorskip("langgraph")
    seen = Counter()
    assert list(faults_of(mode, seeds, seen))[:3] == []
    assert grounds <= seen.keys()


def _unknown_is_false(branch, scope, verdicts):
    try:
        return not branch.edge.when or bool(expression(branch.edge.when).verdict(scope)), branch
    except (AbsentFact, ValueError):
        return False, branch


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "rule", "without"),
    [
        (scored, "graph.branches._judged", _unknown_is_false),
        (scored, "graph.ledger.FactLedger.record", lambda ledger, tool, facts: ledger.facts.update(facts)),
        (scored, "runtime.tools.call.declared_error", lambda result: ""),
        (guided, "core.chat.transcript.declared_error", lambda result: ""),
        (strict, "agents.strict.read_answer", lambda answer, *_: answer),
        (planned, "runtime.tools.repeats.SameCalls.unmeant_repeat", lambda same, call: ""),
        (advised, "agents.tracker.Tracker._way_to", lambda tracker, tool, at: None),
        (scored_advice, "runtime.tools.dispatch.Calls.asks_about_guesses", True),
    ],
)
def test_the_oracle_sees_a_rule_that_is_taken_out(mode, rule, without, monkeypatch):
    monkeypatch.setattr(f"pgraph.{rule}", without)
    assert any(faults_of(mode, 500))
