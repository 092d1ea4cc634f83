"""The units that loggers state, and their conversion to mm and °C."""

import re

import numpy as np
import pandas as pd

DIGITS = "digits"  # A vibrating wire's frequency squared, in thousands.
MM_PER = {"mm": 1.0, "um": 0.001, "cm": 10.0, "m": 1000.0, "in": 25.4}
GAUGE_UNITS = (*MM_PER, DIGITS, "hz")

_LENGTH = re.compile(
    r"[_ (\[/-]((?i:mm|millimet(?:er|re)s?|[µμu]m|microns?|cm|inch(?:es)?))(?=$|[ )\],])"
    # These two are also a word and a letter, as in `Width in span 2` or `Crack M`.
    r"|[_ (\[](in|m)\.?(?=$|[)\],]| \(LGR)"
)
_SPELT = {"mm": "mm|milli", "um": "[µμu]m|micron", "cm": "cm", "in": "in", "m": "m"}
_WIRE = {DIGITS: re.compile(r"(?i)digits?(?![a-z])|b.units"), "hz": re.compile(r"(?i)hz(?![a-z])")}
_TEMPERATURE = re.compile(
    r"(?i)temp|therm|[°º] ?[cf]\b|deg\.? ?[cf]\b|celsius|fahrenheit|, [cf]$|\([cf]\)"
)
_FAHRENHEIT = re.compile(r"(?i)([°º_(\[ ]|deg)f\b|fahrenheit")
# Steinhart and Hart's constants for the 3 kΩ thermistor that vibrating-wire gauges carry.
_THERMISTOR = (1.4051e-3, 2.369e-4, 1.019e-7)


def gauge_unit(text: str) -> str | None:
    """The last of `GAUGE_UNITS` that a header and the rows under it state."""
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


def to_celsius(values: "pd.Series[float]", unit: str) -> "pd.Series[float]":
    if unit == "°F":
        return ((values - 32) / 1.8).round(9)
    if unit == "ohms":
        log, (a, b, c) = np.log(values.where(values > 1)), _THERMISTOR
        return pd.Series(1 / (a + b * log + c * log**3) - 273.15).round(3)
    return values
