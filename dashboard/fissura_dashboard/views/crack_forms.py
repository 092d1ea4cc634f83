"""What an editor logs on a crack's page."""

from functools import partial

import streamlit as st

import fissura
from fissura.cracks import details
from fissura.cracks.evidence import Crack, Gauge
from fissura.cracks.panels import EVENTS
from fissura.cracks.steps import Step, unexplained
from fissura.cracks.thinning import Span
from fissura.readings.by_hand import hand_sensor
from fissura.store import tables
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura.trends.series import DAY_S
from fissura_dashboard import address, changes, fields, forms, layout, markup, zooming

_MOST_STEPS = 3
_CLOSE_UP_S = -3 * DAY_S, 3 * DAY_S
_BY_HAND = "The width, measured by hand"


def steps(home: Home, crack: Crack) -> None:
    found = [(gauge, step) for gauge in crack.gauges for step in unexplained(gauge)[::-1]]
    if found:
        layout.heading(f"Steps to explain: {len(found)}")
    for gauge, step in found[:_MOST_STEPS]:
        _step(home, crack, gauge, step)


def show(home: Home, crack: Crack) -> None:
    layout.heading("Log or change")
    sensors = [gauge.sensor for gauge in crack.gauges]
    with st.expander("Log a gauge reading"):
        _reading(home, crack, [name for name in sensors if name != hand_sensor(crack.crack)])
    with st.expander("Log an event"):
        _event(home, crack, sensors)
    cracks, known = (
        details.rows_of(home, t, crack.structure) for t in (tables.CRACKS, tables.SENSORS)
    )
    with st.expander("Limits"):
        on = details.rows_of(home, tables.STRUCTURES, crack.structure)
        stated = next(
            (row for row in cracks if row["crack"] == crack.crack), {"crack": crack.crack}
        )
        forms.crack_limits(home, next(iter(on), {"structure": crack.structure}), stated)
    for first in (chain.first for chain in crack.chains):
        with st.expander(layout.literal(f"Sensor {first}")):
            assigned = next((row for row in known if row["sensor"] == first), None)
            forms.sensor(home, crack.structure, first, [row["crack"] for row in cracks], assigned)


def _step(home: Home, crack: Crack, gauge: Gauge, step: Step) -> None:
    with st.form(f"step {crack.structure!r} {gauge.sensor!r} {step.time}", enter_to_submit=False):
        what = address.unit().restate(step.reason)
        hint = "A real step stays in the width. A jump from a re-zero or a knock is taken out."
        close_up = zooming.href(to=Span(*(step.time.timestamp() + s for s in _CLOSE_UP_S)))
        jump = address.link(f"The jump is at {step.time:%Y-%m-%d %H:%M} UTC.", close_up)
        layout.show(markup.element("b", "", f"{gauge.sensor} {what}."), jump, markup.quiet(hint))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            given: Row = {"note": fields.text("Note"), "time": step.time.isoformat()}
            given |= {"structure": crack.structure, "sensor": gauge.sensor, "home": home}
            for kind, words in (("step", "The crack moved"), ("rezero", "The gauge was moved")):
                if st.form_submit_button(words):
                    changes.submit(
                        partial(fissura.add_event, kind, **given), "The step is explained."
                    )


def _reading(home: Home, crack: Crack, sensors: list[str]) -> None:
    with st.form(f"reading {crack.structure!r} {crack.crack!r}", border=False):
        with st.container(horizontal=True):
            source = fields.choice("What was read", [_BY_HAND, *sensors], _BY_HAND)
            mm = fields.length("Reading")
            celsius = st.number_input("Temperature (°C)", -45.0, 85.0, None, 1.0, "%.1f")
        with st.container(horizontal=True):
            given: Row = {"time": fields.when(), "mm": mm, "temperature_c": celsius, "home": home}
        if st.form_submit_button("Store the reading", type="primary"):
            given["sensor"] = None if source == _BY_HAND else source
            work = partial(fissura.add_reading, crack.structure, crack.crack, **given)
            changes.submit(work, "The reading is stored.")


def _event(home: Home, crack: Crack, sensors: list[str]) -> None:
    """Only a repair can happen to a crack without a gauge."""
    named = f"{crack.structure!r} {crack.crack!r}"
    kinds = list(EVENTS) if sensors else ["repair"]
    kind = st.radio("Kind", kinds, format_func=EVENTS.__getitem__, horizontal=True, key=named)
    with st.form(f"event {named}", border=False):
        with st.container(horizontal=True):
            given: Row = {"time": fields.when(), "crack": crack.crack}
            if kind != "repair":
                given["sensor"] = fields.choice("Sensor", sensors, sensors[0])
        with st.container(horizontal=True):
            if kind == "calibration":
                given["factor"] = st.number_input("Factor (mm a digit)", value=None, format="%g")
                given["zero"] = st.number_input("Zero reading", value=None, format="%g")
            elif kind != "step":
                given["width_mm"] = fields.length("Width afterwards, if measured")
            if kind == "replaced":
                given["replacement"] = fields.text("The new sensor's id, if it has another")
            given["note"] = fields.text("Note")
        if st.form_submit_button("Log the event", type="primary"):
            work = partial(fissura.add_event, kind, structure=crack.structure, **given, home=home)
            changes.submit(work, "The event is logged.")
