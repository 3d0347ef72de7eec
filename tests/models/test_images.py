"""Images in tasks and in tools' results."""

import json
import random
from base64 import b64encode
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

import pgraph
from tests.support.families import MOCKS
from tests.support.scripted import Scripted, call, called, say

PHOTO = Image.frombytes("RGB", (200, 200), random.Random(0).randbytes(120_000))


def saved(kind):
    PHOTO.save(file := BytesIO(), kind)
    return file.getvalue()


PNG, JPEG, WEBP = map(saved, ("PNG", "JPEG", "WEBP"))
URL = f"data:image/png;base64,{b64encode(PNG).decode()}"


def looking(body):
    return say("Seen.") if called(body) else call("look")


def run(model, task=None, result="nothing", columns=None, **settings):
    def look():
        return result

    tasks = {"test": [task or {"input": "Look."}]}
    env = pgraph.Environment(tasks=tasks, tools=[look], score=lambda *_: 1, simulated=True, columns=columns or {})
    return pgraph.evolve(env, model=model, rounds=0, progress=False, out="run", **settings)


def sent(**given):
    """The images of the last request, whose text must be short."""
    model = Scripted(looking, takes_images=True)
    run(model, **given)
    contents = [message["content"] or "" for message in model.requests[-1]["messages"]]
    parts = [part for each in contents for part in (each if isinstance(each, list) else [{"text": each}])]
    text = "".join(part.get("text", "") for part in parts)
    assert len(text) < 1500 and "PIL" not in text
    return [part["image_url"]["url"] for part in parts if "image_url" in part]


def chat(part):
    return {"input": [{"role": "user", "content": [{"type": "text", "text": "What is it?"}, part]}]}


@pytest.mark.parametrize(
    "task",
    [
        {"input": PHOTO},
        {"input": f"What is {URL}?"},
        {"input": "Look.", "facts": {"photo": PHOTO}},
        {"input": "Look.", "facts": {"photo": URL}},
        chat({"type": "image_url", "image_url": {"url": URL}}),
        chat({"type": "image", "source": {"type": "base64", "data": b64encode(PNG).decode()}}),
        chat(PHOTO),
    ],
)
def test_an_image_in_a_task_reaches_the_model(task):
    assert sent(task=task) == [URL]


@pytest.mark.parametrize("photo", [PHOTO, PNG, {"bytes": PNG, "path": None}, Path("photo.png")], ids=type)
def test_a_column_of_images_reaches_the_model(photo):
    Path("photo.png").write_bytes(PNG)
    assert sent(task={"question": "What is it?", "photo": photo}, columns={"input": ["question", "photo"]}) == [URL]


@pytest.mark.parametrize(
    ("result", "kinds"),
    [
        (PHOTO, ["png"]),
        ({"front": JPEG, "sides": [WEBP, PNG]}, ["jpeg", "webp", "png"]),
        ([{"type": "image", "mimeType": "image/png", "data": b64encode(PNG).decode()}], ["png"]),
        (b"%PDF-1.7" + bytes(range(256)) * 100, []),
        ({"page": f'<img src="{URL}">'}, []),
    ],
    ids=range(5),
)
def test_an_image_in_a_result_reaches_the_model_and_other_bytes_are_only_named(result, kinds):
    files = {"png": PNG, "jpeg": JPEG, "webp": WEBP}
    assert sent(result=result) == [f"data:image/{kind};base64,{b64encode(files[kind]).decode()}" for kind in kinds]


@pytest.mark.parametrize("given", [{"task": {"input": PHOTO}}, {"result": PNG}])
def test_a_model_that_takes_no_images_is_refused(given):
    with pytest.raises(pgraph.InputError, match="takes_images"):
        run(Scripted(looking), **given)


@pytest.mark.slow
@pytest.mark.parametrize("model", MOCKS)
def test_each_family_gets_images_in_its_own_form_and_a_small_budget_buys_them(serve, monkeypatch, model):
    def texts(value, name=""):
        if isinstance(value, dict | list):
            pairs = value.items() if isinstance(value, dict) else ((name, each) for each in value)
            return [text for key, each in pairs for text in texts(each, key)]
        return [value] if isinstance(value, str) and name not in ("url", "image_url", "data") else []

    def answer(body):
        raw = MOCKS[model](lambda _, called: "Seen." if called else [("look", {})], body)
        if "choices" in raw.body:
            raw.body["usage"]["prompt_tokens"] = 2000
        return raw

    monkeypatch.setenv(f"{model.partition('/')[0].upper()}_API_KEY", "not-a-real-key")
    server = serve(answer)
    spec = {"name": model, "api_base": server.url.removesuffix("/v1"), "price": (10, 1)}
    if "gpt-6" in model:
        spec["name"] = model.replace("/", "/responses/")
    assert run(spec, {"input": PHOTO}, JPEG, budget_usd=0.5).test.arms["react"].troubles == {}
    assert all(b64encode(each).decode() in json.dumps(server.requests[-1]) for each in (PNG, JPEG))
    assert max(map(len, texts(server.requests[-1]))) < 1000
