"""The public functions' keywords are typed, and every type that they name can be imported from `pgraph`."""

import inspect
from typing import get_args, get_type_hints, is_typeddict

import pytest

import pgraph
from pgraph.commands.bench.settings import BenchSettings
from pgraph.runtime.settings import Settings


@pytest.mark.parametrize(
    ("options", "settings"), [(pgraph.EvolveOptions, Settings), (pgraph.BenchOptions, BenchSettings)]
)
def test_the_typed_keywords_are_the_settings(options, settings):
    assert options.__optional_keys__ == settings.model_fields.keys()


def functions_of(member):
    if inspect.isfunction(member):
        return [member]
    is_part = member in (pgraph.Refiner, pgraph.Gate, pgraph.Adviser, pgraph.Method, pgraph.Listener, pgraph.Model)
    return [each for name, each in inspect.getmembers(member, inspect.isfunction) if is_part and name[0] != "_"]


def classes_in(hint):
    if isinstance(hint, type) and hint.__module__.startswith("pgraph."):
        yield hint
    inner = get_type_hints(hint).values() if is_typeddict(hint) else get_args(hint)
    for each in inner:
        for part in each if isinstance(each, list) else [each]:
            yield from classes_in(part)


def test_every_type_in_a_public_signature_is_exported():
    public = [getattr(pgraph, name) for name in pgraph.__all__]
    hints = [hint for member in public for each in functions_of(member) for hint in get_type_hints(each).values()]
    named = {each for hint in hints for each in classes_in(hint)}
    assert pgraph.Evidence in named
    assert sorted(f"{each.__module__}.{each.__name__}" for each in named if each not in public) == []
