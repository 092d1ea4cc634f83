"""Commands that describe structures, cracks and events, one at a time or from a table."""

from typing import Any

import click

import fissura
from fissura_stack.cli import shared_options
from fissura_stack.cli.running import command

_DONE = ("added", "duplicates", "understood")
_structure_of_rows = click.option("--structure", help="For rows that name none.")


@command("structure")
@click.argument("structure")
@click.option("--name")
@click.option("--latitude", type=float)
@click.option("--longitude", type=float)
@shared_options.setting
@click.option("--zone", help="Of its loggers' clocks, such as Europe/Paris or +01:00.")
def set_structure(**arguments: Any) -> object:
    """Confirm a structure, or change its details."""
    return fissura.set_structure(**arguments)


@command("crack")
@click.argument("structure")
@click.argument("crack")
@click.option("--sensor", help="A gauge that spans this crack.")
@shared_options.width_and_limit
@click.option("--warning-mm", type=float, help="Your own width above which it warns.")
@click.option("--element", help="What is cracked, such as deck or pier.")
@shared_options.setting
def set_crack(**arguments: Any) -> object:
    """Confirm a crack, and set its gauge, width at installation or limits."""
    return fissura.set_crack(**arguments)


@command("event")
@click.argument("kind", metavar="rezero|calibration|replaced|repair|step")
@click.option("--structure", required=True)
@click.option("--time", required=True, help="When it happened: a date, or a date and a time.")
@click.option("--sensor", help="Default: the only one of the crack or structure.")
@click.option("--crack")
@click.option("--width-mm", type=float, help="The width just after it, if that was measured.")
@click.option("--factor", type=float, help="A calibration's mm for each digit, or each mm as read.")
@click.option("--zero", type=float, help="A calibration's reading at 0 mm.")
@click.option("--quadratic", type=float, help="A calibration's mm for each digit squared.")
@click.option("--mm-per-c", type=float, help="A calibration's correction for temperature.")
@click.option("--replacement", metavar="SENSOR", help="The new sensor, if it has another id.")
@click.option("--note")
@shared_options.clock
def event(**arguments: Any) -> object:
    """Log a re-zero, calibration, replaced sensor or repair, or confirm that a step was real."""
    return fissura.add_event(**arguments)


@command("structures", done=_DONE)
@click.argument("file")
@shared_options.dry_run
def import_structures(**arguments: Any) -> object:
    """Store the structures of a CSV, an xlsx or a National Bridge Inventory file."""
    return fissura.import_structures(**arguments)


@command("cracks", done=_DONE)
@click.argument("file")
@_structure_of_rows
@shared_options.dry_run
def import_cracks(**arguments: Any) -> object:
    """Store a table of cracks, with their sensors, widths at installation and limits."""
    return fissura.import_cracks(**arguments)


@command("events", done=_DONE)
@click.argument("file")
@_structure_of_rows
@shared_options.clock
@shared_options.dry_run
def import_events(**arguments: Any) -> object:
    """Store a table of events."""
    return fissura.import_events(**arguments)


IMPORTS = (import_structures, import_cracks, import_events)
COMMANDS = (
    click.Group("set", [set_structure, set_crack], help="Describe a structure or a crack."),
    event,
)
