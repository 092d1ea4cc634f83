"""Commands that serve until they are stopped."""

from dataclasses import fields
from typing import Any

import click

import fissura_dashboard
import fissura_stack
from fissura_stack.cli import text
from fissura_stack.cli.running import command, options

_PORT = click.IntRange(1, 65535)
_port = click.option("--port", type=_PORT, help="For the pages. Default: 8501, or a free one.")
_ports = options(_port, click.option("--metrics-port", type=_PORT, help="Default: 9464."))
_site = options(
    click.option("--address", default="127.0.0.1", help="For the pages. Another needs --access."),
    click.option("--access", metavar="FILE", help="Who may sign in, and how."),
    click.option("--map-tiles", metavar="URL", help="A tile server, with {z}, {x} and {y}."),
    click.option("--map-credit", metavar="TEXT", help="Whom the map credits for those tiles."),
)


def _with_site(arguments: dict[str, Any]) -> dict[str, Any]:
    own = {field.name: arguments.pop(field.name) for field in fields(fissura_dashboard.Site)}
    return arguments | {"site": fissura_dashboard.Site(**own)}


@command("demo", text.status)
@click.option("--no-serve", is_flag=True, help="Stop when every stage has run.")
@_ports
def demo(no_serve: bool, **arguments: Any) -> object:
    """Run simulated bridges through every stage, in ./fissura-demo, then serve them."""
    return fissura_stack.demo(serve=not no_serve, **arguments)


@command("dashboard", text.status)
@_port
@_site
def dashboard(**arguments: Any) -> object:
    """Serve the pages."""
    return fissura_stack.dashboard(**_with_site(arguments))


@command("up", text.status)
@_ports
@_site
@click.option("--kafka", metavar="HOST:PORT", help="Also consume from this broker.")
@click.option("--prometheus", is_flag=True, help="Also run Prometheus and Alertmanager from PATH.")
def up(**arguments: Any) -> object:
    """Serve the pages, and /metrics on this machine."""
    return fissura_stack.up(**_with_site(arguments))


COMMANDS = (demo, dashboard, up)
