"""The user's own agent makes a finished episode's real writes again only with a person's leave."""

from pathlib import Path

import pytest

import pgraph

SOURCE = """
import pgraph

def mail() -> None: ...

def agent(task, guide):
    with open("sent.txt", "a") as sent:
        print(task.id, file=sent)
    return [{"role": "user", "content": task.input}, {"role": "assistant", "content": "ok"}], %s

tasks = {"test": [{"input": "A"}, {"input": "B"}]}
env = pgraph.Environment(tasks=tasks, tools=[mail], agent=agent, allow_writes=["mail"])
"""


def evolve(score, **settings):
    Path("own.py").write_text(SOURCE % score)
    return pgraph.evolve("own.py", rounds=0, split=(0, 0, 2), out="run", progress=False, **settings)


@pytest.mark.slow
@pytest.mark.parametrize("allowed", [True, False])
def test_new_scores_wait_for_one_approval(allowed):
    evolve("0")
    sent = Path("sent.txt").read_text()
    with pytest.raises(pgraph.Stopped, match="repeats their real writes"):
        evolve("1.0", reuse="run")
    (pgraph.approve if allowed else pgraph.deny)("run", by="dana")
    if allowed:
        assert evolve("1.0", reuse="run").test.graph == 1
    else:
        with pytest.raises(pgraph.Stopped, match="dana"):
            evolve("1.0", reuse="run")
    assert len(Path("sent.txt").read_text()) == len(sent) * (1 + allowed)
