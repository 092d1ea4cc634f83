"""A map in plain HTML, so that it needs no tile server, and stays small however many there are."""

import math
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from fissura.cracks.statuses import STATUSES
from fissura.lengths import MM
from fissura.trends.series import Array
from fissura_dashboard import address, markup
from fissura_dashboard.sites import Site

_SIZE_PX = np.array([460, 280])
_TILE_PX = 256
_CELL_PX = 12
_PIN_PX = np.array([46, 32])
_MOST_ZOOM, _MOST_NAMED = 18, 12
_EQUATOR_KM = 40_075


class View(NamedTuple):
    """Web Mercator, in which the world is a square from 0 to 1. Tiles number its zooms so."""

    zoom: float
    centre: Array

    @property
    def world_px(self) -> float:
        return float(_TILE_PX * 2**self.zoom)

    def pixels(self, world: Array) -> Array:
        return np.asarray((world - self.centre) * self.world_px + _SIZE_PX / 2)

    def href(self, closer: float = 0, at_px: Array = _SIZE_PX / 2) -> str:
        north, east = _degrees(self.centre + (at_px - _SIZE_PX / 2) / self.world_px)
        zoom = min(max(self.zoom + closer, 0), _MOST_ZOOM)
        return address.narrowed(map=f"{zoom:.1f}_{north:.5f}_{east:.5f}")


def chosen_view() -> View | None:
    number = r"(-?\d{1,3}(?:\.\d+)?)"
    if not (parts := re.fullmatch("_".join([number] * 3), address.get("map"))):
        return None
    zoom, north, east = map(float, parts.groups())
    centre = np.clip(_world(np.array([north]), np.array([east]))[0], 0, 1)
    return View(min(max(zoom, 0), _MOST_ZOOM), centre)


def within(listed: pa.Table, view: View) -> pa.Table:
    places = view.pixels(_places(listed))
    return listed.filter(((places >= 0) & (places < _SIZE_PX)).all(axis=1))


def draw(listed: pa.Table, view: View | None) -> Markup:
    """Of a worklist. Structures that lie close share a pin, which shows the most urgent."""
    listed = listed.select(["structure", "name", "status", "latitude", "longitude"])
    placed = listed.filter(pc.field("latitude").is_valid() & pc.field("longitude").is_valid())
    if not len(placed) and view is None:
        return Markup()
    view = view or _fitting(_places(placed))
    site, step = Site.served(), _SIZE_PX / 2
    moves = {"←": (-1, 0), "↑": (0, -1), "↓": (0, 1), "→": (1, 0)}
    controls = [address.link(s, view.href(0, step + step * way)) for s, way in moves.items()]
    controls += [address.link("+", view.href(1)), address.link("−", view.href(-1))]
    parts = [
        *(_tiles(view, site.map_tiles) if site.map_tiles else _graticule(view)),
        _scale_bar(view),
        *_pins(within(placed, view), view),
        markup.element("span", "switch", *controls),
    ]
    unplaced = len(listed) - len(placed)
    notes = [f"{unplaced:,} without a place." if unplaced else None, site.map_credit]
    return markup.element("div", "", markup.element("div", "map", *parts), markup.quiet(*notes))


def _world(north: Array, east: Array) -> Array:
    stretched = np.arcsinh(np.tan(np.radians(np.clip(north, -85, 85))))
    return np.column_stack([east / 360 + 0.5, 0.5 - stretched / (2 * np.pi)])


def _degrees(world: Array) -> tuple[float, float]:
    x, y = np.clip(world, 0, 1)
    return math.degrees(math.atan(math.sinh((0.5 - y) * 2 * np.pi))), (x - 0.5) * 360


def _places(listed: pa.Table) -> Array:
    return _world(listed["latitude"].to_numpy(), listed["longitude"].to_numpy())


def _fitting(world: Array) -> View:
    room = ((_SIZE_PX - [90, 130]) / _TILE_PX / np.maximum(np.ptp(world, axis=0), 1e-9)).min()
    return View(min(max(math.log2(room), 0), 14), (world.min(axis=0) + world.max(axis=0)) / 2)


def _at(place_px: Array) -> str:
    return "left:{:.2f}%;top:{:.2f}%".format(*(100 * place_px / _SIZE_PX))


def _groups(places: Array) -> dict[int, int]:
    """The first of each group of places whose pins would overlap, and how many it has."""
    _, firsts, counts = np.unique((places // _CELL_PX) @ [1, 1000], True, return_counts=True)
    groups: dict[int, int] = {}
    for first, count in sorted(zip(firsts.tolist(), counts.tolist(), strict=True)):
        apart = (np.abs(places[list(groups)] - places[first]) / _PIN_PX).max(axis=1)
        joins = list(groups)[apart.argmin()] if (apart < 1).any() else first
        groups[joins] = groups.get(joins, 0) + count
    return groups


def _pins(listed: pa.Table, view: View) -> list[Markup]:
    places = view.pixels(_places(listed))
    pins, groups = [], _groups(places)
    rows = listed.take(list(groups)).to_pylist() if groups else []
    for row, (first, count) in zip(rows, groups.items(), strict=True):
        look, sign = markup.LOOKS[row["status"]]
        words = f"{row['structure']} {row['name'] or ''}: {STATUSES[row['status']]}"
        href, label = address.to(structure=row["structure"]), None
        if count > 1:
            href, sign = view.href(2, places[first]), f"{sign} {count}"
            words = f"{count} structures. The most urgent is {words}"
        elif len(rows) <= _MOST_NAMED:
            label = markup.element("b", "", row["structure"][:18])
        pin = markup.joined([markup.element("span", f"badge {look}", sign), label])
        link = Markup('<a class="pin" style="{}" href="{}" title="{}">{}</a>')
        pins.append(link.format(_at(places[first]), href, words, pin))
    return pins


def _round(most: float) -> float:
    decade = 10.0 ** math.floor(math.log10(most))
    return max(step * decade for step in (1, 2, 5) if step * decade <= most * 1.001)


def _graticule(view: View) -> list[Markup]:
    half = _SIZE_PX / 2 / view.world_px
    (north, west), (south, east) = _degrees(view.centre - half), _degrees(view.centre + half)
    step, lines = _round((east - west) / 3), []
    line = Markup('<div class="{}" style="{}">{:g}°{}</div>')
    for degrees in np.arange(math.ceil(west / step), east / step) * step:
        x = view.pixels(_world(np.zeros(1), np.array([degrees])))[0] * [1, 0]
        lines.append(
            line.format("meridian", _at(x), abs(round(degrees, 5)), "EW"[int(degrees < 0)])
        )
    step = _round(max(north - south, 1e-6) / 2)
    for degrees in np.arange(math.ceil(south / step), north / step) * step:
        y = view.pixels(_world(np.array([degrees]), np.zeros(1)))[0] * [0, 1]
        lines.append(
            line.format("parallel", _at(y), abs(round(degrees, 5)), "NS"[int(degrees < 0)])
        )
    return lines


def _tiles(view: View, pattern: str) -> list[Markup]:
    zoom = round(view.zoom)
    count, half = 2**zoom, _SIZE_PX / 2 / view.world_px
    first, last = np.clip([view.centre - half, view.centre + half], 0, 1 - 1e-12) * count // 1
    size = "width:{:.2f}%;height:{:.2f}%".format(*(100.2 * view.world_px / count / _SIZE_PX))
    return [
        Markup('<img class="tile" alt="" style="{};{}" src="{}">').format(
            _at(view.pixels(np.array([x, y]) / count)),
            size,
            pattern.replace("{z}", str(zoom)).replace("{x}", str(x)).replace("{y}", str(y)),
        )
        for x in range(int(first[0]), int(last[0]) + 1)
        for y in range(int(first[1]), int(last[1]) + 1)
    ]


def _scale_bar(view: View) -> Markup:
    name, km = ("km", 1) if address.unit() == MM else ("mi", 1.609344)
    a_pixel = _EQUATOR_KM / km * math.cos(math.radians(_degrees(view.centre)[0])) / view.world_px
    length = _round(110 * a_pixel)
    bar = Markup('<div class="scale" style="width:{:.1f}%">{:g} {}</div>')
    return bar.format(100 * length / a_pixel / _SIZE_PX[0], length, name)
