"""One recording or photo, close up: its verdict, its crack and its scale."""

import posixpath
from functools import partial

import pyarrow.compute as pc
import streamlit as st

import fissura
from fissura.cracks import queries
from fissura.media import viewing
from fissura.naming import plain
from fissura.reviews.queue import described, queue
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura_dashboard import address, changes, exhibits, fields, layout, markup, visitors
from fissura_dashboard.views import review


def show(home: Home) -> None:
    back = address.link("← Review", address.to(page="review"))
    if not (found := described(home, queue(home, pc.field("sha256") == address.get("file")))):
        layout.title("There is no such recording or photo", above=back)
        return
    file, outlined = found[0], not address.get("plain")
    layout.title(file["path"], above=back)
    shown, beside = st.columns([2, 1], gap="medium")
    with shown:
        layout.show(exhibits.figure(home, file, exhibits.LARGE_PX, outlined, "large"))
    with beside:
        if file["kind"] == "photo":
            _viewing(home, file, outlined)
        review.buttons(home, file)
        if visitors.edits():
            with st.container(border=True, key=f"linking-{file['sha256']}"):
                _linking(home, file)


def _viewing(home: Home, file: Row, outlined: bool) -> None:
    ways = (
        address.link("Outlined", address.here(plain=None), current=outlined),
        address.link("Plain", address.here(plain=1), current=not outlined),
    )
    stem, suffix = posixpath.splitext(posixpath.basename(file["path"]))
    with st.container(horizontal=True, vertical_alignment="center"):
        layout.show(markup.element("span", "switch", *ways))
        st.download_button(
            "Original",
            partial(viewing.original, home, file),
            f"{plain(stem)}.{plain(suffix[1:] or 'jpg')}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def _linking(home: Home, file: Row) -> None:
    structure = fields.structure(home, file["structure"])
    with st.form(f"link {file['sha256']} {structure}", border=False):
        known = [row["crack"] for row in queries.assessments(home, [structure or ""])]
        own = file["crack"] if structure == file["structure"] else None
        crack = fields.choice("Crack", sorted(filter(None, known)), own, new=True)
        mm_per_px = None
        if file["kind"] == "photo":
            across_px = viewing.width_px(home, file)
            about = "How much of the surface it shows, from left to right. This gives its scale."
            stated_mm = file["mm_per_px"] and file["mm_per_px"] * across_px
            across_mm = fields.length("The photo's whole width", stated_mm, about)
            mm_per_px = None if across_mm is None else float(f"{across_mm / across_px:.6g}")
        if st.form_submit_button("Save", type="primary"):
            work = partial(
                fissura.link_file, file["sha256"], structure, crack, mm_per_px, home=home
            )
            changes.submit(work, "Saved.")
