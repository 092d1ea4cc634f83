"""Results as lines for people."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Result = Mapping[str, Any]

_MOST_REJECTS = 20


def summary(result: Result) -> Iterator[str]:
    yield from result.get("notes", ())
    for file in result.get("understood", ()):
        yield _fields(file)
    rejected = result.get("rejected")
    if isinstance(rejected, list):
        for reject in rejected[:_MOST_REJECTS]:
            yield f"Rejected {reject['path']}: {reject['reason']}"
        if len(rejected) > _MOST_REJECTS:
            yield f"and {len(rejected) - _MOST_REJECTS:,} more, which --json lists."
        result = {**result, "rejected": len(rejected)}
    yield _fields(result)


def status(result: Result) -> Iterator[str]:
    yield from _table([[name, f"{rows:,}"] for name, rows in result["tables"].items()])
    yield f"\n{len(result['alerts'])} open alert(s)"
    for a in result["alerts"]:
        where = f"{a['structure']} / {a['crack']}{' (simulated)' * a['simulated']}"
        yield f"  {a['severity']:8}  {a['kind']:10}  since {a['since'][:10]}  {where}"


def trained(result: Result) -> Iterator[str]:
    model = result["model"]
    yield (
        f"{model} serves." if result["serving"] else f"To serve it: fissura models promote {model}"
    )
    yield from scores({**result["metrics"], "simulated": result["simulated"]})


def scores(result: Result) -> Iterator[str]:
    yield (
        f"On {result['count']:,} examples from {result['groups']:,} unseen groups"
        f"{' (simulated data)' * result['simulated']}: accuracy {result['accuracy']:.3f}, "
        f"F1 {result['f1']}, {result['unfamiliar']:,} unlike the training data"
    )
    rows = zip(result["classes"], result["confusion"], strict=True)
    yield from _table([["is \\ called", *result["classes"]], *([name, *row] for name, row in rows)])


def models(result: Sequence[Result]) -> Iterator[str]:
    for m in result:
        yield (
            f"{m['model']:9} {'serving' if m['serving'] else '':8} accuracy "
            f"{m['metrics']['accuracy']:.3f}  from {m['dataset']}{' (simulated)' * m['simulated']}"
        )
    if not result:
        yield "No models yet. `fissura train` makes one."


def answers(result: Sequence[Result]) -> Iterator[str]:
    for answer in result:
        if "error" in answer:
            verdict = f"error: {answer['error']}"
        elif "taps" not in answer:
            verdict = f"{answer['label']} (probability of a crack {answer['probability']:.2f})"
        elif answer["label"] is None:
            verdict = (
                f"{len(answer['taps'])} tap(s){'' if answer['model'] else ', no tap model yet'}"
            )
        else:
            agree = sum(tap["label"] == answer["label"] for tap in answer["taps"])
            verdict = f"{answer['label']} ({agree} of {len(answer['taps'])} taps)"
        doubt = "; unlike the training data, so do not rely on it" * bool(answer.get("unfamiliar"))
        origin = "; the model learnt from simulated data" * bool(answer.get("simulated_model"))
        yield f"{answer['path']}: {verdict}{doubt}{origin}"


def _fields(result: Result) -> str:
    shown = {k: v for k, v in result.items() if v is not None and not isinstance(v, list | dict)}
    return ", ".join(f"{k}: {v:,}" if type(v) is int else f"{k}: {v}" for k, v in shown.items())


def _table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = (str(cell).rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        yield "  ".join([str(first).ljust(widths[0]), *cells])
