"""Recordings and photos, in the order in which a person should look at them."""

import pyarrow as pa
import pyarrow.compute as pc

from fissura.media.placing import placed_files
from fissura.models import registry
from fissura.reviews.verdicts import verdicts
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FILE_KEY, FILES, FINDINGS, PROMOTIONS, REVIEWS, WIDTHS, Row

_REVIEWED = pc.field("review").is_valid()
_UNHEARD = (pc.field("kind") == "tap") & pc.field("certainty").is_null()
_EXAMPLE = pc.field("label").is_valid() & pc.field("structure").is_null()

# Each file is in one of these. An example came with a label, and is of no structure.
LISTS = {
    "findings": ~_REVIEWED & ~_UNHEARD & ~_EXAMPLE,
    "recordings": ~_REVIEWED & _UNHEARD & ~_EXAMPLE,
    "examples": ~_REVIEWED & _EXAMPLE,
    "reviewed": _REVIEWED,
}


def queue(home: Home, where: pc.Expression | None = None) -> pa.Table:
    """The files that `where` selects, with a `certainty` and a `review`.

    What is not scored comes first, then what is unlike the training data, then the least certain.
    """
    files = placed_files(Snapshot(home, FILES), Snapshot(home, WIDTHS))
    files = files if where is None else files.filter(where)
    reviews = Snapshot(home, REVIEWS).read()
    match = keys.positions(files, reviews, ["sha256"])
    files = files.append_column("review", reviews["label"].take(match))
    files = files.append_column("review_number", reviews["revision"].take(match))
    sure = _certainties(home, files)
    match = keys.positions(files, sure, FILE_KEY)
    for name in ("certainty", "strange"):
        files = files.append_column(name, sure[name].take(match))
    order = [
        ("strange", "descending", "at_start"),
        ("certainty", "ascending"),
        ("path", "ascending"),
    ]
    return files.sort_by(order)


def described(home: Home, files: pa.Table) -> list[Row]:
    """Some rows of the queue, each with its verdict."""
    tables = (Snapshot(home, table) for table in (FINDINGS, PROMOTIONS, REVIEWS))
    stated = files.append_column("stated_label", files["label"])
    return list(verdicts(stated, *tables))


def _certainties(home: Home, files: pa.Table) -> pa.Table:
    """The probability behind each file's verdict, as a mean over its taps."""
    columns = [*FILE_KEY, "model", "label", "probability", "unfamiliar", "revision"]
    rows = Snapshot(home, FINDINGS).read(columns, keys.among("sha256", files["sha256"]))
    # A photo's probability is that of a crack, whatever its label.
    of_crack = pc.starts_with(rows["model"], "photo/")
    other = pc.max_element_wise(rows["probability"], pc.subtract(1, rows["probability"]))
    rows = rows.append_column("support", pc.if_else(of_crack, other, rows["probability"]))
    labels = rows.group_by([*FILE_KEY, "model", "label"]).aggregate(
        [("support", "sum"), ("support", "count"), ("unfamiliar", "sum"), ("revision", "max")]
    )
    models = labels.group_by([*FILE_KEY, "model"]).aggregate(
        [
            ("support_sum", "max"),
            ("support_count", "sum"),
            ("unfamiliar_sum", "sum"),
            ("revision_max", "max"),
        ]
    )
    taps = models["support_count_sum"]
    sure = pa.table(
        {
            **{name: models[name] for name in FILE_KEY},
            "certainty": pc.divide(models["support_sum_max"], taps),
            "strange": pc.greater_equal(pc.multiply(models["unfamiliar_sum_sum"], 2), taps),
            "serves": pc.is_in(models["model"], pa.array(registry.serving(home).values())),
            "revision": models["revision_max_max"],
        }
    )
    return keys.firsts(
        sure.sort_by([("serves", "descending"), ("revision", "descending")]), FILE_KEY
    )
