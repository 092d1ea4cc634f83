"""Showing lengths in another unit. What is stored is always in mm."""

import re
from typing import NamedTuple

_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_STATED = re.compile(
    rf"(?<![\w.-]){_NUMBER}(?: ± {_NUMBER})? mm\b(?: a year \({_NUMBER} to {_NUMBER}\))?"
)


class Unit(NamedTuple):
    name: str
    mm: float
    decimals: int

    def length(self, mm: float) -> str:
        """With one more digit where a limit such as 0.305 mm has it."""
        value = mm / self.mm
        more = self == MM and round(value, 2) != round(value, 3)
        return f"{value:z.{self.decimals + more}f} {self.name}"

    def figure(self, mm: float) -> str:
        """A bare number, to about a micrometre."""
        return f"{mm / self.mm:z.{max(self.decimals, 3)}f}"

    def restate(self, sentence: str) -> str:
        """One of Fissura's own sentences, with its widths, changes and rates in this unit."""

        def number(found: re.Match[str]) -> str:
            sign = "+" * found[0].startswith("+")
            return f"{float(found[0]) / self.mm:{sign}z.{self.decimals}f}"

        def stated(found: re.Match[str]) -> str:
            return re.sub(_NUMBER, number, found[0]).replace(" mm", f" {self.name}")

        return sentence if self == MM else _STATED.sub(stated, sentence)


MM, INCH = Unit("mm", 1, 2), Unit("inch", 25.4, 4)
UNITS = {"mm": MM, "in": INCH}
