"""How fast a local model reads and writes, and what its prefix cache saves.

python experiments/engines.py embedded:HuggingFaceTB/SmolLM3-3B
python experiments/engines.py openai/local --api-base http://127.0.0.1:8080/v1
"""

import argparse
import asyncio
import random
import time

from pgraph.core.model import Message, Reply, Request
from pgraph.core.progress import Progress
from pgraph.core.tools.json_schemas import closed
from pgraph.models.factory import build_model
from pgraph.models.spec import ModelSpec

WORDS = ["river", "town", "was", "built", "by", "the", "king", "in", "a", "year", "of", "war", "and", "music"]
CALL = closed({"tool": {"const": "search"}, "query": {"enum": ["river town", "king of music"]}})


def message(role: str, words: int) -> Message:
    """New words each time, so that a server's cache holds nothing from an earlier run."""
    return {"role": role, "content": " ".join(random.choices(WORDS, k=words))}


async def measure(spec: ModelSpec) -> None:
    async def timed(messages: list[Message], most: int, schema: dict | None = None) -> tuple[Reply, float]:
        model = build_model(spec.model_copy(update={"max_tokens": most}), "solver", Progress())
        started = time.perf_counter()
        return await model.complete(Request(messages, schema=schema)), time.perf_counter() - started

    _, loading = await timed([message("user", 1)], 1)
    print(f"First call: {loading:.1f} s")

    system = message("system", 300)
    history = [system, message("user", 200)]
    reply, seconds = await timed(history, 1)
    print(f"Reading {reply.input_tokens} new tokens: {reply.input_tokens / seconds:.0f} a second")

    for _ in range(2):
        history += [reply.message, message("user", 100)]
        reply, seconds = await timed(history, 32, CALL)
        print(f"A step that adds 100 words ({reply.input_tokens} in, {reply.output_tokens} out): {seconds:.1f} s")

    story = [system, {"role": "user", "content": "Write a long story."}]
    _, opening = await timed(story, 1)
    print(f"A new episode under the same system prompt: {opening:.1f} s")
    # mistralrs reads a repeated prompt again in full, so this one differs at its end.
    reply, seconds = await timed([system, {"role": "user", "content": "Write a long story!"}], 48)
    print(f"Writing {reply.output_tokens} tokens: {reply.output_tokens / seconds:.1f} a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--api-base")
    given = parser.parse_args()
    asyncio.run(measure(ModelSpec(name=given.model, api_base=given.api_base)))
