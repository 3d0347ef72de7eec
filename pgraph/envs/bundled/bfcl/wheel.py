"""The benchmark's wheel, which holds its data, simulators and checkers.

Installing it would pull in PyTorch, so it is only downloaded, and imported as the zip file that it is.
"""

import hashlib
import subprocess
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import ZipFile
from zipimport import zipimporter

from pgraph.documents.files import read_bytes
from pgraph.documents.parser import parse_json
from pgraph.envs.downloads import cache_folder
from pgraph.errors import InputError, lacking_extra

REQUIREMENT = "bfcl-eval==2025.8.6.2"
"""Later releases hold version 4 of the benchmark, whose answers differ."""
FILE_NAME = "bfcl_eval-2025.8.6.2-py3-none-any.whl"
SHA256 = "fdb996ac963ed1c6fce1eb4884053aae4a6de282fb931665a46dbeed204a228d"
_NO_EXTRA = lacking_extra("BFCL", "bfcl")
_NO_WHEEL = f"BFCL's data is absent. Run `pgraph envs --setup bfcl`, or give the file {FILE_NAME} as --data."


def missing() -> str | None:
    return _NO_EXTRA if not find_spec("mpmath") else None if (cache_folder() / FILE_NAME).exists() else _NO_WHEEL


def set_up() -> None:
    """Through pip, so that the user's own package index is the one that is asked."""
    path = cache_folder() / FILE_NAME
    if path.exists() and _is_the_release(path):
        return
    if not find_spec("pip"):
        raise InputError(_NO_EXTRA)
    path.unlink(missing_ok=True)
    download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(path.parent), REQUIREMENT]
    pip = subprocess.run([sys.executable, "-m", "pip", *download], capture_output=True, text=True, check=False)
    if pip.returncode:
        raise InputError(f"pip could not download {REQUIREMENT}:\n{pip.stderr.strip()}")


def find_wheel(data: Path | None) -> Path:
    if not find_spec("mpmath"):
        raise InputError(_NO_EXTRA)
    path = data if data and not data.is_dir() else (data or cache_folder()) / FILE_NAME
    if not path.exists():
        raise InputError(f"{path}: no such file. {_NO_WHEEL}" if data else _NO_WHEEL)
    if not _is_the_release(path):
        raise InputError(f"{path}: this is not the wheel of {REQUIREMENT}. {_NO_WHEEL}")
    return path.resolve()


def _is_the_release(path: Path) -> bool:
    return hashlib.sha256(read_bytes(path)).hexdigest() == SHA256


def records(wheel: Path, name: str) -> list[Any]:
    with ZipFile(wheel) as opened:
        lines = opened.read(f"bfcl_eval/data/{name}").splitlines()
    return [parse_json(line, f"{wheel}/{name}", number) for number, line in enumerate(lines, 1)]


@cache
def module(wheel: Path, name: str) -> Any:
    sys.path.insert(0, str(wheel))
    try:
        imported = import_module(name)
    finally:
        sys.path.remove(str(wheel))
    if not isinstance(imported.__loader__, zipimporter):
        raise InputError(f"This process has already imported another BFCL, from {imported.__file__}.")
    return imported
