"""Games with one tool, `step(command)`, whose nodes are told apart by their commands."""

import json
import re
from pathlib import Path

import pytest

import pgraph
from tests.support.desk import Overlapping
from tests.support.scripted import Scripted, call, called, say

GAME = '''
import gymnasium


class Vault(gymnasium.Env):
    """Get into the vault."""

    action_space = observation_space = gymnasium.spaces.Text(99)

    def reset(self, seed=None):
        self.left = ["look", f"take key{seed}", "open door"]
        return f"You are in room {seed}.", {}

    def step(self, command):
        if command != self.left.pop(0):
            return "The alarm rings.", 0, True, False, {}
        return "It works.", int(not self.left), not self.left, False, {}
'''


def player(body):
    """Left alone, it knows the way only in even rooms."""
    room, told = int(re.search(r"room (\d+)", json.dumps(body))[1]), str(body["messages"][-1]["content"])
    way = ["look", f"take key{room}", "open door"]
    verb = re.search(r'(?:command=|begins with )"(\w+)', told)
    known = way[len(called(body))] if room % 2 == 0 else "wait"
    return call("step", command=next((each for each in way if verb and each.startswith(verb[1])), known))


def played(*commands):
    messages = [{"role": "user", "content": "Play."}]
    for command in commands:
        messages += [call("step", command=command), {"role": "tool", "tool_call_id": "call_0", "content": "Done."}]
    return messages


def test_a_command_stands_at_the_node_of_its_verb_wherever_that_is():
    nodes = [
        {"id": "Start"},
        {"id": "first", "action": 'step(command="look")'},
        {"id": "step_take", "action": "step", "description": "Take it."},
        {"id": "last", "action": 'step(command="open door")'},
        {"id": "End"},
    ]
    edges = [{"source": a["id"], "target": b["id"]} for a, b in zip(nodes, nodes[1:], strict=False)]  # noqa: RUF007
    guide = pgraph.load_guide(pgraph.Graph(nodes=nodes, edges=edges))
    assert "Take it." in guide.advise(played("look"))
    assert "open door" in guide.advise(played("Take key"))
    assert "Take it." in guide.advise(played("look", "take key", "look"))


def test_logs_are_mined_by_verb_and_keep_what_one_task_said_out():
    runs = [{"messages": played("look", f"take key{n}", "open door"), "score": 1, "id": n} for n in range(12)]
    Path("logs.json").write_text(json.dumps(runs))
    pgraph.learn("logs.json", out="graph.yaml", refiner="mine")
    assert [node.id for node in pgraph.load_graph("graph.yaml").nodes_for("step")] == [
        f"step_{verb}" for verb in ("look", "take", "open")
    ]
    assert "key" not in Path("graph.yaml").read_text()


@pytest.mark.slow
def test_a_gymnasium_game_is_evolved_with_a_node_for_each_verb(cli, serve):
    pytest.importorskip("gymnasium")
    Path("vault.py").write_text(GAME)
    url = serve(overlapping := Overlapping(player)).url
    options = ["--model=mock", f"--api-base={url}", "--refiner=mine", "--rounds=1", "--split=16,8,8", "--set=detours=0"]
    done = cli("evolve", "vault.py:Vault", *options, "--out=run", "--json")
    assert done.exit_code == 0, done.output
    test = json.loads(done.stdout)["test"]
    assert test["graph"] == 1 > test["react"] and overlapping.most > 1
    assert len(pgraph.load_graph("run").nodes_for("step")) == 3


def scores(name, commands, **options):
    def script(body):
        return call("step", command=commands[made]) if (made := len(called(body))) < len(commands) else say("Enough.")

    settings = {"rounds": 0, "split": (0, 0, 4), "progress": False}
    return pgraph.evolve(name, model=Scripted(script), **settings | options).test.react


@pytest.mark.slow
def test_registered_games_are_named_and_scored_by_their_own_rewards():
    gymnasium = pytest.importorskip("gymnasium")
    assert scores("gymnasium:FrozenLake-v1", ["up", "0"]) == 0
    lake = pgraph.environment_of(gymnasium.make("FrozenLake-v1", is_slippery=False))
    assert scores(lake, list("112122")) == 1
    with pytest.raises(pgraph.InputError, match="rewards="):
        scores("gymnasium:CliffWalking-v1", ["0"])
    assert scores(pgraph.environment_of("gymnasium:CliffWalking-v1", rewards=(-10, 0)), ["0"]) == pytest.approx(0.9)
    with pytest.raises(pgraph.InputError, match="could not be loaded"):
        scores("gymnasium:Nothing-v0", [])


@pytest.mark.slow
def test_a_textarena_game_is_scored_by_its_own_reward():
    pytest.importorskip("textarena")
    solution = [f"[{move[0]} {move[1]}]" for move in ("AC", "AB", "CB", "AC", "BA", "BC", "AC")]
    assert scores("textarena:TowerOfHanoi-v0", solution) == 1 > scores("textarena:TowerOfHanoi-v0", solution[:1])
