"""What the pages are put together from: headings, tabs, pages of rows, and downloads."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa
import streamlit as st
from markupsafe import Markup

from fissura.exporting import as_file
from fissura.naming import plain
from fissura_dashboard import address, markup

Rows = TypeVar("Rows", Sequence[Any], pa.Table)

MOST_DOWNLOADED = 1_000_000


def show(*parts: object) -> None:
    st.html(markup.element("div", "fissura", *parts))


def title(*parts: object, above: object = None) -> None:
    crumbs = above and markup.element("div", "crumbs", above)
    show(crumbs, markup.element("h1", "", *parts))


def say(*parts: object) -> None:
    show(markup.element("p", "empty", *parts))


def heading(
    text: str, name: str = "", rows: Callable[[], Iterator[pa.Table]] | None = None
) -> None:
    """With downloads of `rows`, which are made only when they are asked for."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        show(markup.element("h2", "", text))
        if rows:
            downloads(name, rows)


def downloads(name: str, rows: Callable[[], Iterator[pa.Table]]) -> None:
    for label, suffix in (("CSV", ".csv"), ("xlsx", ".xlsx")):
        st.download_button(
            label,
            lambda suffix=suffix: as_file(rows(), suffix),  # type: ignore[misc]
            plain(name) + suffix,
            key=f"{plain(name)}-{label}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def tabs(labels: Mapping[str, str]) -> str:
    """Links to the parts of a page. Returns the one that the address names, else the first."""
    chosen = address.get("tab") if address.get("tab") in labels else next(iter(labels))
    page = address.get("page")
    links = (
        address.link(label, address.to(page=page, tab=tab), current=tab == chosen)
        for tab, label in labels.items()
    )
    show(markup.element("nav", "tabs", *links))
    return chosen


def paged(name: str, rows: Rows, size: int) -> tuple[Rows, Markup]:
    """The page of `rows` that the address names, and links to its neighbours."""
    asked, last = address.get(part := f"{name}_page"), max(-(-len(rows) // size), 1)
    page = min(int(asked), last) if re.fullmatch(r"[1-9]\d{0,8}", asked) else 1
    start = (page - 1) * size
    if last == 1:
        return rows, Markup()
    back, on = (
        address.link(words, address.here(**{part: to})) if 1 <= to <= last else None
        for words, to in (("← Previous", page - 1), ("Next →", page + 1))
    )
    count = f"{start + 1:,} to {min(start + size, len(rows)):,} of {len(rows):,}"
    pager = markup.element("nav", "pager", back, markup.quiet(count), on)
    return rows[start : start + size], pager


def table(
    text: str, name: str, rows: Rows, columns: markup.Columns, empty: str, size: int = 15
) -> None:
    """A heading, downloads of all the rows, and one page of them."""
    fits = 0 < len(rows) <= MOST_DOWNLOADED
    heading(text, name, (lambda: iter([as_table(rows)])) if fits else None)
    some, pager = paged(name, rows, size)
    listed = some.to_pylist() if isinstance(some, pa.Table) else some
    show(markup.table(columns, listed) if listed else markup.element("p", "empty", empty), pager)


def as_table(rows: Rows) -> pa.Table:
    return rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(list(rows))


def literal(text: str) -> str:
    """For a label, which Streamlit reads as Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
