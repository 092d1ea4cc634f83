"""The alert commands."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

import fissura
from fissura_stack.cli import text
from fissura_stack.cli.running import command

_structure = click.option("--structure", help="Default: all.")


def _history_lines(changes: Sequence[text.Result]) -> Iterator[str]:
    for c in changes:
        what = f"{c['kind']} of {c['structure']} / {c['crack']}: {c['change']}"
        yield f"{c['time'][:16]}  {what} ({c['by']}){': ' + c['note'] if c['note'] else ''}"


@command("list", text.alerts)
@_structure
@click.option("--resolved", is_flag=True, help="Also those that are over.")
def list_alerts(**arguments: Any) -> object:
    """List the alerts, most urgent first."""
    return fissura.list_alerts(**arguments)


@command("acknowledge", lambda result: [f"Acknowledged {len(result['acknowledged'])} alert(s)."])
@click.argument("structure")
@click.argument("crack", required=False)
@click.option("--kind", help="Default: all kinds.")
@click.option("--note", help="What was done, or is planned.")
@click.option("--by", help="Default: $USER.")
def acknowledge(**arguments: Any) -> object:
    """Stop the alerts of a structure, or of one crack, from paging unless they get worse."""
    return fissura.acknowledge(**arguments)


@command("history", _history_lines)
@_structure
def history(**arguments: Any) -> object:
    """Show who did what to which alert, newest first."""
    return fissura.alert_history(**arguments)


alerts = click.Group("alerts", [list_alerts, acknowledge, history], help="See and answer alerts.")
