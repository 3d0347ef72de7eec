"""`--model embedded:SOURCE`, with a repository or a folder."""

import json
import shutil
from pathlib import Path

import pytest

import pgraph
from pgraph.models.embedded import _load

hub = pytest.importorskip("huggingface_hub")
pytest.importorskip("mistralrs")
pytestmark = pytest.mark.slow

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONFIG = {"num_attention_heads": 2, "hidden_size": 8, "num_hidden_layers": 1, "max_position_embeddings": 64}
ONE_EPISODE = ("evolve", "order-desk", "--rounds", 0, "--split", "0,0,1", "--max-steps", 1)


@pytest.fixture(autouse=True)
def loading(isolated, monkeypatch, tmp_path):
    monkeypatch.setattr("pgraph.models.embedded._load", _load)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))


@pytest.mark.parametrize(
    ("source", "complaint"), [("", "after `embedded:`"), ("./absent", "no model folder at ./absent")]
)
def test_a_source_that_names_nothing_is_refused(cli, source, complaint):
    outcome = cli(*ONE_EPISODE, "--model", f"embedded:{source}")
    assert outcome.exit_code == 2 and complaint in outcome.stderr


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({}, "no config.json"),
        ({"config.json": "{}"}, "lacks 'num_attention_heads'"),
        ({"config.json": json.dumps(CONFIG)}, "no chat template"),
        ({"config.json": json.dumps(CONFIG), "chat_template.jinja": "Hello"}, "no weights"),
        ({"config.json": json.dumps(CONFIG), "chat_template.jinja": "Hello", "model.safetensors": ""}, "Cannot load"),
    ],
)
def test_a_folder_that_does_not_load_says_why(cli, files, complaint):
    Path("mine").mkdir()
    for name, text in files.items():
        Path("mine", name).write_text(text)
    outcome = cli(*ONE_EPISODE, "--model", "embedded:mine")
    assert outcome.exit_code == 2 and complaint in " ".join(outcome.stderr.split())


@pytest.mark.real_model
def test_a_repository_that_does_not_exist_is_named(cli):
    outcome = cli(*ONE_EPISODE, "--model", "embedded:HuggingFaceTB/no-such-model")
    assert outcome.exit_code == 2 and "Cannot load HuggingFaceTB/no-such-model" in outcome.stderr


@pytest.mark.real_model
def test_another_repository_runs():
    result = pgraph.evolve("order-desk", model=f"embedded:{TINY}", rounds=0, split=(0, 0, 1), max_steps=1)
    assert result.calls["solver"] >= 1


@pytest.mark.real_model
def test_a_folders_template_sees_a_fixed_day_and_no_thinking(cli):
    shutil.copytree(hub.snapshot_download(TINY, allow_patterns=["*.json", "model.safetensors"]), "mine")
    Path("mine/chat_template.jinja").write_text(
        "{% generation %}{{ raise_exception(strftime_now('%F') ~ '/' ~ enable_thinking) }}{% endgeneration %}"
    )
    outcome = cli(*ONE_EPISODE, "--model", "embedded:mine")
    assert outcome.exit_code == 2 and "mine@" in outcome.stderr and "2025-07-01/False" in outcome.stderr
