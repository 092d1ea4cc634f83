"""Models' versions, evaluation reports and sweeps, and promoting one."""

from functools import partial

import streamlit as st
from markupsafe import Markup

import fissura
from fissura.media.uploading import judge_pending
from fissura.models import records
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura_dashboard import address, changes, fields, layout, markup, visitors

_SCORES = ("accuracy", "f1", "count")
_SPLITS = {"groups": "of new groups", "random": "at random, which flatters"}


def versions(home: Home) -> None:
    listed: list[Row] = [
        {**model, "classes": ", ".join(model["classes"]), **_scores(model["metrics"])}
        for model in fissura.list_models(home=home)
    ]
    layout.table("Versions", "models", listed, _MODELS, "")
    layout.show(
        markup.quiet("Scores are on examples that the model never saw, with 95% intervals.")
    )
    if not visitors.edits():
        return
    if others := [row["model"] for row in listed if not row["serving"]]:
        layout.heading("Promote")
        with (
            st.form("promote", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            model = fields.choice("Model", others, others[-1])
            force = st.checkbox("Force", help="Even if it does worse than the one that serves.")
            if st.form_submit_button("Compare and promote", type="primary"):
                changes.submit(
                    partial(fissura.promote, model or "", force=force, home=home),
                    lambda result: " ".join([f"{result['model']} serves.", *result["notes"]]),
                )
    layout.heading("Score")
    layout.say("After a promotion, stored files keep their old findings until they are scored.")
    if st.button("Score what is waiting"):
        with st.spinner("Scoring…"):
            changes.submit(partial(judge_pending, home), lambda count: f"{count:,} new finding(s).")


def evaluations(home: Home) -> None:
    every = records.evaluations(home)
    rows = [
        {name: result[name] for name in ("model", "dataset", "simulated")}
        | {"report": result["page"].name, **_scores(result)}
        for result in every
    ]
    empty = "None yet. Make one with: fissura evaluate MODEL --dataset NAME"
    layout.table("Evaluation reports", "evaluations", rows, _EVALUATIONS, empty)
    for page in (one["page"] for one in every if one["page"].name == address.get("report")):
        st.download_button("Download this report", page.read_bytes, page.name, on_click="ignore")
        st.iframe(page.read_bytes().decode(), height=900)


def sweeps(home: Home) -> None:
    if not (every := records.sweeps(home)):
        layout.say("None yet. Run one with: fissura tune tap --dataset NAME")
    some, pager = layout.paged("sweeps", every, 3)
    for sweep in some:
        model = sweep["best"]["model"]
        trials = [
            trial | {"options": ", ".join(f"{k} {v}" for k, v in trial["options"].items())}
            for trial in sweep["trials"]
        ]
        trials.sort(key=lambda trial: (trial["state"] != "finished", trial["brier"] or 0))
        name = f"sweep-{model.replace('/', '-')}"
        layout.table(f"The sweep that made {model}, best first", name, trials, _TRIALS, "")
    layout.show(pager)


def _scores(scores: Row) -> Row:
    ends = {
        f"{name}_{end}": value
        for name in _SCORES[:2]
        for end, value in zip(
            ("low", "high"), scores[f"{name}_interval"] or [None] * 2, strict=True
        )
    }
    return {name: scores[name] for name in (*_SCORES, "split")} | ends


def _score(name: str, row: Row) -> Markup:
    if row[name] is None:
        return Markup()
    ends = (
        row[f"{name}_low"] is not None and f"{row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f}"
    )
    return markup.joined([f"{row[name]:.2f}", markup.quiet(ends or None)])


_SCORED: markup.Columns = {
    "Dataset": lambda row: markup.joined([row["dataset"], markup.tags(row["simulated"])]),
    "Accuracy": partial(_score, "accuracy"),
    "F1": partial(_score, "f1"),
    "Tested on": lambda row: markup.joined(
        [f"{row['count']:,}", markup.quiet(_SPLITS[row["split"]])]
    ),
}
_MODELS: markup.Columns = {
    "Model": lambda row: markup.joined(
        [markup.element("b", "whole", row["model"]), markup.quiet(row["network"])]
    ),
    "Serves": lambda row: (
        markup.element("span", "badge plain", "✓ Serving") if row["serving"] else "No"
    ),
    "Classes": lambda row: row["classes"],
    **_SCORED,
    "Made": lambda row: markup.day(row["created"]),
}
_EVALUATIONS: markup.Columns = {
    "Model": lambda row: markup.element("b", "", row["model"]),
    **_SCORED,
    "Report": lambda row: address.link("Open", address.here(report=row["report"])),
}
_TRIALS: markup.Columns = {
    "Options": lambda row: row["options"],
    "State": lambda row: markup.joined([row["state"], markup.quiet(row["error"])]),
    "Epochs": lambda row: row["epochs"],
    "Brier score": lambda row: row["brier"],
    "Accuracy": lambda row: row["accuracy"],
}
