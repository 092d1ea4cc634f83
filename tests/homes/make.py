"""Makes the small simulated home of the present format, and notes what it holds.

Run it once for each new format, from `tests/`: python -m homes.make
The earlier ones are never made again.
"""

import contextlib
import json
import os
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import fissura
import fissura_jobs
from fissura.store.home import FORMAT, Home
from fissura.store.tables import TABLES
from fissura_streaming.mappings import Mapping, save_mapping
from homes.contents import HOMES, digests
from support import samples, walls


def fill(home):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    days = np.arange(500)
    warmth = 10 - 10 * np.cos(days / 58.1)
    opening = days / 1500 - 0.004 * warmth - 0.2 * (days >= 300)
    lines = [
        f"{(start + timedelta(int(d))).isoformat()},{o:.4f},{w:.1f}"
        for d, o, w in zip(days, opening, warmth, strict=True)
    ]
    files = {
        "gauge.csv": "\n".join(["time,opening_mm,temperature_c", *lines]),
        "wrong.csv": "time,opening_mm\n2025-01-01,1\n2025-01-02,x",
        "site/wall.jpg": walls.photo(),
        "site/tile.jpg": samples.photo(),
        "site/broken.jpg": "x",
    }
    samples.write(Path(), files | {f"taps/{k}": v for k, v in samples.labelled_taps(16).items()})
    fissura.set_structure(
        "SIM-1", name="Brücke", latitude=55.6, longitude=2.4, simulated=True, home=home
    )
    fissura.import_readings(
        "gauge.csv", structure="SIM-1", columns=fissura.Columns(sensor="g"), home=home
    )
    for limit_mm in (0.5, 0.3):
        fissura.set_crack("SIM-1", "pier", sensor="g", width_mm=0.2, limit_mm=limit_mm, home=home)
    fissura.add_event("rezero", structure="SIM-1", sensor="g", time="2025-10-28", home=home)
    fissura.import_readings("wrong.csv", structure="SIM-2", home=home)
    fissura.withdraw("wrong.csv", home=home)
    fissura.print_markers("marker.pdf", structure="SIM-1", crack="deck", home=home)
    fissura_jobs.ingest("taps", home=home)
    fissura_jobs.train("tap", dataset="taps", members=1, ray=False, home=home)
    fissura_jobs.ingest("site", structure="SIM-1", crack="deck", home=home)
    fissura_jobs.score(home=home)
    (tile,) = (row for row in samples.rows(home, "files") if row["path"] == "tile.jpg")
    fissura.review([tile["sha256"]], "sound", home=home)
    fissura.acknowledge("SIM-1", "pier", note="crew on Monday", home=home)
    save_mapping(
        home,
        ["gauges"],
        Mapping(structure="site", sensor="id", time="at", opening="gap", unit="um"),
    )


if __name__ == "__main__":
    os.environ["USER"] = "owner"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        fill(home := Home.at("home"))
        (answer,) = fissura.inspect("taps/cracked/0.wav", home=home)
        noted = {"tables": {name: digests(home, name) for name in TABLES}, "answer": answer["taps"]}
        (HOMES / f"format-{FORMAT}.json").write_text(json.dumps(noted, indent=1))
        shutil.make_archive(str(HOMES / f"format-{FORMAT}"), "zip", home.path)
