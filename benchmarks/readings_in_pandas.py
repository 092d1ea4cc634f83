"""What a pandas user would import a logger file with.

    python -m benchmarks.readings_in_pandas plain|tidied FILE OUT.parquet

`plain` saves the file as it is. `tidied` makes what Fissura stores: a row for each sensor and time,
once, in that order.
"""

import sys

import pandas as pd


def tidied(frame: pd.DataFrame) -> pd.DataFrame:
    key = ["sensor", "time"] if "sensor" in frame else ["time"]
    frame = frame.drop_duplicates(key).sort_values(key, ignore_index=True)
    if "sensor" in frame:
        return frame
    gauges = (
        pd.DataFrame(
            {
                "time": frame["time"],
                "sensor": gauge.removesuffix("_mm"),
                "opening_mm": frame[gauge],
                "temperature_c": frame[gauge.replace("Disp", "Temp").replace("_mm", "_C")],
            }
        )
        for gauge in sorted(column for column in frame if column.startswith("Disp_"))
    )
    return pd.concat(gauges, ignore_index=True)


if __name__ == "__main__":
    how, file, out = sys.argv[1:]
    read = pd.read_csv(file, parse_dates=["time"], date_format="ISO8601")
    (tidied(read) if how == "tidied" else read).to_parquet(out)
