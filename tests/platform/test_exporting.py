import csv
import json
from datetime import UTC, datetime

import fastparquet
import numpy as np
import openpyxl
import pandas as pd
import pytest

import fissura
from fissura.cracks import sources
from fissura.readings import piles
from fissura.readings.storing import store_readings
from fissura.store import parts
from fissura.store.tables import READINGS, TABLES
from support import samples


@pytest.mark.parametrize("table", TABLES)
def test_fastparquet_reads_back_what_is_stored(demo_home, tmp_path, table):
    stored = samples.rows(demo_home, table)
    assert fissura.export(table, tmp_path / "t.parquet", home=demo_home) == {"rows": len(stored)}
    with (tmp_path / "t.parquet").open("rb") as file:
        frame = fastparquet.ParquetFile(file).to_pandas()
    assert set(TABLES[table].columns) <= set(frame.columns)
    for row, read in zip(stored, frame.to_dict("records"), strict=True):
        for name, value in row.items():
            if isinstance(value, list):
                assert np.array_equal(read[name], value)
            else:
                assert pd.isna(read[name]) if value is None else read[name] == value


def test_a_flag_that_is_unknown_stays_unknown(home, tmp_path):
    fissura.set_structure("A", home=home)
    fissura.set_structure("B", simulated=True, home=home)
    fissura.export("structures", tmp_path / "s.parquet", home=home)
    with (tmp_path / "s.parquet").open("rb") as file:
        flags = fastparquet.ParquetFile(file).to_pandas()["simulated"]
    assert flags.isna().tolist() == [True, False]


def test_text_stays_text_in_spreadsheets(home, tmp_path):
    fissura.set_structure("=1+1", name="{=2+2}", latitude=-3.5, home=home)
    fissura.export("structures", tmp_path / "s.csv", home=home)
    fissura.export("structures", tmp_path / "s.xlsx", home=home)
    (row,) = csv.DictReader((tmp_path / "s.csv").read_text().splitlines())
    assert (row["structure"], row["latitude"]) == ("'=1+1", "-3.5")
    cells = openpyxl.load_workbook(tmp_path / "s.xlsx").active[2][:3]
    assert [(c.value, c.data_type) for c in cells] == [("=1+1", "s"), ("{=2+2}", "s"), (-3.5, "n")]


def test_a_csv_has_one_header_and_iso_times_however_many_pieces(home, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_GROUP_ROWS", 2)
    times = [datetime(1969, 12, 31, 23, 59, second, 250, UTC) for second in range(5)]
    rows = [{"structure": "B", "sensor": "-s", "time": time, "opening_mm": 1} for time in times]
    store_readings(home, READINGS.rows(rows))
    fissura.export("readings", tmp_path / "r.csv", home=home)
    read = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert [(row["sensor"], row["time"], row["drivers"]) for row in read] == [
        ("'-s", f"1969-12-31T23:59:0{second}.000250Z", "") for second in range(5)
    ]


def test_geojson_has_longitude_first(home, tmp_path):
    fissura.set_structure("A", latitude=46.0, longitude=14.5, home=home)
    fissura.set_structure("B", home=home)
    fissura.export("structures", tmp_path / "s.geojson", home=home)
    features = json.loads((tmp_path / "s.geojson").read_text())["features"]
    assert [f["geometry"] for f in features] == [{"type": "Point", "coordinates": [14.5, 46]}, None]


def test_a_failed_export_leaves_the_older_file(home, tmp_path):
    (tmp_path / "r.geojson").write_text("older")
    with pytest.raises(fissura.FissuraError, match="Only the structures"):
        fissura.export("readings", tmp_path / "r.geojson", home=home)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]


@pytest.mark.parametrize("table", ["series", "alarms"])
def test_a_gauge_that_is_folded_in_portions_exports_as_it_does_whole(
    demo_home, tmp_path, monkeypatch, table
):
    fissura.export(table, tmp_path / "whole.csv", home=demo_home)
    monkeypatch.setattr(piles, "SLICE_ROWS", 2500)
    monkeypatch.setattr(sources, "_STRUCTURES_AT_ONCE", 2)
    fissura.export(table, tmp_path / "portions.csv", home=demo_home)
    whole, portions = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("whole", "portions"))
    assert len(whole)
    pd.testing.assert_frame_equal(portions, whole, atol=2e-5)
