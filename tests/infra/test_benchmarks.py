import click
from benchmarks.breadth.features import STORED, STREAMED

from fissura_stack.cli import main


def leaves(group, before=""):
    for name, command in group.commands.items():
        is_group = isinstance(command, click.Group)
        yield from leaves(command, f"{before}{name} ") if is_group else [before + name]


def test_the_benchmark_of_interfaces_leaves_no_command_out():
    timed = [f"{feature.command} " for feature in (*STORED, *STREAMED)]
    others = {name for name in leaves(main) if not any(t.startswith(f"{name} ") for t in timed)}
    assert others == {"demo", "dashboard", "up"}  # It makes the homes, and the browser visits.
