import io
from datetime import UTC, datetime

import openpyxl
import pytest

import fissura
from fissura import Columns, FissuraError
from fissura.readings.logger_files import read_logger_file
from support import samples

CLEAN = (
    "time,opening_mm,temperature_c\n2025-03-13T09:00:00,0.254,10\n2025-03-14T21:30:00,-1.27,-5\n"
)


def read(text, name="f.csv", **columns):
    data = text.encode() if isinstance(text, str) else text
    return read_logger_file(data, name, "B", Columns(**columns))


def column(logged, name):
    return logged.readings[name].to_pylist()


@pytest.mark.parametrize(
    "text",
    [
        "Time;Opening (mm);Temperature (°C)\r\n13.03.2025 09:00;0,254;10\r\n14.03.2025 21:30;-1,27;-5\r\n;;\r\n",
        "time\topening [in]\tTemp °F\n3/13/2025 9:00 AM\t0.01\t50\n3/14/2025 9:30 PM\t-0.05\t23".encode(
            "utf-16"
        ),
        "Brücke\nDate,2025\n\nDate,Time,opening µm,temp\n2025/03/13,09:00,254,10\n2025/03/14,21:30,-1270,-5".encode(
            "cp1252"
        ),
        '"TOA5","x"\n"TIMESTAMP","Opening","T"\n"TS","mm","Deg C"\n"","Smp","Smp"\n"2025-03-13 09:00:00",.254,10\n"2025-03-14 21:30:00",−1.27,-5',
        '\ufeff"Date Time, GMT+02:00",opening_mm,temp\n13 Mar 2025 11:00,0.254,10\n14 Mar 2025 23:30,-1.27,-5',
        "time, opening_mm, temperature_c\n2025-03-13T10:00+01:00, 0.254, 10\n2025-03-14T21:30:00Z, -1.27, -5",
    ],
)
def test_a_file_as_users_save_it_reads_as_the_clean_one(text):
    logged = read(text)
    assert logged.rejected == []
    assert logged.readings.to_pylist() == read(CLEAN).readings.to_pylist()
    assert column(logged, "opening_mm") == [0.254, -1.27]
    assert column(logged, "time")[1] == datetime(2025, 3, 14, 21, 30, tzinfo=UTC)


def test_a_workbook_reads_as_the_clean_file():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["time", "opening_mm", "temperature_c"])
    for row in read(CLEAN).readings.to_pylist():
        book.active.append(
            [row["time"].replace(tzinfo=None), row["opening_mm"], row["temperature_c"]]
        )
    book.save(file)
    assert read(file.getvalue(), "f.xlsx").readings == read(CLEAN).readings


def test_codes_for_no_value_are_counted_and_other_junk_is_rejected():
    cells = ["-999999", "-7999", "NAN", "Not av.", "#VALUE!", "", "0.4", "oops"]
    lines = [f"2025-01-{day:02},{cell}" for day, cell in enumerate(cells, 1)]
    logged = read("\n".join(["time,opening_mm", *lines, "soon,1", "2999-01-01,1"]))
    assert (column(logged, "opening_mm"), logged.missing) == ([0.4], 6)
    assert sorted(r["path"] for r in logged.rejected) == [f"f.csv, line {n}" for n in (10, 11, 9)]


def test_the_autumn_hour_comes_twice_for_each_sensor():
    lines = [f"2025-10-26 02:30,{sensor},1" for _ in range(2) for sensor in "ab"]
    logged = read("\n".join(["time,sensor,opening_mm", *lines]), zone="Europe/Ljubljana")
    assert [time.hour for time in column(logged, "time")] == [0, 0, 1, 1]


def test_an_ambiguous_date_names_the_option_that_settles_it():
    text = "time,opening_mm\n04.08.21 10:00,1"
    with pytest.raises(FissuraError, match=r"line 2.*--date-order"):
        read(text)
    assert column(read(text, date_order="mdy"), "time") == [datetime(2021, 4, 8, 10, tzinfo=UTC)]


def test_a_column_without_a_unit_must_be_chosen_and_is_said_to_be_mm():
    text = "time,ch1,rain_mm,level\n2025-01-01,0.5,3,231.4"
    with pytest.raises(FissuraError, match="--value"):
        read(text)
    logged = read(text, values=("ch1",), drivers=("level",))
    assert "f.csv: ch1 states no unit, and is read as mm." in logged.notes
    assert column(logged, "drivers") == ['{"level": 231.4}']


@pytest.mark.parametrize("header", ["Width in span 2", "Crack M", "Displacement (µm/m)"])
def test_a_word_is_not_taken_for_a_unit(header):
    with pytest.raises(FissuraError, match="--value"):
        read(f"time,{header}\n2025-01-01,0.5")


def test_a_header_alone_adds_nothing_and_says_so(home, tmp_path):
    samples.write(tmp_path, {"f.csv": "time,opening_mm\n"})
    result = fissura.import_readings(tmp_path / "f.csv", structure="B", home=home)
    assert (result["added"], result["rejected"]) == (0, [])
    assert result["notes"][-1].endswith("holds no readings.")


def test_overlapping_real_downloads_store_each_reading_once(home, real_data):
    files = sorted((real_data / "sensors/zion-toa5").glob("eng_data*"))
    assert fissura.import_readings(files, structure="Zion", home=home)["rejected"] == []
    lower = [row for row in samples.rows(home, "readings") if row["sensor"] == "Disp_Lower"]
    assert (len(lower), min(lower, key=lambda row: row["time"])["temperature_c"]) == (8029, 16.54)


def test_a_second_gauge_with_the_same_headers_is_not_mixed_in(home, real_data):
    files = sorted((real_data / "sensors/rock-slovenia").iterdir())
    result = fissura.import_readings(files, structure="Rock", home=home)
    assert result["added"] == 11_450
    assert "--sensor" in result["rejected"][0]["reason"]
