"""The options that fill `Settings`, shared by the commands that take them."""

from collections.abc import Callable
from typing import Any

import click

from pgraph.errors import InputError
from pgraph.models import EXAMPLE_MODEL
from pgraph.runtime import modes

Decorator = Callable[[Any], Any]

_MODEL_HELP = f"A litellm name such as {EXAMPLE_MODEL}, `embedded`, `external`, `command:PROGRAM` or `none`."
_ARGUMENTS = ("tools", "input", "request", "progress", "listener")
"""The API takes these beside the settings."""


def together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _columns(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any] | None:
    columns: dict[str, list[str]] = {}
    for pair in pairs:
        field, _, name = pair.partition("=")
        if not name:
            raise click.BadParameter(f"give FIELD=NAME, such as input=question, not {pair!r}.")
        columns.setdefault(field, []).append(name)
    return {field: names[0] if len(names) == 1 else names for field, names in columns.items()} or None


data_options = together(
    click.option("--data", metavar="PATH", help="The environment's tasks or records."),
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=NAME",
        callback=_columns,
        help="The column that is the tasks' input, facts, answer, id or split. Repeat it for more.",
    ),
)

model_options = together(
    click.option("--model", metavar="M", help=_MODEL_HELP),
    click.option("--api-base", metavar="URL", help="A server for every role, such as http://localhost:8000/v1."),
    click.option("--price", metavar="IN,OUT", help="Dollars for a million tokens of --model, if litellm has no price."),
    click.option("--max-calls", type=int, help="A hard limit on model calls, over all roles, retries included."),
    click.option("--budget-usd", type=float, help="A hard limit on dollars, over all roles."),
    click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any other setting, by its path."),
)


def mode_options(default: str) -> Decorator:
    return together(
        click.option(
            "--mode",
            type=click.Choice(modes.NAMES),
            help=f"The graph advises a solver, advises a planner, or binds.  [default: {default}]",
        ),
        click.option("--review", is_flag=True, default=None, help="The model judges a result before the episode ends."),
        click.option("--router-model", metavar="M", help="For --mode planned.  [default: --model]"),
        click.option("--planner-model", metavar="M", help="For --mode planned.  [default: --model]"),
        click.option("--validator-model", metavar="M", help="For --mode planned or --review.  [default: --model]"),
    )


_GUARDS = ("max_tokens", "max_usd", "max_seconds", "workspace")
guard_options = together(
    click.option("--max-steps", type=int, help="An episode's limit. Reaching a limit ends it and rolls it back."),
    click.option("--max-tokens", type=int, help="An episode's limit."),
    click.option("--max-usd", type=float, help="An episode's limit."),
    click.option("--max-seconds", type=float, help="An episode's limit, without the time that it waits for a person."),
    click.option("--workspace", metavar="DIR", help="Tools' paths must stay inside it.  [default: .]"),
)

batch_options = together(
    data_options,
    click.option("--split", metavar="TRAIN,VAL,TEST", help="How many tasks each split has."),
    click.option("--simulated", is_flag=True, default=None, help="The environment's tools change nothing real."),
    click.option(
        "--graph", metavar="FILE", help="The starting graph, or `expert` or `learned`.  [default: Start -> End]"
    ),
    click.option("--start-from", metavar="DIR", help="A run whose graph, rejections and stored replies to start from."),
    click.option("--rounds", type=int, help="Rounds of evolution; 0 only evaluates."),
    click.option("--batch", type=int, help="Training tasks in a round."),
    click.option("--once", is_flag=True, default=None, help="Build the graph in one round, with no gate."),
    mode_options("advised"),
    click.option("--seed", type=int, help="Fixes the order of training and the exploration.  [default: 0]"),
    click.option("--split-seed", type=int, help="Fixes which tasks are in each split.  [default: --seed]"),
    click.option("--protocol", type=click.Choice(["default", "paper"]), help="`paper` is the method as published."),
    click.option("--refiner", metavar="model|mine|FILE.py:NAME", help="[default: model; mine if embedded or none]"),
    click.option("--gate", metavar="FILE.py:NAME", help="A gate of your own."),
    click.option("--adviser", metavar="FILE.py:NAME", help="An adviser of your own."),
    click.option("--revisions", type=int, help="The most revisions in a round, by a refiner with no workbench."),
    click.option("--max-refiner-calls", type=int, help="Training ends after this many replies of the refiner model."),
    click.option("--training-tokens", type=int, help="A hard limit on the tokens of training, for each method."),
    click.option("--training-steps", type=int, help="A hard limit on the steps of training and validation episodes."),
    click.option("--advice-only", is_flag=True, default=None, help="No automatic steps and no preconditions."),
    click.option("--no-test", "test", flag_value=False, default=None, help="Leave the test split sealed."),
    model_options,
    click.option("--guide-model", metavar="M", help="[default: --model]"),
    click.option("--refiner-model", metavar="M", help="[default: --model]"),
    click.option("--judge-model", metavar="M", help="For environments that a model scores.  [default: --model]"),
    click.option("--user-model", metavar="M", help="For environments with a simulated user.  [default: --model]"),
    guard_options,
    click.option("--concurrency", type=int, help="Episodes at once.  [default: 8]"),
    click.option("--workers", type=int, help="Run tools and scoring in this many local processes, on Dask."),
    click.option("--scheduler", metavar="ADDRESS", help="Run them on the Dask cluster at this address."),
    click.option(
        "--out",
        metavar="DIR",
        help="The run folder. Give an existing one to resume.  [default: new, in runs/]",
    ),
    click.option("--reuse", metavar="DIR", help="A run folder whose stored replies this run starts from."),
)


def settings_from(options: dict[str, Any]) -> dict[str, Any]:
    """Options as keywords for the API. `--set model.params.top_p=0.9` reaches into nested settings."""
    from pgraph.documents.parser import parse_yaml
    from pgraph.documents.schema import merged

    settings = {name: value for name, value in options.items() if value is not None and name != "assignments"}
    if guards := {name: settings.pop(name) for name in _GUARDS if name in settings}:
        settings["guards"] = guards
    for assignment in options.get("assignments", ()):
        path, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {assignment!r}.")
        if path.partition(".")[0] in _ARGUMENTS:
            raise InputError(f"--set {path}: that is no setting.")
        value = parse_yaml(text.encode(errors="replace"), f"--set {path}")
        for key in reversed(path.split(".")):
            value = {key.replace("-", "_") if key == path.split(".")[0] else key: value}
        settings = merged(settings, value)
    return settings
