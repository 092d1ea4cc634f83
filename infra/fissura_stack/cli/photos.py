"""Commands for markers, and for saying what a photo is of."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

import fissura
from fissura_stack.cli.running import command
from fissura_stack.cli.text import Result


def _printed(result: Result) -> Iterator[str]:
    ids = ", ".join(map(str, result["markers"]))
    yield f"{result['file']} holds marker {ids}. Print it at actual size (100%)."
    yield f"The black square must measure {result['size_mm']:g} mm."


def _unplaced(result: Sequence[Result]) -> Iterator[str]:
    for photo in result:
        marker = "" if photo["marker"] is None else f", marker {photo['marker']}"
        width = "" if photo["width_mm"] is None else f", {photo['width_mm']:.2f} mm"
        yield f"{photo['photo']}  {photo['path']}{marker}{width}"
        for near in photo["nearby"]:
            yield f"  {near['distance_m']} m from {near['structure']} {near['name'] or ''}".rstrip()
    yield (
        "To choose: fissura photos place ID --structure STRUCTURE"
        if result
        else "No measured photo is without a structure."
    )


@command("marker", _printed)
@click.argument("file", required=False)
@click.option("--id", "marker", type=int, help="0 to 999. Default: the first that is not in use.")
@click.option("--count", type=int, default=1, help="How many markers, six to a page.")
@click.option("--structure", help="With --crack: tie photos of this marker to that crack.")
@click.option("--crack")
@click.option("--printed-mm", type=float, help="A tied marker's side, if it did not print at 50.")
def marker(**arguments: Any) -> object:
    """Write a PDF of a marker that gives photos their scale. Default: marker-ID.pdf."""
    return fissura.print_markers(**arguments)


@command("unplaced", _unplaced)
def unplaced(home: str | None) -> object:
    """List photos without a structure, with the structures near where each was taken."""
    return fissura.unplaced_photos(home=home)


@command("place")
@click.argument("photo")
@click.option("--structure")
@click.option("--crack")
@click.option("--mm-per-px", type=float, help="Its scale.")
def place(**arguments: Any) -> object:
    """Give a stored photo, named by id or path, a structure, a crack or a scale."""
    return fissura.place_photo(**arguments)


COMMANDS = (marker, click.Group("photos", [unplaced, place], help="Say what photos are of."))
