import json
from pathlib import Path

import pytest

from experiments import data
from pgraph.errors import InputError
from tests.support.archives import serving_zip
from tests.support.benchmarks import hosting, standing_in
from tests.support.gold import load


def test_hotpotqas_records_are_fetched_once_and_without_the_one_left_out(monkeypatch):
    with hosting(".") as server:
        for name, source in data.HOTPOTQA.items():
            ids = [f"{name}-1", data.LEFT_OUT, f"{name}-2"]
            records = [{"_id": each, "question": f"{each}?", "answer": "a", "context": []} for each in ids]
            Path(name).write_text("\n".join(map(json.dumps, records)))
            monkeypatch.setitem(data.HOTPOTQA, name, standing_in(source, server, Path(name)))
        assert data.hotpotqa() == data.hotpotqa() and len(server.asked) == 2
    assert list(map(len, load("hotpotqa", data.hotpotqa())[1])) == [1, 1, 2]


def test_alfworlds_games_are_given_only_if_they_are_the_pinned_ones(monkeypatch, tmp_path):
    game = "valid_unseen/kind/trial/game.tw-pddl"
    Path("pinned", game).parent.mkdir(parents=True)
    Path("pinned", game).write_text("{}")
    monkeypatch.setattr(data, "ALFWORLD_SHA256", data.games_digest(Path("pinned")))
    with serving_zip(tmp_path, {data.ALFWORLD_GAMES + game: "{}", "other/file": ""}) as url:
        monkeypatch.setattr(data, "ALFWORLD_URL", url)
        folder = data.alfworld()
    (folder / game).write_text("[]")
    with pytest.raises(InputError, match="not the games of the figures"):
        data.alfworld()
