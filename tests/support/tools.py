"""What `make tools` installs."""

from pathlib import Path

from support.commands import need

TOOLS = Path(__file__).parents[2] / ".tools"


def tool(name):
    need((TOOLS / "bin" / name).exists(), f"{name}: run `make tools`")
    return TOOLS / "bin" / name
