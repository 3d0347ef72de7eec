"""Serves a small model on loopback through OpenVINO, which batches episodes and so suits a comparison on a few cores.

    pip install openvino-genai optimum-intel nncf
    optimum-cli export openvino -m HuggingFaceTB/SmolLM3-3B --weight-format int8 --sym smollm3
    python experiments/serve_openvino.py smollm3

It answers chat requests at temperature 0, with `tool_format=json`. Batching can change a reply, so a repeated request
gets its first reply again, and the solver is deterministic for as long as the server runs.
"""

import argparse
import json
import time
from concurrent.futures import Future
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import openvino_genai as genai

from pgraph.models.chat_templates import chat_template

INTEGER_ARITHMETIC = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "128"}
UNPINNED = {"ENABLE_CPU_PINNING": False}
"""A pinned thread that must share its core holds up all the others."""


class Engine:
    def __init__(self, folder):
        scheduler = genai.SchedulerConfig()
        scheduler.cache_size, scheduler.enable_prefix_caching = 4, True
        self._pipeline = genai.ContinuousBatchingPipeline(str(folder), scheduler, "CPU", INTEGER_ARITHMETIC | UNPINNED)
        self._tokenizer, self._template = self._pipeline.get_tokenizer(), chat_template(folder)
        self._waiting = SimpleQueue()

    def submit(self, body):
        self._waiting.put((json.loads(body), reply := Future()))
        return reply

    def run(self):
        running, numbers = [], count()
        while True:
            while not (running and self._waiting.empty()):
                running.append(self._begin(next(numbers), *self._waiting.get()))
            self._pipeline.step()
            time.sleep(0.002)  # a step holds the interpreter's lock, which the handlers need
            for each in [each for each in running if each[0].get_status() != genai.GenerationStatus.RUNNING]:
                running.remove(each)
                self._end(*each)

    def _begin(self, number, request, reply):
        config = self._pipeline.get_config()
        config.do_sample, config.max_new_tokens = False, request["max_tokens"]
        if form := request.get("response_format"):
            schema = json.dumps(form["json_schema"]["schema"])
            config.structured_output_config = genai.StructuredOutputConfig(json_schema=schema)
        prompt = self._tokenizer.encode(self._template(request["messages"]), add_special_tokens=False).input_ids
        return self._pipeline.add_request(number, prompt, config), prompt.size, reply

    def _end(self, handle, read, reply):
        [output] = handle.read_all()
        written = len(output.generated_ids)
        message = {"role": "assistant", "content": self._tokenizer.decode(output.generated_ids)}
        choice = {"index": 0, "message": message, "finish_reason": output.finish_reason.name.lower()}
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        reply.set_result(json.dumps({"object": "chat.completion", "choices": [choice], "usage": usage}).encode())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=8080)
    options = parser.parse_args()
    engine = Engine(options.folder)
    submit = cache(engine.submit)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = submit(self.rfile.read(int(self.headers["Content-Length"]))).result()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply)

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    Thread(target=Server(("127.0.0.1", options.port), Handler).serve_forever, daemon=True).start()
    engine.run()


if __name__ == "__main__":
    main()
