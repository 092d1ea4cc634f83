"""A backlog of readings through Quix Streams, with its default state store and settings.

Each gauge is assessed by Fissura's own fold, once, at the end: the least that it can cost.
"""

import json
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from quixstreams import Application
from quixstreams.sinks import BatchingSink

sys.path.append(str(Path(__file__).parents[2] / "platform"))
from fissura.trends.following import Setup, follow

address, topic, count, folder = *sys.argv[1:3], int(sys.argv[3]), Path(sys.argv[4])
(folder / "readings").mkdir(parents=True)


class ParquetSink(BatchingSink):
    def write(self, batch):
        rows = pa.Table.from_pylist([item.value for item in batch])
        rows = rows.set_column(2, "time", rows["time"].cast(pa.timestamp("us", "UTC")))
        name = f"{batch.partition}-{batch.start_offset}.parquet"
        pq.write_table(rows, folder / "readings" / name, compression="zstd")


def is_new(value, state):
    """The cheapest check there is. It would drop a late reading, and the backlog has none."""
    if value["time"] <= state.get("latest", ""):
        return False
    state.set("latest", value["time"])
    return True


app = Application(
    address,
    consumer_group=folder.name,
    auto_offset_reset="earliest",
    state_dir=folder / "state",
    loglevel="WARNING",
)
app.dataframe(app.topic(topic)).filter(is_new, stateful=True).sink(ParquetSink())
app.run(count=count, collect=False)

stored = pq.read_table(folder / "readings").sort_by(
    [("sensor", "ascending"), ("time", "ascending")]
)
rates, start = {}, 0
for group in pc.value_counts(stored["sensor"]).to_pylist():
    rows, start = stored.slice(start, group["counts"]), start + group["counts"]
    series = {
        "time_s": rows["time"].cast(pa.int64()).to_numpy() / 1e6,
        "mm": rows["opening_mm"].to_numpy(),
        "temperature_c": rows["temperature_c"].to_numpy(),
    }
    rate = follow(series, Setup()).now.fold.growth.rate
    rates[group["values"]] = rate and rate.mm_per_year
print(json.dumps({"stored": len(stored), "rates": rates}))
