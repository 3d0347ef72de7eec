"""An open model on the CPU, so that pgraph runs with no key."""

import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pgraph.core.model import Model, Price, Refused, Reply, Request, Role, Unavailable, setting_of
from pgraph.core.progress import Progress
from pgraph.documents.files import well_formed
from pgraph.errors import InputError, Stopped, lacking_extra
from pgraph.models.weights import Architecture, Weights

DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_QUANTIZATION = "Q4K"
_MAX_TOKENS = {"refiner": 768}
_WORKER = [sys.executable, "-m", "pgraph.models.embedded_worker"]
_WORKER_VARIABLES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
"""Each call fills a new block of the cache, and huge pages make that quicker."""
_MOST_CACHE_BYTES = 4_000_000_000
_THREAD = ThreadPoolExecutor(1, "pgraph-embedded")
"""One for all models, since each call takes every core."""


class EmbeddedModel(Model):
    tool_format = "json"
    price = Price(0, 0)
    terse = True
    concurrency = 1

    def __init__(self, source: str, role: Role, max_tokens: int | None, progress: Progress) -> None:
        if not find_spec("mistralrs"):
            raise InputError(lacking_extra("The embedded model", "embedded") + ". Or name another model with --model.")
        self._weights = Weights.at(source)
        self.name = self._weights.name
        self._max_tokens, self._usual_tokens = max_tokens, _MAX_TOKENS.get(role, 96)
        self._progress, self._setting = progress, setting_of(role)

    @cached_property
    def window(self) -> int | None:  # type: ignore[override]
        """Read late, so that a run that never calls the model never downloads it."""
        return Architecture.of(_THREAD.submit(_load, self._weights, self._progress).result()).window

    async def complete(self, request: Request) -> Reply:
        messages = [{"role": m["role"], "content": well_formed(m["content"])} for m in request.messages]
        max_tokens = self._max_tokens or request.reply_tokens or self._usual_tokens
        question = {"messages": messages, "max_tokens": max_tokens, "schema": request.schema}
        answer = await asyncio.wrap_future(_THREAD.submit(_engine(self._weights).ask, question, self._progress))
        if "overflow" in answer:
            return Reply({}, "overflow")
        if "error" in answer:
            raise Refused(answer["error"])
        message, (read, written) = {"role": "assistant", "content": answer["text"]}, answer["tokens"]
        if not answer["cut_off"]:
            return Reply(message, "complete", read, written)
        return Reply(message, "cut_off", read, written, cause=f"Allow more with --set {self._setting}.max_tokens=N.")


class _Engine:
    """On a CPU mistralrs never evicts from its prefix cache, so the model lives in a process that is replaced."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._worker: subprocess.Popen[str] | None = None
        self._cached_bytes = 0

    def ask(self, question: dict[str, Any], progress: Progress) -> dict[str, Any]:
        if self._cached_bytes >= _MOST_CACHE_BYTES:
            self._stop()
        self._worker = worker = self._worker or _start(_load(self._weights, progress))
        assert worker.stdin and worker.stdout
        try:
            print(json.dumps(question), file=worker.stdin, flush=True)
            answer: dict[str, Any] = json.loads(worker.stdout.readline())
        except (OSError, ValueError):
            self._stop()
            raise Unavailable(f"its process ended with code {worker.returncode}. Is memory short?") from None
        self._cached_bytes += answer.get("cached_bytes", 0)
        return answer

    def _stop(self) -> None:
        if self._worker:
            with suppress(BrokenPipeError), self._worker:
                self._worker.kill()
        self._worker, self._cached_bytes = None, 0


_engine = cache(_Engine)


def _start(*arguments: Path | str) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [*_WORKER, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env={**_WORKER_VARIABLES, **os.environ, "RUST_LOG": "off"},
    )


def _load(weights: Weights, progress: Progress) -> Path:
    """The folder of the model at 4 bits, which is made on first use."""
    from huggingface_hub import cached_assets_path

    owner, _, name = weights.name.rpartition("/")
    folder = cached_assets_path("pgraph", owner or "local", name or "unnamed") / _QUANTIZATION.lower()
    if not folder.exists():
        original = weights.fetch(progress)
        progress.note("Quantizing the model to 4 bits (once).")
        with TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as partial:
            worker = _start(partial, original, _QUANTIZATION)
            complaint = worker.communicate()[0].strip()
            if worker.returncode and complaint:
                raise weights.unfit(complaint.splitlines()[-1])
            if worker.returncode:
                raise Stopped(f"Quantizing ended with code {worker.returncode}. Is memory or disk short?")
            if not folder.exists():
                Path(partial).rename(folder)
    return folder
