"""Commands that put data in and take it out."""

from typing import Any

import click

import fissura
import fissura_dashboard
import fissura_jobs
from fissura_stack.cli import register, shared_options, text
from fissura_stack.cli.running import command


@command("ingest", done=("files", "skipped", "understood"))
@click.argument("path")
@click.option("--dataset", help="Default: the name of PATH.")
@shared_options.placing
@click.option("--label", help="The label of every file.")
@click.option("--mm-per-px", type=float, help="The scale of every photo.")
@shared_options.clock
@shared_options.dry_run
@shared_options.ray_address
def ingest(**arguments: Any) -> object:
    """Store the taps and photos of a folder, zip or tar, on a disk or at s3://."""
    return fissura_jobs.ingest(**arguments)


@command("readings", done=("added", "duplicates", "understood"))
@click.argument("files", nargs=-1, required=True)
@click.option("--structure", required=True, help="The structure that the gauges are on.")
@shared_options.logger_columns
@click.option("--afresh", is_flag=True, help="Do not use the options of earlier files like it.")
@click.option(
    "--assess/--no-assess", default=True, help="Leave assessing to the last of several imports."
)
@shared_options.dry_run
def import_readings(**arguments: Any) -> object:
    """Store the readings of logger files (CSV or xlsx), or of a folder of them."""
    return fissura.import_readings(**shared_options.with_columns(arguments))


@command("imports", text.imports)
def imports(home: str | None) -> object:
    """List the imports and ingests, with their ids."""
    return fissura.list_imports(home=home)


@command("withdraw")
@click.argument("which", metavar="ID|FILE")
@click.option("--note", help="Why.")
def withdraw(**arguments: Any) -> object:
    """Hide what a mistaken import, ingest or event added."""
    return fissura.withdraw(**arguments)


@command("status", text.status)
def status(home: str | None) -> object:
    """Show row counts and unresolved alerts."""
    return fissura.status(home=home)


@command("export")
@click.argument("table")
@click.argument("file")
def export(**arguments: Any) -> object:
    """Write a table as .parquet, .csv, .xlsx or .geojson."""
    return fissura.export(**arguments)


@command("report")
@click.argument("structure", metavar="ID")
@click.argument("file", metavar="[FILE.html]", required=False)
@click.option("--units", type=click.Choice(["mm", "in"]), default="mm", help="Default: mm.")
def report(**arguments: Any) -> object:
    """Write a structure's report, by default into the home's reports folder."""
    return fissura_dashboard.report(**arguments)


@command("backup")
@click.argument("target")
def backup(**arguments: Any) -> object:
    """Copy the home, even while it is in use, to a new folder or s3:// address."""
    return fissura.backup(**arguments)


@command("restore")
@click.argument("source")
def restore(**arguments: Any) -> object:
    """Copy a backup to the home, which must be new."""
    return fissura.restore(**arguments)


COMMANDS = (
    ingest,
    click.Group("import", [import_readings, *register.IMPORTS], help="Import files and tables."),
    imports,
    withdraw,
    status,
    export,
    report,
    backup,
    restore,
)
