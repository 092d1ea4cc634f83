"""Findings to confirm or correct, and recordings to label."""

import shlex
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st
from markupsafe import Markup

import fissura
from fissura.media.datasets import LEAST_EXAMPLES, LEAST_GROUPS, Need, needs
from fissura.reviews.queue import LISTS, described, queue
from fissura.reviews.reviewing import classes
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura_dashboard import address, changes, exhibits, fields, layout, markup, visitors

_TABS = {
    "findings": "Findings",
    "recordings": "Recordings to label",
    "examples": "Training examples",
    "reviewed": "Reviewed",
}
_EMPTY = {
    "findings": "Nothing is waiting for a review.",
    "recordings": "No recording is without both a label and a finding.",
    "examples": "No file came with a label.",
    "reviewed": "Nothing has been reviewed yet.",
}
_DOWNLOADED = ("path", "dataset", "kind", "structure", "crack", "time", "certainty", "review")
_ACROSS, _CARDS, _RECORDINGS = 3, 6, 12


def show(home: Home) -> None:
    layout.title("Review")
    every = queue(home)
    lists = {name: every.filter(where) for name, where in LISTS.items()}
    tab = layout.tabs({name: f"{words} ({len(lists[name]):,})" for name, words in _TABS.items()})
    files = lists[tab]
    if tab == "recordings":
        _recordings(home, files, every.filter(pc.field("kind") == "tap"))
    elif len(files):
        if tab == "reviewed":
            files = files.sort_by([("review_number", "descending")])
        order = "Newest first" if tab == "reviewed" else "Least certain first"
        layout.heading(order, tab, lambda: iter([files.select(["sha256", *_DOWNLOADED])]))
        _cards(home, files)
    if not len(files):
        layout.say(_EMPTY[tab], address.link("Add files", address.to(page="add", tab="media")))


def buttons(home: Home, file: Row) -> None:
    """One click gives a verdict."""
    if not visitors.edits():
        return
    said, reviewed = file["label"], file["reviewed_by"]
    options: dict[str | None, str] = {} if reviewed or not said else {said: f"Confirm {said}"}
    options |= {label: f"It is {label}" for label in classes(home, file["kind"]) if label != said}
    options |= {None: "Take the review back"} if reviewed else {}
    with st.container(horizontal=True, gap="xsmall"):
        for label, words in options.items():
            work = partial(fissura.review, [file["sha256"]], label, home=home)
            st.button(
                layout.literal(words),
                f"review {file['dataset']!r} {file['sha256']} {label}",
                on_click=changes.change,
                args=(work, f"{file['path']}: {label or 'not reviewed'}."),
                type="primary" if label == said and said else "secondary",
            )


def _cards(home: Home, files: pa.Table) -> None:
    some, pager = layout.paged("files", files, _CARDS)
    for number, file in enumerate(described(home, some)):
        if number % _ACROSS == 0:
            columns = st.columns(_ACROSS)
        with columns[number % _ACROSS], st.container(border=True, height="stretch"):
            stated = file["stated_label"] and markup.quiet(f"It came as {file['stated_label']}.")
            layout.show(exhibits.figure(home, file), stated)
            buttons(home, file)
    layout.show(pager)


def _recordings(home: Home, waiting: pa.Table, every: pa.Table) -> None:
    """A model learns from one dataset, so they are labelled one dataset at a time."""
    datasets = list(dict.fromkeys([*waiting["dataset"].to_pylist(), *every["dataset"].to_pylist()]))
    if not datasets:
        return
    dataset = address.get("dataset") if address.get("dataset") in datasets else datasets[0]
    if datasets[1:]:
        st.selectbox("Dataset", datasets, width=320, **address.bound("dataset", dataset))
    found = needs(home, dataset, "tap")
    layout.table("What training needs", "needs", found, _NEEDS, "Nothing is labelled yet.")
    layout.show(_still_needed(dataset, found))
    some, pager = layout.paged("files", waiting.filter(pc.field("dataset") == dataset), _RECORDINGS)
    if len(some):
        layout.heading("Listen, tick and label")
        _labelling(home, described(home, some), [need["label"] for need in found])
        layout.show(pager)


def _still_needed(dataset: str, found: list[Need]) -> Markup:
    unused = max(2 - len(found), 0)
    groups = sum(need["more_groups"] for need in found) + unused * LEAST_GROUPS
    taps = sum(need["more_examples"] for need in found) + unused * LEAST_EXAMPLES
    if not groups and not taps:
        command = markup.element("code", "", f"fissura train tap --dataset {shlex.quote(dataset)}")
        return markup.element("p", "", "That is enough for a first model:", command)
    rule = (
        f"It takes two labels or more, each with {LEAST_EXAMPLES} taps from {LEAST_GROUPS} groups. "
        "A group is one crack's recordings, or else one recording. More make a better model."
    )
    missing = f"Training still needs labels for {groups} more group(s) and {taps} more tap(s)."
    return markup.element("div", "", markup.element("b", "", missing), markup.quiet(rule))


def _labelling(home: Home, files: list[Row], used: list[str]) -> None:
    edits, ticked = visitors.edits(), []
    with st.form("labelling", border=False, enter_to_submit=False):
        for number, file in enumerate(files):
            if number % _ACROSS == 0:
                columns = st.columns(_ACROSS)
            with columns[number % _ACROSS], st.container(border=True):
                name, key = layout.literal(file["path"]), f"tick {file['sha256']}"
                ticked += [file["sha256"]] * st.checkbox(name, key=key, disabled=not edits)
                layout.show(exhibits.taps(home, file), markup.quiet(exhibits.place(file)))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            label = fields.choice("Label", [*classes(home, "tap"), *used], new=True, key="label")
            every = [file["sha256"] for file in files]
            for words, chosen in (("Label the ticked", ticked), ("Label all on this page", every)):
                if st.form_submit_button(words, disabled=not edits):
                    work = partial(fissura.review, chosen, label or "", home=home)
                    changes.submit(work, f"{len(chosen)} recording(s) labelled {label}.")


_NEEDS: markup.Columns = {
    "Label": lambda need: need["label"],
    "Taps": lambda need: need["examples"],
    "Groups": lambda need: need["groups"],
    "More taps needed": lambda need: need["more_examples"],
    "More groups needed": lambda need: need["more_groups"],
}
