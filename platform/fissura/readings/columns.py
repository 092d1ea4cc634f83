"""What a user can say about a logger file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Columns:
    """How to read a logger file. What is left out is taken from the file's headers."""

    time: str | None = None
    values: tuple[str, ...] = ()
    unit: str | None = None
    temperature: str | None = None
    drivers: tuple[str, ...] = ()
    sensor: str | None = None
    sensor_column: str | None = None
    zone: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    sheet: str | None = None
