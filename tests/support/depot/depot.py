"""A user's environment file with all that must reach a worker: state, hooks, errors, a customer and a judge.

A task's `folder` is where it notes each process that served it, and finds the orders to kill one.
"""

import asyncio
import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

from shelves import Box, Jammed, state_of

import pgraph

LOCK = threading.Lock()


def note(task, event):
    folder = Path(task.data["folder"])
    with suppress(FileNotFoundError):
        with (folder / "events").open("a") as events:
            events.write(f"{os.getpid()} {task.id} {event}\n")
        if not (folder / f"always-kill-{task.id}-{event}").exists():
            (folder / f"kill-{task.id}-{event}").unlink()
        os.kill(os.getpid(), signal.SIGKILL)


def asking(text):
    return pgraph.Request([{"role": "user", "content": text}])


class Depot(pgraph.World):
    def tools(self):
        self.tracked = 0

        @pgraph.tool(effect="read", risk=lambda: "low" if self.tracked else "high", verify=lambda result: self.tracked)
        def resend() -> str:
            """Send it again."""
            note(self.task, "resend")
            raise Jammed(shelf=self.task.id[-1])  # one and the same failure everywhere would stop the run

        return [self.track, resend, self.apologise, self.finish]

    async def start(self):
        return f"{self.task.input} {(await self.ask('user', asking('Customer, begin.'))).text}"

    @pgraph.tool(effect="read")
    def track(self, box: Box) -> dict:
        """Find a parcel."""
        note(self.task, "track")
        with LOCK:
            self.tracked += 1
        return {"state": state_of(box), "seen": {self.tracked}}

    @pgraph.tool(effect="read")
    async def apologise(self) -> str:
        """Say sorry."""
        print("Sorry!", flush=True)
        self.over = True
        replies = await asyncio.gather(*(self.ask("user", asking(f"Customer, reply {n}.")) for n in (1, 2)))
        return " ".join(reply.text for reply in replies)

    @pgraph.tool(effect="read")
    def finish(self, answer: str) -> None:
        """End."""

    async def score(self, episode):
        verdict = await self.ask("judge", asking("Judge this."))
        note(self.task, "score")
        return float([step.tool for step in episode.steps][:2] == ["track", self.task.answer]), verdict.text

    def close(self):
        note(self.task, "close")


def environment(simulated=True):
    def tasks(split):
        for n in range(4):
            answer, data = "resend" if n % 2 else "apologise", {"folder": str(Path(__file__).parent)}
            yield {"id": f"{split}{n}", "input": f"Where is {n} of {split}?", "answer": answer, "data": data}

    splits = {split: list(tasks(split)) for split in ("train", "validation", "test")}
    return pgraph.Environment(tasks=splits, world=Depot, roles=["user", "judge"], simulated=simulated, rounds=1)


def real():
    return environment(simulated=False)
