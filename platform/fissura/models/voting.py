"""One verdict for a recording, from the findings of its taps."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

from fissura.store.tables import Row
from fissura.taps.widths import ESTIMATES


def vote(findings: Sequence[Row]) -> Row:
    """A finding with the label that has most probability behind it.

    Its widths are the medians, and it is unfamiliar when at least half of the findings are.
    """
    support: dict[str, float] = defaultdict(float)
    for finding in findings:
        support[finding["label"]] += finding["probability"]
    winner = max(findings, key=lambda finding: support[finding["label"]])
    unfamiliar = 2 * sum(finding["unfamiliar"] for finding in findings) >= len(findings)
    stated = (name for name in ESTIMATES if winner[name] is not None)
    medians = {name: median_low(finding[name] for finding in findings) for name in stated}
    return winner | medians | {"unfamiliar": unfamiliar}
