"""SmolLM2-1.7B-Instruct on the CPU, so that pgraph runs with no key."""

import asyncio
import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pgraph.core.model import Model, Price, Refused, Reply, Request, Role, Unavailable
from pgraph.core.progress import Progress
from pgraph.documents.files import well_formed
from pgraph.errors import InputError, Stopped, lacking_extra

REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_FILES = ["*.json", "merges.txt", "model.safetensors"]
_MAX_TOKENS = {"refiner": 768}
_WORKER = [sys.executable, "-m", "pgraph.models.embedded_worker"]
_WORKER_VARIABLES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
"""Each call fills a new block of the cache, and huge pages make that quicker."""
_CACHE_BLOCK = 512
_MOST_CACHE_BLOCKS = 40
"""A block of tokens takes 100 MB."""


class EmbeddedModel(Model):
    name = REPOSITORY
    tool_format = "json"
    price = Price(0, 0)
    window = 8192
    terse = True
    concurrency = 1

    def __init__(self, role: Role, max_tokens: int | None, progress: Progress) -> None:
        if not find_spec("mistralrs"):
            raise InputError(lacking_extra("The embedded model", "embedded") + ". Or name another model with --model.")
        self._max_tokens = max_tokens or _MAX_TOKENS.get(role, 96)
        self._progress = progress

    async def complete(self, request: Request) -> Reply:
        messages = [{"role": m["role"], "content": well_formed(m["content"])} for m in request.messages]
        question = {"messages": messages, "max_tokens": self._max_tokens, "schema": request.schema}
        answer = await asyncio.wrap_future(_ENGINE.thread.submit(_ENGINE.ask, question, self._progress))
        if "sequence length is greater" in answer.get("error", ""):
            return Reply({}, "overflow")
        if "error" in answer:
            raise Refused(answer["error"])
        ending: Any = "cut_off" if answer["cut_off"] else "complete"
        return Reply({"role": "assistant", "content": answer["text"]}, ending, *answer["tokens"])


class _Engine:
    """On a CPU mistralrs never evicts from its prefix cache, so the model lives in a process that is replaced."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "pgraph-embedded")
        self._worker: subprocess.Popen[str] | None = None
        self._cached_blocks = 0

    def ask(self, question: dict[str, Any], progress: Progress) -> dict[str, Any]:
        if self._cached_blocks >= _MOST_CACHE_BLOCKS:
            self._stop()
        self._worker = worker = self._worker or _start(_load(progress))
        assert worker.stdin and worker.stdout
        try:
            print(json.dumps(question), file=worker.stdin, flush=True)
            answer: dict[str, Any] = json.loads(worker.stdout.readline())
        except (OSError, ValueError):
            self._stop()
            raise Unavailable(f"its process ended with code {worker.returncode}. It needs 6 GB of memory.") from None
        self._cached_blocks += sum(math.ceil(tokens / _CACHE_BLOCK) for tokens in answer.get("cached", ()))
        return answer

    def _stop(self) -> None:
        if self._worker:
            with suppress(BrokenPipeError), self._worker:
                self._worker.kill()
        self._worker, self._cached_blocks = None, 0


_ENGINE = _Engine()


def _start(*arguments: Path | str) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [*_WORKER, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env={**_WORKER_VARIABLES, **os.environ, "RUST_LOG": "off"},
    )


def _load(progress: Progress) -> Path:
    """The folder of the model at 4 bits, which is made on first use."""
    from huggingface_hub import cached_assets_path

    folder = cached_assets_path("pgraph", *REPOSITORY.split("/")) / "q4k"
    if not folder.exists():
        weights = _download(progress)
        progress.note("Quantizing the model to 4 bits (about a minute, once).")
        with TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as partial:
            worker = _start(partial, weights)
            worker.communicate()
            if worker.returncode:
                raise Stopped(
                    f"Quantizing ended with code {worker.returncode}. It needs 6 GB of memory and 1 GB of disk."
                )
            if not folder.exists():
                Path(partial).rename(folder)
    return folder


def _download(progress: Progress) -> str:
    from huggingface_hub import snapshot_download

    progress.note(f"Downloading {REPOSITORY} (3.4 GB, once).")
    try:
        with progress.paused():  # the hub draws its own progress bar
            return snapshot_download(REPOSITORY, allow_patterns=_FILES)
    except Exception as error:  # noqa: BLE001 - network, disk and hub errors all end the same way
        raise Stopped(f"Could not download {REPOSITORY}: {str(error).splitlines()[0]}") from None
