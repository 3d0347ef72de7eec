"""The process that holds the embedded model. It answers each line of JSON with one, until its input closes.

python -m pgraph.models.embedded_worker FOLDER [WEIGHTS]    With WEIGHTS, it only quantizes them into FOLDER.
"""

import json
import sys
from pathlib import Path
from typing import Any

from jinja2.sandbox import SandboxedEnvironment
from mistralrs import CompletionRequest, Runner, Which

from pgraph.models.fixed_replies import choose, fixed_replies

_GRAMMAR_OPTIONS = {"whitespace_flexible": False, "lenient": True}
"""Free whitespace costs output tokens. What a grammar cannot say, such as a path, is checked before the call."""


class Worker:
    def __init__(self, folder: Path) -> None:
        which: Any = Which.Plain(model_id=str(folder), from_uqff=sorted(map(str, folder.glob("*.uqff"))))
        self._runner: Any = Runner(which=which, token_source="none")
        template = json.loads((folder / "tokenizer_config.json").read_bytes())["chat_template"]
        self._template = SandboxedEnvironment().from_string(template)
        self._cached: list[int] = []

    def answer(self, messages: list[dict[str, str]], max_tokens: int, schema: dict[str, Any] | None) -> dict[str, Any]:
        """`cached` has the length of each sequence that this put in the prefix cache."""
        self._cached = []
        prompt = self._template.render(messages=messages, add_generation_prompt=True)
        try:
            text, cut_off = self._reply(prompt, max_tokens, schema)
        except ValueError as error:
            return {"error": str(error).splitlines()[0]}
        tokens = [self._count(prompt), self._count(text) + (not cut_off)]
        return {"text": text, "cut_off": cut_off, "tokens": tokens, "cached": self._cached}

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
        self._cached.append(response.usage.total_tokens)
        return response.choices[0].text, response.choices[0].finish_reason == "length"

    def _count(self, text: str) -> int:
        return len(self._runner.tokenize_text(text, False, None)) if text else 0


def main(folder: str, weights: str | None = None) -> None:
    if weights:
        which: Any = Which.Plain(model_id=weights, write_uqff=f"{folder}/model.uqff")
        Runner(which=which, in_situ_quant="Q4K", token_source="none")
        return
    worker = Worker(Path(folder))
    for line in sys.stdin:
        print(json.dumps(worker.answer(**json.loads(line))), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
