from typing import Any

import click

import pgraph
from pgraph.cli.options import batch_options, settings_from
from pgraph.cli.output import deliver, json_option
from pgraph.models import EXAMPLE_MODEL


@click.command(epilog=f"Example: pgraph bench hotpotqa --methods all --model {EXAMPLE_MODEL} --budget-usd 50")
@click.argument("env")
@click.option("--methods", metavar="A,B,...", help="The methods to compare.  [default: react,pgraph]")
@click.option("--models", metavar="M,M,...", help="Several solver models, each with its own table.")
@click.option("--seeds", metavar="N,N,...", help="Train and test under each, and show the mean and spread.")
@click.option("--graphs-from", metavar="RUN", help="Test the graphs that another solver learned there, seed by seed.")
@click.option("--repeats", type=int, help="How often each test task is run.  [default: 1]")
@click.option("--advice-tokens", type=int, help="The most that a baseline may add to a request.  [default: 2000]")
@click.option("--only", metavar="ENV,...", help="Run only these of an experiment file's environments.")
@click.option("--estimate", "estimate_only", is_flag=True, help="Print the expected calls and cost, and stop.")
@batch_options
@json_option
def bench(env: str, as_json: bool, **options: Any) -> None:
    """Compare methods on the same solver, tasks and training runs.

    ENV is a bundled environment, your own as file.py:name, or an experiment's YAML file.

    \b
    Methods:
      all         react, memorybank, rap, expel, autoguide, awm, knowagent, guide-only, static, pgraph
      gepa        the gepa package optimizes the system prompt (an extra)
      script      the refiner's model writes a Python policy in place of a graph
      ablations   whole-raw, whole-generated, local-raw, local-generated
      strict      the graph binds, and the model only chooses
      planned     the graph advises a planner
      your own    file.py:Name, a subclass of pgraph.Method
    """
    from pgraph.display.bench.tables import summary

    deliver(lambda: pgraph.bench(env, **settings_from(options)), summary, as_json)
