"""One verdict for a recording, from the findings of its taps."""

from collections import defaultdict
from collections.abc import Sequence

from fissura.store.tables import Row


def vote(findings: Sequence[Row]) -> Row:
    """A finding with the label that has most probability behind it.

    It is unfamiliar when at least half of the findings are.
    """
    support: dict[str, float] = defaultdict(float)
    for finding in findings:
        support[finding["label"]] += finding["probability"]
    winner = max(findings, key=lambda finding: support[finding["label"]])
    return winner | {"unfamiliar": 2 * sum(f["unfamiliar"] for f in findings) >= len(findings)}
