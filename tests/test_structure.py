"""The promises of the code's layout."""

import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import pgraph

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("top", ["pgraph", "tests", "experiments"])
def test_no_folder_has_more_than_twenty_files(top):
    sizes = {folder: len(files) for folder, _, files in os.walk(ROOT / top) if "__pycache__" not in folder}
    assert len(sizes) > 1
    assert {folder: size for folder, size in sizes.items() if size > 20} == {}


def test_no_two_public_classes_share_a_name():
    """The driver of scripts is a program of its own, which cannot import the ToolError that it offers."""
    homes = defaultdict(list)
    for file in set((ROOT / "pgraph").rglob("*.py")) - {ROOT / "pgraph/commands/bench/baselines/script/driver.py"}:
        for name in re.findall(r"^class ([A-Z]\w*)[(:]", file.read_text("utf-8"), re.MULTILINE):
            homes[name].append(file)
    assert homes["Graph"] == [ROOT / "pgraph/graph/schema.py"]
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


@pytest.mark.slow
def test_no_module_imports_itself_by_way_of_others():
    """Imports inside functions count, and so do those for type checking."""
    import grimp

    imports = grimp.build_graph("pgraph", cache_dir=None)
    needs = {module: imports.find_modules_directly_imported_by(module) for module in imports.modules}
    order = list(TopologicalSorter(needs).static_order())  # its CycleError names the modules
    assert order.index("pgraph.results.bench") < order.index("pgraph.display.results")


STUBBORN = """
from pgraph.runtime.mode import ModeSpec

MODE = ModeSpec(lambda parts: parts.solver, wording="This agent never gives up.")
"""
TRIAL = """
import pgraph
from pgraph.cli import main
from tests.support.parcels import HELPFUL, environment, evolve, prompts

for protocol in ("default", "paper"):
    result, model = evolve(HELPFUL, mode="stubborn", protocol=protocol, out=protocol)
    assert result.test.graph == 1 and "This agent never gives up." in prompts(model, "refiner")[0]
pgraph.bench(environment(), model=model, methods="stubborn", estimate_only=True)
main(["evolve", "--help"])
"""


@pytest.mark.slow
def test_a_new_mode_is_one_new_file(tmp_path):
    package = Path(pgraph.__file__).parent
    copy = shutil.copytree(package, tmp_path / "pgraph")
    (copy / "runtime" / "modes" / "stubborn.py").write_text(STUBBORN)
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(package.parent)])}
    done = subprocess.run([sys.executable, "-c", TRIAL], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "--mode [advised|planned|strict|stubborn]" in done.stdout
