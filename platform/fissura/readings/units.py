"""The units that loggers state, and their conversion to mm and °C."""

import re

import numpy as np
import pandas as pd

from fissura.sheets.numbers import Marks, Numbers, parse_numbers

DIGITS = "digits"  # A vibrating wire's frequency squared, in thousands.
MM_PER = {"mm": 1.0, "um": 0.001, "cm": 10.0, "m": 1000.0, "in": 25.4}
IN_THOUSANDS = ("um", DIGITS, "hz", "ohms")

_LENGTH = re.compile(
    r"[_ (\[/-]((?i:mm|millimet(?:er|re)s?|[µμu]m|microns?|cm|inch(?:es)?))(?=$|[ )\],])"
    # These two are also a word and a letter, as in `Width in span 2` or `Crack M`.
    r"|[_ (\[](in|m)\.?(?=$|[)\],]| \(LGR)"
)
_TYPED = r"^([-+−]?[\d.,]+)\s?([°º]? ?[a-zA-Zµμ]{1,6})\.?$"
_SPELT = {"mm": "mm|milli", "um": "[µμu]m|micron", "cm": "cm", "in": "in", "m": "m"}
_WIRE = {DIGITS: re.compile(r"(?i)digits?(?![a-z])|b.units"), "hz": re.compile(r"(?i)hz(?![a-z])")}
_TEMPERATURE = re.compile(
    r"(?i)temp|therm|[°º] ?[cf]\b|deg\.? ?[cf]\b|celsius|fahrenheit|, [cf]$|\([cf]\)"
)
_DEGREES = ("°C", "°F", "ohms")
_FAHRENHEIT = re.compile(r"(?i)([°º_(\[ ]|deg)f\b|fahrenheit")
# Steinhart and Hart's constants for the 3 kΩ thermistor that vibrating-wire gauges carry.
_THERMISTOR = (1.4051e-3, 2.369e-4, 1.019e-7)


def gauge_unit(text: str) -> str | None:
    """The length, else digits or hz, that a header and the rows under it state."""
    if stated := _LENGTH.findall(text):
        word = "".join(stated[-1]).lower()
        return next(unit for unit, spelt in _SPELT.items() if re.match(spelt, word))
    return next((unit for unit, pattern in _WIRE.items() if pattern.search(text)), None)


def without_length(header: str) -> str:
    return re.sub(f"(?:-in)?(?:{_LENGTH.pattern})[)\\]]?", "", header)


def temperature_unit(text: str) -> str | None:
    if not _TEMPERATURE.search(text):
        return None
    return "ohms" if "ohm" in text.lower() else "°F" if _FAHRENHEIT.search(text) else "°C"


def read(cells: "pd.Series[str]", unit: str | None, marks: Marks | None = None) -> Numbers:
    """In mm, °C or digits, from `unit`, unless a cell has its own, as `0.012 in` has."""
    values, unreadable = parse_numbers(cells, marks)
    values = _converted(values, unit)
    if unreadable.any() and unit:
        values = values.copy()  # They may be Arrow's, which cannot be changed.
        typed = cells[unreadable].str.extract(_TYPED).dropna()
        for word, own in typed.groupby(1)[0]:
            own_unit = gauge_unit(f" ({word})") or temperature_unit(f" ({word})")
            if any(unit in alike and own_unit in alike for alike in (MM_PER, _WIRE, _DEGREES)):
                numbers, unreadable[own.index] = parse_numbers(own, marks)
                values[own.index] = _converted(numbers, own_unit)
    return values, unreadable


def typed_unit(cell: str) -> str:
    """The unit that a cell such as `0.25 mm` ends in, as a header would state it."""
    return f" ({typed[2]})" if (typed := re.match(_TYPED, cell)) else ""


def _converted(values: "pd.Series[float]", unit: str | None) -> "pd.Series[float]":
    if unit in MM_PER:
        return (values * MM_PER[unit]).round(9)
    if unit == "hz":
        return values**2 / 1000
    if unit == "°F":
        return ((values - 32) / 1.8).round(9)
    if unit == "ohms":
        log, (a, b, c) = np.log(values.where(values > 1)), _THERMISTOR
        return pd.Series(1 / (a + b * log + c * log**3) - 273.15).round(3)
    return values
