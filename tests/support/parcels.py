"""A small environment with one branch, a solver that follows advice, and edits that help or harm it."""

import json

import pgraph
from tests.support.scripted import Scripted, advised, call, called, say, text_of

SPLIT = {"train": 8, "validation": 6, "test": 8}


def track(parcel: str) -> dict:
    """Find a parcel."""
    return {"state": "lost" if int(parcel[-1]) % 2 else "late"}


def resend() -> str:
    """Send it again."""
    return "sent"


def apologise() -> str:
    """Say sorry."""
    return "said"


def score(task, episode):
    right = episode.tools == ["track", task.answer]
    return (1.0, "") if right else (0.0, f"should have used {task.answer}")


def tasks(split, count):
    return [
        {
            "id": f"{split}-case-{n}",
            "input": f"Where is {split.upper()}{n}",
            "answer": "resend" if n % 2 else "apologise",
        }
        for n in range(count)
    ]


def environment(**changes):
    defaults = {
        "description": "Help with parcels.",
        "tasks": {split: tasks(split, count) for split, count in SPLIT.items()},
        "tools": [track, resend, apologise],
        "score": score,
        "simulated": True,
        "max_steps": 5,
        "batch": 4,
        "rounds": 1,
    }
    return pgraph.Environment(**defaults | changes)


def solve(body):
    """Left alone it always apologises, which is right for half of the parcels."""
    tool = advised(body) or ["track", "apologise", "finish"][min(len(called(body)), 2)]
    parcel = body["messages"][1]["content"].split()[2]
    return call(tool, **{"track": {"parcel": parcel}, "finish": {"answer": "done"}}.get(tool, {}))


def guide(body):
    """Right about lost parcels only if the procedure that it is shown speaks of resending."""
    procedure, steps = text_of(body).split("Latest steps:")
    if "track LEADS_TO resend" in procedure and "lost" in steps and "resend(" not in steps:
        return say("Next step: call resend.")
    return say("Carry on.")


def edges(*pairs):
    return [{"source": source, "target": target, **dict(*rest)} for source, target, *rest in pairs]


HELPFUL = {
    "add_nodes": [{"id": name, "type": "ACTION", "description": None} for name in ("track", "resend", "apologise")],
    "delete_nodes": [],
    "add_edges": edges(
        ("Start", "track"),
        ("track", "resend", {"when": 'state == "lost"'}),
        ("track", "apologise", {"when": 'state != "lost"'}),
        ("resend", "End"),
        ("apologise", "End"),
    ),
    "delete_edges": edges(("Start", "End")),
}
HARMFUL = {"add_edges": edges(("Start", "End", {"guidance": "Give up straight away."}))}


def refine(*proposals):
    """One proposal for each round, the last one repeating. Text is sent as it is."""

    def script(body):
        number = int(text_of(body).split("This is round ")[1].split(".")[0])
        proposal = proposals[min(number, len(proposals)) - 1]
        return say(proposal if isinstance(proposal, str) else json.dumps(proposal))

    return script


def role_of(body):
    if any(tool["function"]["name"] == "submit" for tool in body.get("tools") or ()):
        return "refiner"
    return "solver" if body.get("tools") else "refiner" if "add_edges" in text_of(body) else "guide"


def all_roles(*proposals):
    scripts = {"solver": solve, "guide": guide, "refiner": refine(*proposals)}
    return lambda body: scripts[role_of(body)](body)


def evolve(*proposals, env=None, script=None, **settings):
    """With one request for each proposal. Returns the result and the model, which kept the requests."""
    model = Scripted(script or all_roles(*proposals))
    settings = {"model": model, "out": "run", "rounds": len(proposals) or 1, "progress": False} | settings
    return pgraph.evolve(env or environment(), **{"workbench": False} | settings), model


def prompts(model, role):
    return [text_of(body) for body in model.requests if role_of(body) == role]


def decisions(result):
    return [each.decision for each in result.rounds]
