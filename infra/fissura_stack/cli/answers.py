"""What `inspect` found, as lines for people."""

from collections.abc import Iterator, Sequence

from fissura_stack.cli.text import Result

_MOST_CRACKS = 5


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
            if answer["estimated_width_mm"] is not None:
                verdict += (
                    f", estimated at {answer['estimated_width_mm']} mm "
                    f"({answer['estimated_low_mm']} to {answer['estimated_high_mm']})"
                )
        doubt = "; unlike the training data, so do not rely on it" * bool(answer.get("unfamiliar"))
        origin = "; the model learnt from simulated data" * bool(answer.get("simulated_model"))
        yield f"{answer['path']}: {verdict}{doubt}{origin}"
        if "cracks" in answer:
            yield from (f"  {line}" for line in _measured(answer))


def _measured(answer: Result) -> Iterator[str]:
    cracks, unit = answer["cracks"], "mm" if answer["mm_per_px"] else "px"
    for number, crack in enumerate(cracks[:_MOST_CRACKS], 1):
        width, doubt, length = (crack[f"{of}_{unit}"] for of in ("width", "uncertainty", "length"))
        yield (
            f"{number}: {width:.2f} ± {doubt:.2f} {unit} wide, {length:,.0f} {unit} long, "
            f"at {crack['direction_deg']}°"
        )
    if len(cracks) > _MOST_CRACKS:
        yield f"and {len(cracks) - _MOST_CRACKS:,} narrower, which --json lists."
    if answer["mm_per_px"]:
        marker = "" if answer["marker"] is None else f", marker {answer['marker']}"
        yield f"{answer['mm_per_px']:.3g} mm a pixel{marker}"
    elif cracks:
        yield "For millimetres, photograph a marker beside the crack, or give --mm-per-px."
    if answer["label"] == "cracked" and not cracks:
        yield "No crack could be outlined, so there is no width."
    yield from answer["warnings"]
    for name in ("mask", "picture", "heat_map"):
        if answer[name]:
            yield f"{name.replace('_', ' ')}: {answer[name]}"
