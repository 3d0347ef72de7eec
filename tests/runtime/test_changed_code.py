"""After a change of the user's code or files, a run is scored anew from its stored replies."""

import sqlite3
import sys
import uuid
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

import pgraph
from pgraph.runtime.resume.own_code import is_own_file
from pgraph.runtime.resume.sources import with_neighbours
from tests.support.chains import chain, counted, go
from tests.support.scripted import Scripted, call, called, say

FILES = {
    "prices.json": '{"a": 30}',
    "rates.txt": "1",
    "log.txt": "",
    "shop_late.py": "SCORE = 1.0",
    "shop_helpers.py": "TAX = 0\ndef taxed(price): return price + TAX\n",
    "shop.py": """
import functools, json, pathlib, pgraph
import shop_helpers

with open("rates.txt") as file:
    RATE = int(file.read())
WANTED = {"a": 30}
END_TOKEN = "So."
SCORE_TIMEOUT = 5
asked = []

@functools.cache
def lookup(item): return json.loads(pathlib.Path("prices.json").read_text())[item] * RATE

@pgraph.tool(effect="read")
def price() -> dict:
    asked.append(pathlib.Path("log.txt").read_text())
    pathlib.Path("log.txt").write_text(asked[-1] + "x")
    return {"price": shop_helpers.taxed(lookup("a"))}

def matches(a, b): return a == b and SCORE_TIMEOUT > 0
def plain(task, episode): return matches(episode.facts["price"], WANTED["a"])
def near(task, episode, target): return episode.facts["price"] == target and episode.answer.endswith(END_TOKEN)

class Scorer:
    def __init__(self, least): self.least, self.count = least, 0
    def __call__(self, task, episode):
        self.count += 1
        return episode.facts["price"] >= self.least

class Desk(pgraph.World):
    async def start(self):
        self.cost = 30
        return self.task.input
    def tools(self): return [price]
    def score(self, episode): return episode.facts["price"] == self.cost

make = functools.partial(pgraph.Environment, tasks={"test": [{"input": "Price?"}]})
helper = make(tools=[price], score=plain)
bound = make(tools=[price], score=functools.partial(near, target=30))
instance = make(tools=[price], score=Scorer(30))
world = make(world=Desk)

CHECKS = []
@CHECKS.append
def quality(): return 1.0
registered = make(tools=[price], score=lambda task, episode: CHECKS[0]())
late = make(tools=[price], score=lambda task, episode: __import__("shop_late").SCORE)

def main(): pgraph.evolve(helper, rounds=1)  # one round
""",
}


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in FILES.items():
        Path(name).write_text(text)

    def evolve(env="helper", model=None, **settings):
        """The score, and how many replies it took."""
        sys.modules.pop("shop_helpers", None)
        sys.modules.pop("shop_late", None)
        model = model or Scripted(lambda body: say("So.") if called(body) else call("price"))
        result = pgraph.evolve(f"shop.py:{env}", model=model, rounds=0, progress=False, **{"out": "run", **settings})
        return result.test.react, len(model.requests)

    return evolve


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "change"),
    [
        ("helper", ("shop.py", "a == b", "a != b")),
        ("helper", ("shop.py", '{"a": 30}', '{"a": 31}')),
        ("helper", ("shop.py", "* RATE", "* RATE * 2")),
        ("helper", ("shop_helpers.py", "TAX = 0", "TAX = 5")),
        ("helper", ("shop.py", "TIMEOUT = 5", "TIMEOUT = 0")),
        ("helper", ("prices.json", "30", "99")),
        ("helper", ("rates.txt", "1", "2")),
        ("bound", ("shop.py", "target=30", "target=31")),
        ("bound", ("shop.py", '"So."', '"No."')),
        ("instance", ("shop.py", ">= self", "> self")),
        ("instance", ("shop.py", "Scorer(30)", "Scorer(31)")),
        ("registered", ("shop.py", "return 1.0", "return 0.0")),
        ("late", ("shop_late.py", "1.0", "0.0")),
        ("world", ("shop.py", "cost = 30", "cost = 31")),
    ],
)
def test_a_change_gives_a_new_score(shop, env, change):
    assert shop(env)[0] == 1
    edit(*change)
    assert shop(env)[0] == 0
    assert shop(env) == (0, 0)


@pytest.mark.slow
def test_a_file_that_a_worker_reads_is_compared_too(shop):
    pytest.importorskip("distributed")
    shop(workers=1)
    edit("prices.json", "30", "99")
    assert shop()[0] == 0


def test_comments_a_scripts_budget_and_files_that_the_run_writes_may_change(shop):
    shop()
    edit("shop.py", "rounds=1)  # one round", "rounds=2, max_calls=9)\n\n# More rounds.")
    assert (shop(), Path("log.txt").read_text()) == ((1, 0), "x")


@pytest.mark.slow
def test_values_that_a_script_works_out_and_a_notebooks_helpers_count():
    def score(scorer):
        env = pgraph.Environment(tasks={"test": [{"input": "Hello."}]}, score=scorer)
        return pgraph.evolve(env, model="none", rounds=0, out="run", progress=False).test.graph

    assert [score(partial(lambda task, episode, given: given, given=each)) for each in (1, 0.5)] == [1, 0.5]
    assert [score((lambda held: lambda task, episode: held)(each)) for each in (1, 0.5)] == [1, 0.5]
    cells = {"__name__": "__main__"}
    exec("def helper(): return 1\nCHECKS = {'a': helper}\ndef scorer(task, episode): return CHECKS['a']()", cells)
    assert score(cells["scorer"]) == 1
    exec("def helper(): return 0.25\nCHECKS = {'a': helper}", cells)
    assert score(cells["scorer"]) == 0.25


def test_a_program_counts_with_the_files_beside_it_that_it_imports():
    Path("steps").mkdir()
    for name, text in {
        "agent": "def main():\n    from steps import last",
        "steps/last": "import json",
        "other": "",
    }.items():
        Path(f"{name}.py").write_text(text)
    assert set(with_neighbours(map(Path, ["python", "agent.py", "--fast"]))) == {
        Path("agent.py"),
        Path("steps/last.py"),
    }


def test_a_package_installed_into_a_folder_is_not_the_users_code():
    Path("libs/sums-1.0.dist-info").mkdir(parents=True)
    Path("libs/sums-1.0.dist-info/RECORD").write_text("sums/__init__.py,sha256=x,1\nsix.py,sha256=x,1\n")
    files = ("sums/deep/add.py", "six.py", "mine.py")
    assert [is_own_file(str(Path("libs", name).absolute())) for name in files] == [False, False, True]


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"out": "new", "reuse": "run"}])
def test_after_a_new_scorer_no_reply_is_paid_for_again(shop, settings):
    shop()
    edit("shop.py", "a == b", "a != b")
    assert shop(**settings) == (0, 0)


@pytest.mark.slow
def test_another_models_replies_are_not_reused(shop):
    class Other(Scripted):
        pass

    shop()
    other = Other(lambda body: say("So.") if called(body) else call("price"))
    for settings in ({}, {"reuse": "run"}):
        with pytest.raises(pgraph.InputError, match="differs in: solver model"):
            shop(model=other, **settings)
    assert shop(model=other, reuse="run", out="new")[1] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "named"),
    [("core.prompts.Prompts.digest", "prompts"), ("runtime.resume.identity.version", "pgraph's version")],
)
def test_a_change_of_pgraph_goes_on_in_the_same_way(shop, monkeypatch, target, named):
    shop()
    monkeypatch.setattr(f"pgraph.{target}", lambda _: "newer")
    with pytest.raises(pgraph.InputError, match=f"differs in: {named}"):
        shop()
    assert shop(reuse="run") == (1, 0)


@pytest.mark.slow
def test_a_run_of_a_release_with_other_defaults_goes_on_with_reuse(shop):
    shop()
    earlier = "json_set(json_remove(value, '$.parts', '$.protocol'), '$.max_steps', 7, '$.a_former_setting', 1)"
    with closing(sqlite3.connect("run/run.db")) as db, db:
        db.execute(f"UPDATE run SET value = {earlier} WHERE key = 'identity'")
    with pytest.raises(pgraph.InputError, match=r"score everything anew, add --reuse run"):
        shop()
    with pytest.raises(pgraph.InputError, match="seed"):
        shop(reuse="run", seed=5)
    assert shop(reuse="run") == (1, 0)


def test_one_failure_of_an_unchanged_scorer_discards_nothing():
    judged = []

    def score(task, episode):
        judged.append(task.id)
        return 1 / (len(judged) != 3)

    env = pgraph.Environment(tasks={"validation": [{"input": each} for each in "abc"]}, score=score)
    settings = {"rounds": 0, "test": False, "concurrency": 1, "out": "run", "progress": False}
    with pytest.raises(pgraph.InputError, match="The scorer failed"):
        pgraph.evolve(env, model=Scripted(lambda body: say("So.")), **settings)
    pgraph.evolve(env, model=Scripted(lambda body: say("So.")), **settings)
    assert len(judged) == 4


def test_a_single_run_goes_on_with_mended_tools_and_repeats_no_write():
    pay = counted(name="pay")
    go(pay, counted(risk="high"))
    pgraph.approve("run", by="dana")
    mended = counted("mended", risk="high")
    with pytest.raises(pgraph.InputError, match="differs in: tools"):
        go(pay, mended)
    assert (go(pay, mended, reuse="run").facts, pay.calls) == ({"act": "mended"}, 1)
    with pytest.raises(pgraph.InputError, match="only in its own folder"):
        pgraph.run(chain(pay), [pay], reuse="run")


def test_a_single_run_that_goes_another_way_is_stopped_before_it_writes():
    pay, look, ask = counted(name="pay"), counted(name="look", effect="read"), counted(name="ask", risk="high")

    def run(*order, **settings):
        model = Scripted(lambda body: call(order[len(called(body))]))
        return pgraph.run(None, [pay, look, ask], mode="advised", model=model, out="run", **settings)

    run("pay", "ask")
    look = counted(name="look", effect="read")
    look.__doc__ = "A new description, so the stored replies no longer fit."
    with pytest.raises(pgraph.InputError, match="goes another way than before, when it called pay"):
        run("look", "pay", reuse="run")
    assert pay.calls == 1


class Till:
    def __init__(self, account):
        self.account, self.session = account, uuid.uuid4().hex
        self.ledger = Path("ledger").read_text().split()

    def hold(self) -> None:
        Path("ledger").write_text(" ".join([*self.ledger, "held"]))

    @pgraph.tool(risk="high")
    def pay(self) -> str:
        return self.account


def test_a_waiting_run_goes_on_though_its_tools_state_has_changed():
    def start(account):
        till = Till(account)
        return go(till.hold, till.pay)

    Path("ledger").write_text("")
    start("test")
    pgraph.approve("run", by="dana")
    with pytest.raises(pgraph.InputError, match="differs in: tools"):
        start("live")
    assert (start("test").facts["pay"], Path("ledger").read_text()) == ("test", "held")
