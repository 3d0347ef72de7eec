"""Writes reference.md from the commands' help, and the docstrings of the settings and the expression functions."""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path

import click
from pydantic import BaseModel

from pgraph.cli import main
from pgraph.commands.bench.settings import BenchSettings
from pgraph.commands.run.settings import RunSettings
from pgraph.graph.expressions.functions import FUNCTIONS
from pgraph.graph.expressions.methods import DICT_METHODS, LIST_METHODS, TEXT_METHODS
from pgraph.models.spec import ModelSpec
from pgraph.runtime.settings import Settings
from pgraph.runtime.tools.guards import Guards
from pgraph.store.breaker import BreakerRules

PAGE = """\
<!-- `make reference` writes this page from the code. Change the code or docs/reference.py, and not this file. -->

# Reference

## Commands

`pgraph COMMAND --help` lists a command's options. The exit code is 0 if it finished, 1 if it failed, 2 for bad input,
and 3 if it stopped early and can be [resumed](runs.md#resuming).

{commands}

## Settings

Options on the command line, keywords in Python and experiment files all fill the same settings. An option has hyphens
where the setting has underscores. Give a setting that has no option as `--set name=value`, where dots reach into nested
settings. In Python, `pgraph.EvolveOptions` lists the keywords with their types.

```yaml title="experiment.yaml"
env: order-desk              # or my_task.py:env; paths are relative to this file
split: [8, 4, 4]
rounds: 1
model: openai/gpt-6.1-terra
refiner_model:
  name: openai/gpt-6.2-sol
  max_tokens: 32000
```

```sh
pgraph evolve experiment.yaml --seed 1 --set refiner_model.timeout=600
```

`evolve` and `bench` take all of these. `run` takes those that apply to a single episode.

{settings}

### Settings of a model

Each role's [model](models.md) is a name, or a mapping with these keys, as in `--set model.max_tokens=2000`.

{model}

### Settings of the guards

Give the [guards](strict.md) as `--set guards.timeout=5`, or in Python as `guards={{"timeout": 5}}`.

{guards}

### Further settings of `run`

{run}

These are the keys of `breaker_rules`.

{breaker}

### Further settings of `bench`

{bench}

## Functions

In an [expression](graphs.md#expressions), these work as in Python: {pythons}.

{functions}

{methods}
"""


def table(header, rows):
    lines = [f"| {' | '.join(' '.join(cell.split()) for cell in row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def listed(names):
    return ", ".join(f"`{name}`" for name in sorted(names))


def command_row(name, command):
    arguments = command.collect_usage_pieces(click.Context(command))[1:]
    return f"`{' '.join([name, *arguments])}`", inspect.cleandoc(command.help).partition("\n\n")[0]


def settings_table(schema):
    """Of the fields that the class itself declares. One with no docstring is a KeyError."""
    body = ast.parse(inspect.getsource(schema)).body[0].body
    meanings = {
        field.target.id: after.value.value
        for field, after in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
    rows = [
        (f"`{name}`", default_of(schema.model_fields[name]), meanings[name]) for name in inspect.get_annotations(schema)
    ]
    return table(("Setting", "Default", "Meaning"), rows)


def default_of(field):
    value = field.default.name if isinstance(field.default, ModelSpec) else field.default
    if field.is_required() or field.default_factory or isinstance(value, BaseModel) or value in (None, (), [], {}):
        return ""
    if isinstance(value, list):
        return f"`{','.join(value)}`"
    return f"`{value if isinstance(value, str | Path) else json.dumps(value)}`"


def function_row(name, function):
    _budget, *parameters = inspect.signature(function).parameters.values()
    names = [each.name if each.default is each.empty else f"[{each.name}]" for each in parameters]
    return f"`{name}({', '.join(names)})`", function.__doc__


def page():
    own = {name: each for name, each in FUNCTIONS.items() if inspect.isfunction(each) and each.__doc__}
    methods = {"Text": TEXT_METHODS, "Lists": LIST_METHODS, "Dicts": DICT_METHODS}
    return PAGE.format(
        commands=table(("`pgraph ...`", "Use"), [command_row(*each) for each in sorted(main.commands.items())]),
        settings=settings_table(Settings),
        model=settings_table(ModelSpec),
        guards=settings_table(Guards),
        run=settings_table(RunSettings),
        breaker=settings_table(BreakerRules),
        bench=settings_table(BenchSettings),
        pythons=listed(FUNCTIONS.keys() - own.keys()),
        functions=table(("Function", "Value"), [function_row(*each) for each in sorted(own.items())]),
        methods=table(("Of", "Methods"), [(kind, listed(names)) for kind, names in methods.items()]),
    )


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page())
