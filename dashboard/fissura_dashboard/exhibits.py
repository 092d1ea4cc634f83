"""Photos to look at and taps to listen to, each with its verdict."""

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st
from markupsafe import Markup

from fissura.lengths import Unit
from fissura.media import viewing
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura_dashboard import address, describing, markup

_SMALL_PX, LARGE_PX = 800, 1600
# All of a file that its picture follows from.
_DRAWN_FROM = ("dataset", "sha256", "structure", "mm_per_px", "width_mm")


def figure(
    home: Home, file: Row, longest_px: int = _SMALL_PX, outlined: bool = True, look: str = ""
) -> Markup:
    """Of a row that `queue.described` gives. It links to the file's own page."""
    unit, href = address.unit(), address.to(file=file["sha256"])
    if file["kind"] == "photo":
        outlined &= describing.is_outlined(file)
        drawn = _picture(home, {n: file[n] for n in _DRAWN_FROM}, longest_px, outlined, unit)
        shown = address.link(markup.image(drawn, "jpeg", file["path"], f"photo {look}"), href)
    else:
        shown = taps(home, file)
    caption = (
        describing.verdict(file, unit),
        markup.quiet(markup.day(file["time"]), place(file), markup.tags(file["simulated"])),
        markup.quiet(file["path"], None if look else address.link("Open →", href)),
    )
    return markup.element("figure", "", shown, markup.element("figcaption", "", *caption))


def taps(home: Home, file: Row) -> Markup:
    heard = _heard(home, {name: file[name] for name in ("dataset", "sha256")})
    some = f"the first {viewing.MOST_MAPS} of " * (heard.taps > viewing.MOST_MAPS)
    words = f"MFCC maps of {some}its {heard.taps} tap(s)"
    maps = markup.image(heard.maps, "png", words, "maps")
    return markup.joined([maps, markup.quiet(words), markup.sound(heard.sound)])


def place(file: Row) -> Markup:
    if not file["structure"]:
        return Markup("No structure")
    return markup.joined([address.structure_link(file), address.crack_link(file)], " / ")


def newest_first(files: pa.Table) -> pa.Table:
    return files.take(pc.sort_indices(pc.coalesce(files["time"], files["recorded_at"]))[::-1])


@st.cache_resource(max_entries=100, show_spinner=False)
def _picture(_home: Home, file: Row, longest_px: int, outlined: bool, unit: Unit) -> bytes:
    return viewing.picture(_home, file, longest_px, outlined, unit)


@st.cache_resource(max_entries=50, show_spinner=False)
def _heard(_home: Home, file: Row) -> viewing.Heard:
    return viewing.heard(_home, file)
