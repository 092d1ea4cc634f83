"""Times every feature through each interface that has it, on a small and a large input."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.breadth import calling, exports, visiting, workloads
from benchmarks.breadth.features import STORED, STREAMED
from benchmarks.speed.sides import heading, row
from benchmarks.timing import FISSURA, Timing, timed


def main(scratch: Path) -> None:
    demo = scratch / "demo"
    print(f"The demo took {timed([FISSURA, 'demo', '--no-serve', '--home', demo])}.")
    both = [workloads.make(demo, scratch / str(scale), scale) for scale in workloads.SCALES]
    names = [str(feature) for feature in (*STORED, *STREAMED)]
    commands = [dict(zip(names, calling.commands(one), strict=True)) for one in both]
    _show("command", commands)
    functions = [dict(zip(names, calling.functions(one), strict=True)) for one in both]
    _show("its function", functions)
    jobs = [feature for feature in STORED if feature.is_job]
    submitted = [dict(zip(map(str, jobs), calling.jobs(one, jobs), strict=True)) for one in both]
    _show("`ray job submit`", submitted)
    _show("dashboard", [dict(visiting.visit(one)) for one in both])
    exports.compare_with_pandas(both)
    _check(functions, commands)
    _check(submitted, commands)


def _check(these: Iterable[dict[str, Timing]], commands: Iterable[dict[str, Timing]]) -> None:
    for own, theirs in zip(these, commands, strict=True):
        for name, timing in own.items():
            found, expected = calling.counts(timing), calling.counts(theirs[name])
            assert found == expected, f"{name} gave {found}, but the command {expected}"


def _show(interface: str, timings: Sequence[dict[str, Timing]]) -> None:
    heading(interface, "small", "large", "time", "memory")
    for name, small in timings[0].items():
        large = timings[1][name]
        growth = large.seconds / small.seconds, large.peak_mb / small.peak_mb
        row(name, small, large, *(f"{times:.1f}x" for times in growth))
