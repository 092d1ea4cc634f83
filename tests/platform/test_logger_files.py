import io
from datetime import UTC, datetime

import openpyxl
import pytest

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
    return samples.readings_of(logged)[name].to_pylist()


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
        "time,opening,temperature\n2025-03-13 09:00,0.254 mm,10 °C\n2025-03-14 21:30,-0.05in,23°F",
        'time,opening (µm),temperature\n2025-03-13 09:00,254,10\n2025-03-14 21:30,"-1,270",-5',
        "time,opening_mm,temperature_c\r2025-03-13 09:00,0.254,10,\r2025-03-14 21:30,-1.27,-5,\r\x1a",
        "time,opening_mm,temperature_c,note\n2025-03-13\u00a009:00,\u200b0.254,10\0\n2025-03-14 21:30,-1.27,-5",
        "time;opening (µm);temperature\n2025-03-13 09:00;254,0;10\n2025-03-14 21:30;-1 270,0;-5",
        "time;opening (µm);temperature\n2025-03-13 09:00;254;10,0\n2025-03-14 21:30;-1.270;-5,0",
        "time;opening_mm;temp\nMarch 13, 2025, 9:00:00 AM;0.254;10\nFri Mar 14 21:30:00 2025;-1.27;-5",
        "time;opening_mm;temp\n13-Mar-25 10:00+01:00;0.254;10\n14-MAR-2025 09:30:00 PM;-1.27;-5",
        "time,opening_mm,temperature_c\n45729.375,0.254,10\n1741987800,-1.27,-5",
    ],
)
def test_a_file_as_users_save_it_reads_as_the_clean_one(text):
    logged = read(text)
    assert logged.rejected == []
    assert samples.readings_of(logged).to_pylist() == samples.readings_of(read(CLEAN)).to_pylist()
    assert column(logged, "opening_mm") == [0.254, -1.27]
    assert column(logged, "time")[1] == datetime(2025, 3, 14, 21, 30, tzinfo=UTC)


def test_a_workbook_reads_as_the_clean_file():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["time", "opening_mm", "temperature_c"])
    for row in samples.readings_of(read(CLEAN)).to_pylist():
        book.active.append(
            [row["time"].replace(tzinfo=None), row["opening_mm"], row["temperature_c"]]
        )
    book.save(file)
    assert samples.readings_of(read(file.getvalue(), "f.xlsx")) == samples.readings_of(read(CLEAN))


def test_codes_for_no_value_are_counted_and_other_junk_is_rejected():
    cells = ["-999999", "-7999", "NAN", "Not av.", "#VALUE!", "", "0.4", "oops"]
    lines = [f"2025-01-{day:02},{cell}" for day, cell in enumerate(cells, 1)]
    logged = read("\n".join(["time,opening_mm", *lines, "soon,1", "2999-01-01,1"]))
    assert (column(logged, "opening_mm"), logged.missing) == ([0.4], 6)
    assert sorted(r["path"] for r in logged.rejected) == [f"f.csv, line {n}" for n in (10, 11, 9)]


def test_junk_in_a_temperature_is_reported_and_the_reading_is_kept():
    logged = read("time,opening_mm,temp\n2025-01-01,1,warm")
    assert (column(logged, "opening_mm"), column(logged, "temperature_c")) == ([1], [None])
    assert logged.rejected[0]["reason"] == "'warm' in temp is not a number"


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


def test_a_quarter_hourly_logger_goes_through_the_autumn_hour_twice():
    clocks = ["01:45", *["02:00", "02:15", "02:30", "02:45"] * 2, "03:00"]
    lines = [f"2025-10-26 {clock},1" for clock in clocks if clock != "02:15"]
    times = column(read("\n".join(["time,opening_mm", *lines]), zone="Europe/Ljubljana"), "time")
    assert times == sorted(set(times))


def test_a_night_without_a_break_settles_the_order_of_dates():
    text = "time,opening_mm\n04.08.21 23:30,1\n04.08.21 23:45,1\n04.09.21 00:00,1"
    assert column(read(text), "time")[2] == datetime(2021, 4, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "time,Crack1_mm,Crack2_mm,Temp2_C,Temp1_C,rain_mm\n2025-01-01,1,25.4,20,10,3",
        "time,sensor,opening_mm,temperature_c\n2025-01-01,Crack1,1,10\n2025-01-01,Crack2,25.4,20",
        "time,sensor,value,unit\n2025-01-01,Crack1,1,mm\n2025-01-01,Temp1,10,°C\n2025-01-01,Crack2,1,in\n2025-01-01,Temp2,68,°F",
        "time,Gauge ID,parameter,value,units\n2025-01-01,Crack1,opening,1,mm\n2025-01-01,Crack1,temperature,10,C\n2025-01-01,Crack2,opening,1,in\n2025-01-01,Crack2,temperature,20,C",
    ],
)
def test_wide_and_long_files_read_alike(text):
    logged = read(text)
    read_as = zip(
        *(column(logged, name) for name in ("sensor", "opening_mm", "temperature_c")), strict=True
    )
    assert (sorted(read_as), logged.missing) == ([("Crack1", 1, 10), ("Crack2", 25.4, 20)], 0)


def test_settings_above_the_header_units_below_it_and_repeated_names():
    settings = (
        "".join(f"Setting {n},on\n" for n in range(18)) + "Date format,ISO\nTime zone,+01:00\n"
    )
    logged = read(settings + "Time,Disp,Disp\n,mm,in\n2025-01-01 01:00,1,1")
    assert (column(logged, "sensor"), column(logged, "opening_mm")) == (
        ["disp", "Disp #2"],
        [1, 25.4],
    )
    assert column(logged, "time")[0] == datetime(2025, 1, 1, tzinfo=UTC)


def test_pasted_downloads_and_a_last_line_that_is_cut_off():
    top = '"TOA5","x","y"\n"TIMESTAMP","Disp","RECORD"\n"TS","mm","RN"\n"","Smp",""\n'
    rows = "".join(f'"2025-01-{day:02}",77.64,1\n' for day in range(1, 13))
    logged = read(top + rows + top + rows + '"2025-01-13",7')
    assert column(logged, "opening_mm") == [77.64] * 24
    assert [reject["path"] for reject in logged.rejected] == ["f.csv, line 33"]


def test_a_worldsensing_node_with_a_thermistor():
    header = '"Timezone","Australia/Perth"\n"Date-and-time","thermResInOhms-7-VW-Ch2","thermResInOhms-7-VW-Ch1","freqInHz-7-VW-Ch1","freqSqInDigit-7-VW-Ch1"'
    (row,) = samples.readings_of(
        read(header + '\n"2024-04-15 08:00:00",9796,3000,1000,1000')
    ).to_pylist()
    assert (row["sensor"], row["digits"], row["time"].hour) == ("7-VW-Ch1", 1000, 0)
    assert row["temperature_c"] == pytest.approx(25, abs=0.1)


def test_four_exports_of_one_hobo_download_read_alike(real_data):
    files = sorted((real_data / "formats/loggers/hobo").iterdir())
    first, *others = (read(file.read_bytes(), values=("RH",)) for file in files[:-1])
    for other in others:
        for name in ("time", "opening_mm"):
            assert column(other, name)[:48] == column(first, name)[:48]
        degrees = column(first, "temperature_c")[:48]
        assert column(other, "temperature_c")[:48] == pytest.approx(degrees, abs=0.01)
    assert read(files[-1].read_bytes()).notes[-1].endswith("holds no readings.")


def test_a_hobo_gauge_is_found_by_its_unit_and_named_by_its_label():
    header = '"#","Date Time, GMT-05:00","Crack, in (LGR S/N: 1, SEN S/N: 2, LBL: Pier 3)","Disp, mm (LGR S/N: 1, SEN S/N: 4)"'
    logged = read(header + "\n1,01/13/25 01:00:00 PM,1,2")
    assert (column(logged, "sensor"), column(logged, "opening_mm")) == (
        ["Pier 3", "Disp 4"],
        [25.4, 2],
    )
    assert column(logged, "time")[0] == datetime(2025, 1, 13, 18, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cells", "decimal", "mm"),
    [
        ("1,250;10.5", None, 1.25),
        ("1,250;10,5", None, 0.00125),
        ("1.250;10.5", None, 0.00125),
        ("1.250;10,5", None, 1.25),
        ("1,250;10", "point", 1.25),
        ("1,250;10", "comma", 0.00125),
    ],
)
def test_a_mark_in_micrometres_is_read_as_the_other_columns_or_the_user_say(cells, decimal, mm):
    logged = read(f"time;opening (µm);temp\n2025-01-01;{cells}", decimal=decimal)
    assert column(logged, "opening_mm") == [mm]


def test_a_comma_that_nothing_explains_is_asked_about_unless_the_unit_does():
    with pytest.raises(FissuraError, match=r"'1,250' in opening \(µm\).*--decimal"):
        read("time;opening (µm)\n2025-01-01;1,250")
    assert column(read("time;opening (mm)\n2025-01-01;1,250"), "opening_mm") == [1.25]


def test_an_accent_from_a_mac_makes_no_second_sensor():
    logged = read("time,sensor,opening_mm\n2025-01-01,Süd,1\n2025-01-02,Su\u0308d,1")
    assert column(logged, "sensor") == ["Süd", "Süd"]


def test_both_of_worldsensing_s_formats(real_data):
    compacted, standard = sorted((real_data / "formats/loggers/worldsensing").iterdir())
    assert column(read(compacted.read_bytes(), values=("channel1",)), "opening_mm") == [-10, -12]
    first = samples.readings_of(read(standard.read_bytes())).to_pylist()[0]
    assert (first["digits"], first["time"]) == (
        726.810811024,
        datetime(2024, 4, 15, 4, 35, tzinfo=UTC),
    )
