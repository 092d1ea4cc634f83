"""Options that several commands take."""

import click

from fissura_stack.cli.running import options

ray_address = click.option(
    "--ray-address", help="A Ray cluster, or 'local' to start one. Default: $RAY_ADDRESS."
)
kafka = click.option("--kafka", required=True, metavar="HOST:PORT", help="The broker.")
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
    click.option("--temperature", metavar="COL", help="The gauges' temperature column."),
    click.option(
        "--driver", "drivers", metavar="COL", multiple=True, help="Another column to keep."
    ),
    click.option("--sensor", help="The gauge's id. Default: its column's name."),
    clock,
)
