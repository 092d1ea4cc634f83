"""Simulated photos of walls, small enough to be quick."""

from dataclasses import replace
from functools import cache

from benchmarks import rendering
from benchmarks.rendering import Camera, Wall

CAMERA = Camera(size=(1300, 800), aim=(-22, 0))


@cache
def photo(width_mm=0.5, *, exif=b"", **settings):
    """`settings` are those of a `Wall` and of a `Camera`."""
    camera = {name: settings.pop(name) for name in list(settings) if hasattr(CAMERA, name)}
    return rendering.photo(Wall(width_mm, **settings), replace(CAMERA, **camera), exif)
