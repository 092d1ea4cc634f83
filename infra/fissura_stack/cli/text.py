"""Results as lines for people."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Result = Mapping[str, Any]

_MOST_REJECTS = 20


def summary(result: Result) -> Iterator[str]:
    yield from remarks(result)
    for file in result.get("understood", ()):
        yield _fields(file)
    for file, import_id in result.get("import_ids", {}).items():
        yield f"{file}: import {import_id}"
    if isinstance(result.get("rejected"), list):
        result = {**result, "rejected": len(result["rejected"])}
    yield _fields(result)


def remarks(result: Result) -> Iterator[str]:
    """Its notes, and what was rejected."""
    yield from result.get("notes", ())
    if isinstance(rejected := result.get("rejected"), list):
        for reject in rejected[:_MOST_REJECTS]:
            yield f"Rejected {reject['path']}: {reject['reason']}"
        if len(rejected) > _MOST_REJECTS:
            yield f"and {len(rejected) - _MOST_REJECTS:,} more, which --json lists."


def imports(result: Sequence[Result]) -> Iterator[str]:
    for one in result:
        added = "withdrawn" if one["withdrawn"] else f"added {one['added']:,}"
        of = f" ({one['structures'][0]})" if len(one["structures"]) == 1 else ""
        what = f"{one['kind']:10}  {added:16}  {one['source']}{of}"
        yield f"{one['import_id']}  {one['time'][:16]}  {what}"
    if not result:
        yield "Nothing has been imported yet."


def status(result: Result) -> Iterator[str]:
    yield from _table([[name, f"{rows:,}"] for name, rows in result["tables"].items()])
    yield ""
    yield from alerts(result["alerts"])


def alerts(result: Sequence[Result]) -> Iterator[str]:
    yield f"{sum(alert['state'] == 'open' for alert in result)} open alert(s)"
    for a in result:
        where = (
            " / ".join(filter(None, [a["structure"], a["crack"]])) + " (simulated)" * a["simulated"]
        )
        what = f"{a['state']:12}  {a['severity']:8}  {a['kind']:12}"
        yield f"  {what}  since {a['since'][:10]}  {where}"
        yield f"    {a['reason']}"


def trained(result: Result) -> Iterator[str]:
    model = result["model"]
    yield from _scores({**result["metrics"], "simulated": result["simulated"]})
    yield (
        f"{model} serves." if result["serving"] else f"To serve it: fissura models promote {model}"
    )


def tuned(result: Result) -> Iterator[str]:
    states = Counter(trial["state"] for trial in result["trials"])
    yield f"Trials: {', '.join(f'{count} {state}' for state, count in states.items())}."
    options = result["best"]["options"]
    yield f"Best: {_fields(options | {'augment': ','.join(options['augment']) or 'none'})}"
    yield from trained(result["best"])


def evaluated(result: Result) -> Iterator[str]:
    yield from _scores(result)
    yield f"{result['unfamiliar']:,} are unlike the training data."
    if result["report"]:
        yield f"Report: {result['report']}"


def _scores(result: Result) -> Iterator[str]:
    groups = "unseen groups" if result["split"] == "groups" else "groups that it met in training"
    low, high = result["accuracy_interval"]
    yield (
        f"On {result['count']:,} examples from {result['groups']:,} {groups}"
        f"{' (simulated data)' * result['simulated']}: accuracy {result['accuracy']:.3f} "
        f"({low:.3f} to {high:.3f}), F1 {result['f1']}"
    )
    rows = zip(result["classes"], result["confusion"], strict=True)
    yield from _table([["is \\ called", *result["classes"]], *([name, *row] for name, row in rows)])
    if beside := result["random_split"]:
        yield (
            f"On {beside['count']:,} new examples from groups that it learnt from, as in a random "
            f"split: accuracy {beside['accuracy']:.3f}"
        )


def models(result: Sequence[Result]) -> Iterator[str]:
    for m in result:
        yield (
            f"{m['model']:15} {'serving' if m['serving'] else '':8} accuracy "
            f"{m['metrics']['accuracy']:.3f}  from {m['dataset']}{' (simulated)' * m['simulated']}"
        )


def _fields(result: Result) -> str:
    shown = {k: v for k, v in result.items() if v is not None and not isinstance(v, list | dict)}
    return ", ".join(f"{k}: {v:,}" if type(v) is int else f"{k}: {v}" for k, v in shown.items())


def _table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = (str(cell).rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        yield "  ".join([str(first).ljust(widths[0]), *cells])
