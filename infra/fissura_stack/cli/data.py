"""Commands that put data in and take it out."""

from typing import Any

import click

import fissura
import fissura_jobs
from fissura_stack.cli import shared_options, text
from fissura_stack.cli.running import command


@command("ingest", done=("files", "skipped", "understood"))
@click.argument("path")
@click.option("--dataset", help="Default: the name of PATH.")
@shared_options.placing
@click.option("--label", help="The label of every file.")
@click.option("--mm-per-px", type=float, help="The scale of every photo.")
@shared_options.clock
@click.option("--dry-run", is_flag=True, help="Show what was understood, and store nothing.")
@shared_options.ray_address
def ingest(**arguments: Any) -> object:
    """Store the taps and photos of a folder, zip or tar."""
    return fissura_jobs.ingest(**arguments)


@command("readings", done=("added", "duplicates"))
@click.argument("files", nargs=-1, required=True)
@click.option("--structure", required=True, help="The structure that the gauges are on.")
@shared_options.logger_columns
def import_readings(files: list[str], structure: str, home: str | None, **columns: Any) -> object:
    """Store the readings of logger files (CSV or xlsx)."""
    how = fissura.Columns(**columns)
    return fissura.import_readings(files, structure=structure, columns=how, home=home)


@command("structure")
@click.argument("structure")
@click.option("--name")
@click.option("--latitude", type=float)
@click.option("--longitude", type=float)
@click.option("--material")
@click.option("--exposure")
def set_structure(**arguments: Any) -> object:
    """Confirm a structure, or change its details."""
    return fissura.set_structure(**arguments)


@command("crack")
@click.argument("structure")
@click.argument("crack")
@click.option("--sensor", help="A gauge that spans this crack.")
@click.option("--width-mm", type=float, help="The crack's width at that gauge's first reading.")
@click.option("--limit-mm", type=float, help="The width above which an alert is raised.")
def set_crack(**arguments: Any) -> object:
    """Confirm a crack, and set its gauge, width at installation or limit."""
    return fissura.set_crack(**arguments)


@command("status", text.status)
def status(home: str | None) -> object:
    """Show row counts and open alerts."""
    return fissura.status(home=home)


@command("export")
@click.argument("table")
@click.argument("file")
def export(**arguments: Any) -> object:
    """Write a table as .parquet, .csv, .xlsx or .geojson."""
    return fissura.export(**arguments)


COMMANDS = (
    ingest,
    click.Group("import", [import_readings], help="Import logger files."),
    click.Group("set", [set_structure, set_crack], help="Describe a structure or a crack."),
    status,
    export,
)
