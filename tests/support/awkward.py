"""Tools that are ordinary Python, and awkward for a runtime. Each task asks for one of them."""

import asyncio
import contextvars
import random
import sqlite3
import tempfile
import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pandas

import pgraph
from tests.support.scripted import Scripted, call, say

STOCK = {f"item{number}": count for number, count in enumerate(random.Random(0).sample(range(1000, 9999), 80))}
Shelf = namedtuple("Shelf", "item count")

tenant = contextvars.ContextVar("tenant", default=None)
asked = contextvars.ContextVar("asked", default=None)
one_at_a_time = asyncio.Semaphore(1)
session = threading.local()
session.stock = STOCK
database = sqlite3.connect(":memory:")
database.execute("CREATE TABLE stock (item, count)")
database.executemany("INSERT INTO stock VALUES (?, ?)", STOCK.items())


async def fetched(item):
    await asyncio.sleep(0.001)
    return STOCK[item]


def from_context(item: str):
    return tenant.get()[item]


def set_for_the_episode(item: str):
    earlier = asked.get()
    asked.set(item)
    return "another episode's" if earlier else STOCK[item]


def in_own_loop(item: str):
    return asyncio.run(fetched(item))


def in_own_threads(item: str):
    with ThreadPoolExecutor(2) as pool:
        return pool.submit(STOCK.get, item).result()


async def behind_a_semaphore(item: str):
    async with one_at_a_time:
        return await fetched(item)


def as_a_table(item: str):
    return pandas.DataFrame(list(STOCK.items()), columns=["item", "count"])


def as_a_named_tuple(item: str):
    return Shelf(item, STOCK[item])


def from_sqlite(item: str):
    return database.execute("SELECT count FROM stock WHERE item = ?", [item]).fetchone()[0]


def from_this_thread(item: str):
    return session.stock[item]


IN_ANY_THREAD = [
    *(from_context, set_for_the_episode, in_own_loop, in_own_threads),
    *(behind_a_semaphore, as_a_table, as_a_named_tuple),
]
IN_ONE_THREAD = [*IN_ANY_THREAD, from_sqlite, from_this_thread]


def relay(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return say(last["content"])
    tool, item = last["content"].split()[-2:]
    return call(tool, item=item)


def score(task, episode):
    is_same_context = tenant.get() is STOCK and asked.get() in (None, task.input.split()[-1])
    return str(task.answer) in episode.answer and is_same_context


def scores(concurrency):
    """Of every episode, for the tools that any thread may call and then for all."""
    tenant.set(STOCK)
    found = {}

    class Scores(pgraph.Listener):
        async def on_episode(self, episode, purpose):
            found[f"{episode.input} {thread_safe}"] = episode.score

    for tools, thread_safe in ((IN_ANY_THREAD, True), (IN_ONE_THREAD, False)):
        items = random.Random(1).sample(list(STOCK), 3)
        tasks = [{"input": f"{tool.__name__} {item}", "answer": STOCK[item]} for tool in tools for item in items]
        env = pgraph.Environment(tasks=tasks, tools=tools, score=score, simulated=True, thread_safe=thread_safe)
        with tempfile.TemporaryDirectory() as folder:
            options = {"rounds": 0, "split": (0, 0, len(tasks)), "out": folder, "progress": False}
            pgraph.evolve(env, model=Scripted(relay), concurrency=concurrency, listener=Scores(), **options)
    return found
