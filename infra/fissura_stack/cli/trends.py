"""The command that analyses one logger file."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

import fissura
from fissura_stack.cli import shared_options, text
from fissura_stack.cli.running import command

_MOST_ALARMS = 15


def _described(result: Sequence[text.Result]) -> Iterator[str]:
    yield from text.remarks(result[0])
    if missing := result[0]["missing"]:
        yield f"{missing:,} cell(s) have no value."
    for gauge in result:
        span = f"{gauge['readings']:,} readings, {gauge['first'][:10]} to {gauge['last'][:10]}"
        yield f"\n{gauge['column']}: {gauge['status'].replace('_', ' ')} ({span})"
        yield f"  {gauge['reasons']}"
        if (earlier := len(gauge["alarms"]) - _MOST_ALARMS) > 0:
            yield f"  {earlier} earlier alarm(s), which --json lists, then:"
        for alarm in gauge["alarms"][-_MOST_ALARMS:]:
            yield f"  {alarm['time'][:10]}  {alarm['kind']:12}  {alarm['reason']}"


@command("trend", _described)
@click.argument("file")
@shared_options.logger_columns
@shared_options.width_and_limit
@shared_options.setting
@click.option("--factor", type=float, help="The mm for each digit of a vibrating wire.")
@click.option("--events", metavar="FILE", help="A table of re-zeros, calibrations and repairs.")
@click.option("--plot", metavar="FILE", help="Draw it, as .png, .svg or .pdf.")
@click.option("--series", metavar="FILE", help="Write the corrected series, as .csv or .xlsx.")
def trend(file: str, home: str | None, **arguments: Any) -> object:
    """Say whether the cracks of a logger file are growing, and store nothing."""
    return fissura.trend(file, **shared_options.with_columns(arguments))
