"""A structure's report: one HTML file that needs nothing else, and prints well."""

import io
import os
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TypedDict

import jinja2
from markupsafe import Markup

from fissura.alerts.listing import list_alerts
from fissura.cracks import details, queries
from fissura.cracks.evidence import Crack
from fissura.cracks.panels import EVENTS as EVENT_NAMES
from fissura.cracks.panels import panels
from fissura.cracks.sources import Sources
from fissura.errors import FissuraError
from fissura.imports.ledger import entries
from fissura.lengths import UNITS, Unit
from fissura.media import viewing
from fissura.models import registry
from fissura.naming import page_place, plain
from fissura.store import places
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import ASSESSMENTS, EVENTS, STRUCTURES, Row
from fissura_dashboard import describing, markup

_PHOTO_PX = 1100
_PANEL_INCHES = 9, 3


class Reported(TypedDict):
    report: str


def report(
    structure: str,
    file: str | os.PathLike[str] | None = None,
    *,
    units: str = "mm",
    home: HomeLike = None,
) -> Reported:
    """Write the report to `file`, or into the home's reports."""
    home = Home.at(home)
    if units not in UNITS:
        raise FissuraError(f"{units!r} is not a unit. Choose from: {', '.join(UNITS)}.")
    path = page_place(file or home.reports / f"structure-{plain(structure.strip())}.html")
    page = report_page(home, structure.strip(), UNITS[units])
    places.make_folder(path.parent)
    places.put(path, page.encode())
    return {"report": str(path)}


def report_page(home: Home, structure: str, unit: Unit) -> str:
    if not (found := next(iter(queries.ranking(home, [structure])), None)):
        raise FissuraError(f"There is no structure {structure!r}.")
    assessed, sources = Snapshot(home, ASSESSMENTS), Sources(home)
    cracks = {crack.crack: crack for crack in sources.cracks([structure], whole=True)}
    sensors, events = details.sensors(home, structure), details.rows_of(home, EVENTS, structure)
    models = {verdict["model"] for crack in cracks.values() for verdict in crack.verdicts}
    template = jinja2.Environment(autoescape=True).from_string(str(markup.asset("report.html")))
    return template.render(
        structure=found,
        stated=next(iter(details.rows_of(home, STRUCTURES, structure)), {}),
        alerts=list_alerts(structure, home=home),
        sections=[
            _section(home, cracks[row["crack"]], sensors, events, unit) | {"row": row}
            for row in found.cracks
            if row["crack"] in cracks
        ],
        imports={row["import_id"]: row["source"] for row in entries(home, structure)},
        models={name: registry.load(home, name).card for name in sorted(filter(None, models))},
        tables={name: covered for name in sources.snapshots if (covered := assessed.mark(name))},
        version=version("fissura"),
        now=datetime.now(UTC),
        event_names=EVENT_NAMES,
        unit=unit,
        markup=markup,
        describing=describing,
    )


def _section(home: Home, crack: Crack, sensors: list[Row], events: list[Row], unit: Unit) -> Row:
    files = sorted(crack.verdicts, key=lambda file: file["time"] or file["recorded_at"])
    photos = [file for file in files if file["kind"] == "photo"]
    # A sound photo of the same crack says less than one that shows it.
    photos = [photo for photo in photos if photo["damaged"]] or photos
    return {
        "charts": _charts(crack, unit),
        "photos": [(photo, _photo(home, photo, unit)) for photo in photos[:1] + photos[1:][-1:]],
        "files": files,
        "measured_by": {width["sha256"]: width["model"] for width in crack.photo_widths},
        "sensors": [row for row in sensors if row["sensor"] in crack.sensors],
        "events": details.events_of(crack, events),
    }


def _charts(crack: Crack, unit: Unit) -> list[Markup]:
    from fissura.cracks.plotting import plot  # Matplotlib is slow to load.

    charts = []
    for panel in panels(crack):
        plot([panel], [panel.source], drawn := io.BytesIO(), "svg", unit, _PANEL_INCHES)
        words = f"{panel.quantity} over time. {panel.source}"
        charts.append(markup.image(drawn.getvalue(), "svg+xml", words, "chart"))
    return charts


def _photo(home: Home, photo: Row, unit: Unit) -> Markup:
    drawn = viewing.picture(home, photo, _PHOTO_PX, describing.is_outlined(photo), unit)
    return markup.image(drawn, "jpeg", photo["path"], "photo")
