"""The process that holds the embedded model. It answers each line of JSON with one, until its input closes.

python -m pgraph.models.embedded_worker FOLDER [WEIGHTS QUANTIZATION]    With WEIGHTS, it only quantizes them.
"""

import json
import math
import shutil
import sys
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from mistralrs import CompletionRequest, Runner, Which

from pgraph.models.chat_templates import chat_template
from pgraph.models.fixed_replies import choose, fixed_replies
from pgraph.models.weights import Architecture

_GRAMMAR_OPTIONS = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}
"""Free whitespace costs output tokens, but a model that is denied its usual space may begin a text with a colon.

What a grammar cannot say, such as a path, is checked before the call."""
_CACHE_BLOCK = 512
"""The engine keeps each sequence in whole blocks of this many tokens."""


class Worker:
    def __init__(self, folder: Path) -> None:
        which: Any = Which.Plain(model_id=str(folder), from_uqff=sorted(map(str, folder.glob("*.uqff"))))
        self._runner: Any = Runner(which=which, token_source="none")
        self._template = chat_template(folder)
        self._shape = Architecture.of(folder)
        self._blocks = 0

    def answer(self, messages: list[dict[str, str]], max_tokens: int, schema: dict[str, Any] | None) -> dict[str, Any]:
        """`cached_bytes` is what this added to the prefix cache."""
        self._blocks = 0
        try:
            prompt = self._template(messages)
            read = self._count(prompt)
            if read >= self._shape.window:
                return {"overflow": True}
            text, cut_off = self._reply(prompt, min(max_tokens, self._shape.window - read), schema)
        except (ValueError, TemplateError) as error:
            return {"error": _first_line(error)}
        tokens = [read, self._count(text) + (not cut_off)]
        cached_bytes = self._blocks * _CACHE_BLOCK * self._shape.token_bytes
        return {"text": text, "cut_off": cut_off, "tokens": tokens, "cached_bytes": cached_bytes}

    def _reply(self, prompt: str, max_tokens: int, schema: dict[str, Any] | None) -> tuple[str, bool]:
        def next_token(opening: str, endings: list[str]) -> str:
            grammar = "start: " + " | ".join(map(json.dumps, endings))
            return self._complete(prompt + opening, 1, grammar=grammar, grammar_type="lark")[0]

        if not schema:
            return self._complete(prompt, max_tokens)
        if replies := fixed_replies(schema):
            return choose(replies, next_token), False
        grammar = json.dumps({**schema, "x-guidance": _GRAMMAR_OPTIONS})
        return self._complete(prompt, max_tokens, grammar=grammar, grammar_type="json_schema")

    def _complete(self, prompt: str, max_tokens: int, **grammar: Any) -> tuple[str, bool]:
        request = CompletionRequest(prompt=prompt, model="default", temperature=0, max_tokens=max_tokens, **grammar)
        response = self._runner.send_completion_request(request)
        self._blocks += math.ceil(response.usage.total_tokens / _CACHE_BLOCK)
        return response.choices[0].text, response.choices[0].finish_reason == "length"

    def _count(self, text: str) -> int:
        return len(self._runner.tokenize_text(text, False, None)) if text else 0


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _quantize(folder: str, weights: str, quantization: str) -> None:
    """Prints why, if the engine does not load these weights."""
    which: Any = Which.Plain(model_id=weights, write_uqff=f"{folder}/model.uqff")
    try:
        Runner(which=which, in_situ_quant=quantization, token_source="none")
    except ValueError as error:
        print(_first_line(error))
        sys.exit(1)
    for template in Path(weights).glob("chat_template.jinja"):
        shutil.copy(template, folder)


def main(folder: str, *quantizing: str) -> None:
    if quantizing:
        _quantize(folder, *quantizing)
        return
    worker = Worker(Path(folder))
    for line in sys.stdin:
        print(json.dumps(worker.answer(**json.loads(line))), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
