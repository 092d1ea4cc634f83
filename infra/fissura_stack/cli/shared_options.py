"""Options that several commands take."""

from dataclasses import fields
from typing import Any

import click

import fissura
from fissura_stack.cli.running import options

ray_address = click.option(
    "--ray-address", help="A Ray cluster, or 'local' to start one. Default: $RAY_ADDRESS."
)
kafka = options(
    click.option("--kafka", required=True, metavar="HOST:PORT", help="The broker."),
    click.option(
        "--kafka-config",
        metavar="FILE",
        help="Client settings, such as TLS and SASL. Default: $FISSURA_KAFKA_CONFIG.",
    ),
)
clock = options(
    click.option("--zone", help="For times without an offset, such as Europe/Paris. Default: UTC."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="For 04.08.21."),
)
placing = options(
    click.option("--layout", help="What folder names mean, such as '{structure}/{date}'."),
    click.option("--structure", help="The structure that the files are of."),
    click.option("--crack", help="The crack that recordings and photos are of."),
)
logger_columns = options(
    click.option("--time", metavar="COL", help="The time column."),
    click.option("--value", "values", metavar="COL", multiple=True, help="A gauge's column."),
    click.option(
        "--unit",
        type=click.Choice(["mm", "um", "cm", "m", "in", "digits", "hz"]),
        help="Of the gauges' columns. Default: as stated, else mm.",
    ),
    click.option("--temperature", metavar="COL", help="The gauges' temperature column, or none."),
    click.option(
        "--driver", "drivers", metavar="COL", multiple=True, help="A cause, such as water level."
    ),
    click.option("--sensor", help="The gauge's id. Default: its column's name."),
    click.option("--sensor-column", metavar="COL", help="The column of ids, in a long file."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The mark, for 1,234."),
    click.option("--sheet", help="Of a workbook. Default: the one that was open."),
    clock,
)
dry_run = click.option(
    "--dry-run", is_flag=True, help="Show what was understood, and store nothing."
)
width_and_limit = options(
    click.option("--width-mm", type=float, help="The crack's width at the gauge's first reading."),
    click.option("--limit-mm", type=float, help="Your own limit. Default: the standard's."),
)
setting = options(
    click.option("--material", help="Such as reinforced, prestressed or steel."),
    click.option("--exposure", help="dry, humid, de-icing, seawater, water-retaining, or XD3 etc."),
    click.option("--standard", help="Of the limits: aashto (the default), eurocode or aci."),
)


def with_columns(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with those of `logger_columns` gathered as `columns`."""
    own = {field.name: arguments.pop(field.name) for field in fields(fissura.Columns)}
    return arguments | {"columns": fissura.Columns(**own)}
