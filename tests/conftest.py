import gc
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from pgraph.cli import main
from tests.support.server import serving

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full garbage collection goes through every module and test


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch):
    """Each test works in its own folder, with no real key and no real model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))]:
        monkeypatch.delenv(name)
    if "real_model" not in request.keywords:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setattr("pgraph.models.embedded._load", lambda *_: pytest.fail("a unit test loaded the real model"))


@pytest.fixture
def cli():
    """Runs `pgraph ...` in process. An exception that would be a traceback fails the test."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda script: stack.enter_context(serving(script))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real benchmark records: $PGRAPH_TEST_DATA, or shared/data beside the checkout."""
    folder = Path(os.environ.get("PGRAPH_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real benchmark records are absent; datasets/README.md says where they come from")
    return folder


@pytest.fixture
def figures():
    """For the test of figures, in a file that has `no_figures`."""


@pytest.fixture
def no_figures(request, monkeypatch):
    if "figures" not in request.fixturenames:
        monkeypatch.setattr("pgraph.display.bench.figures.write_figures", lambda result: [])
