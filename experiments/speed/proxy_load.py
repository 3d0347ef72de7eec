"""Requests a second and memory of `pgraph proxy`, beside LiteLLM's own proxy, against a mock that answers at once.

    python experiments/speed/proxy_load.py --peer /path/to/venv/bin/litellm
    python experiments/speed/proxy_load.py --requests 100000 --only mock

The peer is `litellm[proxy]`, in a virtual environment of its own. Each proxy is one process. Every conversation is new
and has four requests, each of which goes upstream: the graph advises and checks preconditions, and has no automatic
step. pgraph posts to an OpenAI-compatible server itself, and reaches a listed model such as openai/gpt-4o through
litellm, so both routes are measured.
"""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import psutil
from aiohttp import web

KEY = "sk-benchmark-0123456789abcdef"
STEPS = ("look_up", "check_stock", "refund")
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in STEPS]
GRAPH = {
    "nodes": [{"id": name} for name in ("Start", *STEPS, "End")],
    "edges": [{"source": source, "target": target} for source, target in pairwise(("Start", *STEPS, "End"))],
    "preconditions": [{"tool": "refund", "when": 'status == "damaged"'}],
}
NOT_FETCHED = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
OURS = ("mock", "openai/gpt-4o")
THEIRS = ("openai/mock", "hosted_vllm/mock")


async def complete(request):
    done = sum(each["role"] == "tool" for each in (await request.json())["messages"])
    message = {"role": "assistant", "content": "It is sorted out."}
    if done < len(STEPS):
        function = {"name": STEPS[done], "arguments": '{"order": "A100"}'}
        message |= {"content": None, "tool_calls": [{"id": f"call_{done}", "type": "function", "function": function}]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if done < len(STEPS) else "stop"}
    usage = {"prompt_tokens": 900, "completion_tokens": 20, "total_tokens": 920}
    reply = {"id": "r", "object": "chat.completion", "created": 1, "model": "mock", "choices": [choice], "usage": usage}
    return web.json_response(reply)


def serve_mock(port):
    application = web.Application()
    application.router.add_post("/v1/chat/completions", complete)
    web.run_app(application, host="127.0.0.1", port=port, print=None, access_log=None, backlog=1024)


async def load(port, requests, at_once, numbers):
    waiting = iter(range(requests // (len(STEPS) + 1)))

    async def converse(session):
        for _ in waiting:
            task = {"role": "user", "content": f"Please sort out ticket {next(numbers)}."}
            messages = [{"role": "system", "content": "You work at a support desk. " * 40}, task]
            for _ in range(len(STEPS) + 1):
                body = {"model": "mock", "messages": messages, "tools": TOOLS}
                async with session.post(f"http://127.0.0.1:{port}/v1/chat/completions", json=body) as response:
                    response.raise_for_status()
                    messages.append(reply := (await response.json())["choices"][0]["message"])
                for call in reply.get("tool_calls") or ():
                    messages.append({"role": "tool", "tool_call_id": call["id"], "content": '{"status": "damaged"}'})
            assert messages[-1]["content"] == "It is sorted out."

    connector, headers = aiohttp.TCPConnector(limit=0), {"Authorization": f"Bearer {KEY}"}
    async with aiohttp.ClientSession(connector=connector, headers=headers) as session:
        await asyncio.gather(*(converse(session) for _ in range(at_once)))


def measure(name, process, port, options):
    """In ten parts, after a warm-up."""
    numbers, part, memory = count(), options.requests // 40 * 4, []
    asyncio.run(load(port, 4 * options.at_once, options.at_once, numbers))
    began, used = time.perf_counter(), sum(process.cpu_times()[:2])
    for _ in range(10 if part >= 4 * options.at_once else 0):
        asyncio.run(load(port, part, options.at_once, numbers))
        memory.append(process.memory_info().rss // 2**20)
    if not memory:
        asyncio.run(load(port, 10 * part, options.at_once, numbers))
        memory.append(process.memory_info().rss // 2**20)
    rate, cpu = 10 * part / (time.perf_counter() - began), 100 * (sum(process.cpu_times()[:2]) - used) / part
    print(f"{name:26} {rate:6.0f} requests/s {cpu:6.2f} ms of CPU each   MB: {' '.join(map(str, memory))}", flush=True)


@contextmanager
def running(command):
    """With a free port at the end of the command, once that answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    variables = {"PGRAPH_PROXY_KEY": KEY, "LITELLM_MASTER_KEY": KEY, "OPENAI_API_KEY": "none"}
    variables |= {f"LITELLM_LOCAL_{name}": "True" for name in NOT_FETCHED}
    variables |= {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"}
    with subprocess.Popen([*command, str(port)], env=os.environ | variables, stdout=subprocess.DEVNULL) as process:
        try:
            while not _answers(port):
                if process.poll() is not None:
                    sys.exit(f"{command[0]} ended with code {process.returncode}.")
                time.sleep(0.3)
            yield psutil.Process(process.pid), port
        finally:
            process.terminate()


def _answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", help="the litellm program")
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--at-once", type=int, default=128)
    parser.add_argument("--only", nargs="+", choices=(*OURS, *THEIRS), default=(*OURS, *THEIRS))
    parser.add_argument("--mock", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.mock:
        return serve_mock(options.mock)
    with TemporaryDirectory() as folder, running([sys.executable, __file__, "--mock"]) as (_, upstream):
        url, graph, config = f"http://127.0.0.1:{upstream}/v1", Path(folder, "graph.json"), Path(folder, "peer.yaml")
        graph.write_text(json.dumps(GRAPH))
        for model in options.only:
            if model in OURS:
                name, command = "pgraph", [sys.executable, "-m", "pgraph", "proxy", graph]
                command += [f"--model={model}", f"--api-base={url}"]
            elif options.peer:
                route = {"model_name": "mock", "litellm_params": {"model": model, "api_base": url, "api_key": "none"}}
                config.write_text(json.dumps({"model_list": [route], "litellm_settings": {"telemetry": False}}))
                name, command = "LiteLLM", [options.peer, "--config", config, "--host", "127.0.0.1"]
            else:
                continue
            with running([*command, "--port"]) as (process, port):
                measure(f"{name} {model}", process, port, options)
    return None


if __name__ == "__main__":
    main()
