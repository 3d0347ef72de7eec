from typing import Any

import click

import pgraph
from pgraph.cli.options import batch_options, settings_from
from pgraph.cli.output import deliver, json_option
from pgraph.models import EXAMPLE_MODEL


@click.command(epilog=f"Example: pgraph evolve my_task.py:env --model {EXAMPLE_MODEL} --budget-usd 5")
@click.argument("env")
@batch_options
@json_option
def evolve(env: str, as_json: bool, **options: Any) -> None:
    """Evolve a graph and test it against ReAct.

    ENV is a bundled environment (order-desk, hotpotqa), your own as file.py:name, an experiment's YAML
    file, or a run folder to go on with. With no --model, a small embedded model and the mining refiner are used.
    """
    from pgraph.display.terminal import summary

    deliver(lambda: pgraph.evolve(env, **settings_from(options)), summary, as_json)
