"""Files are dropped in, shown as they were understood, and only then stored."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

import streamlit as st
from markupsafe import Markup
from streamlit.runtime.scriptrunner import get_script_run_ctx

import fissura
from fissura.errors import FissuraError
from fissura.media.archives import Upload
from fissura.media.descriptions import Options
from fissura.media.uploading import ingest_uploads
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura_dashboard import address, changes, fields, layout, markup
from fissura_dashboard.bundles import unbundled

Result = Mapping[str, Any]
# One for each call that the files take. Each is given `dry_run`.
Imports = list[Callable[..., Result]]

_ABOUT = {
    "readings": "Campbell, HOBO or Worldsensing downloads, or any CSV or xlsx with a time column.",
    "media": "photos, tap recordings, or a zip or tar of them, with or without a manifest.csv.",
    "structures": "an NBI file, or a CSV or xlsx of id, name, latitude, longitude, material…",
    "cracks": "a CSV or xlsx of structure, crack, sensor, width_mm, limit_mm…",
    "events": "a CSV or xlsx of structure, sensor or crack, time, kind, note…",
}
_MOST_NOTES = 12
_LEFT_OUT = ("import_id", "whole_day", "state")
_COUNTED = {"added": "added", "files": "stored", "corrected": "corrected", "missing": "missing"}
_COUNTED |= {
    "duplicates": "already there",
    "skipped": "already there",
    "ignored": "of another kind",
}


def show(home: Home, kind: str) -> None:
    # A new key is the only way to empty an uploader.
    stored: list[list[Result]] = st.session_state.setdefault(f"stored {kind}", [])
    key = f"upload {kind} {len(stored)}"
    dropped = st.file_uploader(
        layout.literal(f"Drop in {_ABOUT[kind]}"), accept_multiple_files=True, key=key
    )
    uploads = [one for file in dropped for one in unbundled(file.name, file.getvalue())]
    if not uploads:
        if stored:
            _outcome(stored[-1], kind)
        return
    if not (imports := _imports(home, kind, uploads)):
        layout.say("Choose the structure that the gauges are on.")
        return
    try:
        previews = [one(dry_run=True) for one in imports]
    except FissuraError as error:
        layout.show(markup.element("p", "problem", changes.for_pages(str(error))))
        return
    understood = [row for preview in previews for row in preview["understood"]]
    names = dict.fromkeys(n for row in understood for n in row if row[n] is not None)
    columns = {
        name.replace("_", " ").capitalize(): partial(_cell, name)
        for name in names
        if name not in _LEFT_OUT
    }
    rows = [{name: row.get(name) for name in names} for row in understood]
    layout.table("What was understood", "understood", rows, columns, "Nothing.", size=8)
    _remarks(previews)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Store", type="primary", disabled=not understood):
            with st.spinner("Storing and assessing…"):
                changes.submit(
                    lambda: stored.append(_store(imports)), lambda _: _counts(stored[-1])
                )
        layout.say("Nothing is stored yet.")


def _store(imports: Imports) -> list[Result]:
    """Streamlit would keep each upload in memory until the visitor closes the tab."""
    results = [one(dry_run=False) for one in imports]
    if run := get_script_run_ctx():
        run.uploaded_file_mgr.remove_session_files(run.session_id)
    return results


def _imports(home: Home, kind: str, uploads: list[Upload]) -> Imports:
    if kind == "readings":
        structure, options = fields.structure(home), _logger_options()
        read = partial(fissura.import_readings, structure=structure or "", **options, home=home)
        return [partial(read, upload) for upload in uploads if structure]
    if kind == "media":
        return [_media(home, uploads)]
    if kind == "events":
        with st.container(horizontal=True):
            clock = _clock()
        return [partial(fissura.import_events, one, **clock, home=home) for one in uploads]
    lists = fissura.import_structures if kind == "structures" else fissura.import_cracks
    return [partial(lists, upload, home=home) for upload in uploads]


def _clock() -> Row:
    return {
        "zone": fields.text("Zone", help="For times without an offset, such as Europe/Paris."),
        "date_order": fields.choice("Date order", ["dmy", "mdy", "ymd"]),
    }


def _logger_options() -> Row:
    """Each is named as the command's option, which is what the messages name."""

    def columns(label: str, about: str) -> tuple[str, ...]:
        typed = st.multiselect(label, [], help=about, accept_new_options=True, placeholder="Type")
        return tuple(typed)

    with st.expander("If it is not read correctly"):
        with st.container(horizontal=True):
            given: Row = {
                "time": fields.text("Time", help="The time column."),
                "values": columns("Value", "The gauges' columns."),
                "unit": fields.choice("Unit", ["mm", "um", "cm", "m", "in", "digits", "hz"]),
                "temperature": fields.text("Temperature", help="Its column, or none."),
                "drivers": columns("Driver", "The columns of other causes, such as a water level."),
            }
        with st.container(horizontal=True):
            given["sensor"] = fields.text("Sensor", help="The gauge's id, else its column's name.")
            given["sensor_column"] = fields.text("Sensor column", help="The column of gauges' ids.")
            given["decimal"] = fields.choice("Decimal", ["point", "comma"])
            given |= _clock() | {"sheet": fields.text("Sheet")}
        afresh = st.checkbox("Afresh", help="Do not use the options of earlier files like it.")
    return {"columns": fissura.Columns(**given), "afresh": afresh}


def _media(home: Home, uploads: list[Upload]) -> Callable[..., Result]:
    with st.container(horizontal=True):
        given: Row = {"structure": fields.structure(home), "crack": fields.text("Crack")}
        about = "Without it, a printed marker in the photo gives the scale."
        given["mm_per_px"] = fields.length("One pixel", help=about)
    with st.expander("Labels, folders and times"), st.container(horizontal=True):
        dataset = fields.text("Dataset", "uploads", "A model is trained on one dataset.")
        given["label"] = fields.text("Label", help="Of every file, for training.")
        given["layout"] = fields.text("Layout", help="What folders mean: {structure}/{date}.")
        given |= _clock()
    given["zone"] = given["zone"] or "UTC"
    return partial(ingest_uploads, home, uploads, dataset or "", Options(**given))


def _cell(name: str, row: Row) -> object:
    value = row[name]
    if name in ("time", "first", "last"):
        return markup.minute(value and datetime.fromisoformat(value).astimezone(UTC))
    return f"{value:,}" if name == "readings" else value


def _remarks(results: list[Result]) -> None:
    notes = [note for result in results for note in result.get("notes", ())]
    rejected = [
        f"Not read: {reject['path']}: {reject['reason']}"
        for result in results
        for reject in result["rejected"]
    ]

    def lines(said: list[str]) -> list[Markup]:
        more = [f"And {len(said) - _MOST_NOTES:,} more."] * bool(said[_MOST_NOTES:])
        return [markup.element("div", "", changes.for_pages(s)) for s in said[:_MOST_NOTES] + more]

    problems = markup.element("div", "problem", *lines(rejected)) if rejected else None
    layout.show(problems, markup.quiet(*lines(notes)))


def _counts(results: list[Result]) -> str:
    counts = ((sum(r.get(name, 0) for r in results), words) for name, words in _COUNTED.items())
    parts = [f"{count:,} {words}" for count, words in counts if count]
    rejected = sum(len(result["rejected"]) for result in results)
    return f"{', '.join(parts + [f'{rejected:,} rejected'] * bool(rejected)) or 'Nothing added'}."


def _outcome(results: list[Result], kind: str) -> None:
    steps = {
        "readings": {"Assign its sensors": address.to(page="add", tab="sensors")},
        "media": {"Review the findings": address.to(page="review")},
    }.get(kind, {})
    steps |= {"See the portfolio": address.to()}
    steps |= {"Withdraw it": address.to(page="pipeline", tab="imports")}
    links = (address.link(words, href) for words, href in steps.items())
    layout.show(markup.element("h2", "", _counts(results)), markup.element("p", "bar", *links))
    _remarks(results)
