import os
import signal
import sys
from contextlib import suppress
from threading import Event
from typing import Any

import click

from pgraph.cli.output import deliver


@click.command(epilog="Example: pgraph proxy runs/desk/graph.yaml --model openai/gpt-6.1-terra")
@click.argument("graph")
@click.option("--model", metavar="M", required=True, help="Gets every request, whichever model the agent names.")
@click.option("--api-base", metavar="URL", help="The model's server.")
@click.option("--guide-model", metavar="M", help="Asked at forks.  [default: list the options]")
@click.option("--port", type=click.IntRange(0, 65535), default=8642, show_default=True, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--reads", multiple=True, metavar="TOOL", help="It only reads, so an automatic step may repeat its call.")
@click.option("--advice-only", is_flag=True, help="Make no automatic step, and refuse no call.")
@click.option("--out", metavar="DIR", help="Keep the conversations there, as logs for `learn`.")
def proxy(graph: str, **options: Any) -> None:
    """Stand between an agent and its model, with a graph's advice, automatic steps and preconditions.

    It speaks OpenAI's Chat Completions and Responses, and Anthropic's Messages. Clients need its key, which is
    taken from PGRAPH_PROXY_KEY, or else made and printed.
    """
    click.echo("Starting the proxy...", err=True)  # before the imports, which take seconds
    from pgraph.api.proxy import KEY_VARIABLE
    from pgraph.api.proxy import proxy as serving

    output = sys.stdout

    def work() -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), serving(graph, **options) as (url, key):
            shown = f"${KEY_VARIABLE}" if os.environ.get(KEY_VARIABLE, "").strip() else key
            click.echo(f"export OPENAI_BASE_URL={url} OPENAI_API_KEY={shown}", output)
            click.echo(f"export ANTHROPIC_BASE_URL={url.removesuffix('/v1')} ANTHROPIC_API_KEY={shown}", output)
            click.echo(f"The proxy is listening at {url}. Ctrl-C ends it.", err=True)
            Event().wait()

    deliver(work, lambda _: ())
