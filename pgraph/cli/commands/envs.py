from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pgraph.cli.output import deliver, json_option

if TYPE_CHECKING:
    from pgraph.api.environments import Listing


@click.command(epilog="Example: pgraph envs --setup humaneval")
@click.option("--setup", "name", metavar="NAME", help="Download or install what this environment needs.")
@click.option("--rules", metavar="NAME", help="Print the rules that this environment leaves an agent to find.")
@click.option("--seed", default=0, help="With --rules: the run's seed, or its --split-seed.")
@click.option("--data", type=click.Path(path_type=Path), help="With --rules: the run's data.")
@json_option
def envs(name: str | None, rules: str | None, seed: int, data: Path | None, as_json: bool) -> None:
    """List the bundled environments, and what each still needs."""
    from pgraph.api.environments import list_environments, set_up_environment, true_rules

    if rules:
        deliver(lambda: true_rules(rules, data, seed), lambda found: found.text.splitlines(), as_json)
    else:
        deliver(lambda: list_environments() if name is None else set_up_environment(name), _lines, as_json)


def _lines(listing: "Listing") -> Iterator[str]:
    width = max(len(env.name) for env in listing.environments)
    for env in listing.environments:
        yield f"{env.name:{width}}  {'ready' if env.ready else 'not ready':9}  {env.description}"
        if env.variants:
            yield f"{'':{width + 11}}  Variants: {', '.join(env.variants)}"
        if env.missing:
            yield f"{'':{width + 11}}  {env.missing}"
