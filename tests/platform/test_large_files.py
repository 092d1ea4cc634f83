"""A file is read and assessed a piece at a time, with the results that it would have whole."""

import io
import json
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from benchmarks import loggers
from benchmarks.timing import FISSURA, timed
from hypothesis import given, settings
from hypothesis import strategies as st

import fissura
from fissura import Columns, FissuraError
from fissura.media.archives import Upload
from fissura.readings import piles, rejecting, storing
from fissura.readings.logger_files import read_logger_file
from fissura.sheets import delimited, files, workbooks
from fissura.store.delta import Snapshot
from fissura.store.tables import READINGS
from support import samples

ZONE = "Europe/Ljubljana"
AUTUMN = datetime(2024, 10, 26, 22, tzinfo=UTC)


@contextmanager
def small_pieces(letters=60, rows=7):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "PIECE_LETTERS", letters)
        patch.setattr(workbooks, "PIECE_CELLS", 10)
        patch.setattr(piles, "SLICE_ROWS", rows)
        yield


def outcome(data, **columns):
    data = data.encode() if isinstance(data, str) else data
    try:
        logged = read_logger_file(data, "f.csv", "B", Columns(**columns))
    except FissuraError as error:
        return str(error)
    rows = samples.readings_of(logged).sort_by([("sensor", "ascending"), ("time", "ascending")])
    return {"readings": rows.to_pylist(), **logged._asdict(), "slices": None}


def in_pieces(data, letters=60, **columns):
    """The outcome, which is that of the whole file too."""
    with small_pieces(letters):
        result = outcome(data, **columns)
    assert result == outcome(data, **columns)
    return result


def values(result, name="opening_mm"):
    return [row[name] for row in result["readings"]]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    microns=st.lists(st.integers(-900_000, 900_000), min_size=2, max_size=16),
    layout=st.sampled_from(["tidy", "wide", "long"]),
    spelling=st.sampled_from(
        [
            "%Y-%m-%d %H:%M",
            "%Y-%m-%dT%H:%M:%S%z",
            "%d.%m.%Y %H:%M",
            "%m/%d/%Y %I:%M %p",
            "%d %b %Y %H:%M",
        ]
    ),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    order=st.sampled_from([1, -1]),
    titles=st.integers(0, 3),
    letters=st.integers(100, 600),
)
def test_readings_come_back_however_they_are_written_and_cut(
    microns, layout, spelling, separator, decimal, encoding, newline, order, titles, letters
):
    times = [AUTUMN + timedelta(minutes=30 * n) for n in range(10)]
    wanted = [
        (sensor, time, microns[(n + len(sensor)) % len(microns)] / 1000, n - 3.5)
        for sensor in ("Süd", "West")
        for n, time in enumerate(times)
    ]

    def cell(value):
        if isinstance(value, datetime):
            return value.astimezone(ZoneInfo(ZONE)).strftime(spelling)
        return f'"{value:.4f}"'.replace(".", decimal) if isinstance(value, float) else value

    header, rows = {
        "tidy": (["sensor", "time", "opening_mm", "temp"], sorted(wanted, key=lambda r: r[1])),
        "wide": (
            ["time", "Süd (mm)", "West (mm)", "temp"],
            [(a[1], a[2], b[2], a[3]) for a, b in zip(wanted[:10], wanted[10:], strict=True)],
        ),
        "long": (
            ["sensor", "time", "parameter", "value", "unit"],
            [(*row[:2], "opening", row[2], "mm") for row in wanted]
            + [(*row[:2], "temperature", row[3], "°C") for row in wanted],
        ),
    }[layout]
    lines = [*[["Brücke"]] * titles, header, *rows[::order], []]
    text = newline.join(separator.join(map(cell, line)) for line in lines)
    result = in_pieces(text.encode(encoding), letters, zone=ZONE)
    names = ("sensor", "time", "opening_mm", "temperature_c")
    assert [tuple(row[name] for name in names) for row in result["readings"]] == wanted
    assert (result["rejected"], result["missing"]) == ([], 0)


STAMPS = ["2025-01-01", "2025-01-02 10:00", "03.04.2025", "13.04.2025 9:00", "04.13.2025", "", "x"]
CELLS = ["1", "0.25", '"1,234"', '"0,5"', "250", "NAN", "", "-9999", "2 in", '"a\nb"', "1,2,3", "é"]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(STAMPS), st.sampled_from(["a", "b", ""]), st.sampled_from(CELLS)),
        max_size=14,
    ),
    st.integers(20, 120),
)
def test_every_line_of_a_messy_file_is_accounted_for_wherever_it_is_cut(rows, letters):
    result = in_pieces(
        "\n".join(["time,sensor,opening_mm", "2025-01-03,a,0", *map(",".join, rows)]), letters
    )
    if isinstance(result, str):
        assert "--date-order" in result or "cells under a header of 3" in result
    else:
        counts = len(result["readings"]), result["missing"], len(result["rejected"])
        assert sum(counts) == 1 + sum(map(any, rows))


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.binary(max_size=60) | st.text('0123-:.,;"\n\r\0 aZ', max_size=60).map(str.encode))
def test_any_bytes_under_a_header_give_readings_or_a_message(junk):
    result = outcome(b"time,opening_mm\n2025-01-01,0.5\n" + junk)
    assert result.startswith("f.csv") if isinstance(result, str) else 0.5 in values(result)


def test_what_only_the_last_lines_show_holds_for_the_first():
    dates = "".join(f"04/{day:02}/2025,1\n" for day in range(1, 14))
    assert {time.month for time in values(in_pieces("time,opening_mm\n" + dates), "time")} == {4}
    microns = "".join(f'2025-01-{day:02},"1,2{day:02}"\n' for day in range(1, 10))
    assert values(in_pieces(f"time,opening (µm)\n{microns}2025-01-10,999"))[0] == 1.201
    assert values(in_pieces(f"time,opening_mm\n{microns}2025-01-10,-9999"))[0] == 1.201
    digits = "".join(f"2025-01-{day:02};8.2{day:02}\n" for day in range(1, 10))
    assert values(in_pieces(f"time;digits\n{digits}2025-01-10;8.210,5"), "digits")[0] == 8201


def test_a_letter_far_into_a_file_decides_its_encoding():
    lines = "time,sensor,opening_mm\n" + "2025-01-01,a,1\n" * 80_000 + "2025-01-01,Süd,2\n"
    for encoding in ("cp1252", "utf-8"):
        logged = read_logger_file(lines.encode(encoding), "f.csv", "B", Columns())
        assert [gauge["sensor"] for gauge in logged.gauges] == ["Süd", "a"]


def test_a_quote_that_is_never_closed_does_not_swallow_the_rest():
    rest = "".join(f"2025-01-{day:02},1,\n" for day in range(2, 20))
    text = f'time,opening_mm,note\n2025-01-01,1,"wide\n{rest}'
    assert in_pieces(text) == "f.csv, line 2: a quote is never closed."


def test_an_import_in_many_commits_stores_each_reading_once(home, monkeypatch):
    def load(days, mm=1):
        lines = [f"2025-01-{day:02},{sensor},{mm}" for day in days for sensor in "cab"]
        text = "\n".join(["time,sensor,opening_mm", *lines, "2025-01-02,a,7"])
        return fissura.import_readings(Upload("f.csv", text.encode()), structure="B", home=home)

    monkeypatch.setattr(storing, "_SLICES_A_COMMIT", 3)
    with small_pieces():
        first = load([*range(1, 21), 5])
        assert Snapshot(home, READINGS).version > 2
        second, other = load(range(1, 26)), load(range(1, 29), mm=2)
    assert [(r["added"], r["duplicates"]) for r in (first, second)] == [(60, 3), (15, 60)]
    assert "reads 7.0 mm, but 1.0 mm is stored" in first["rejected"][0]["reason"]
    assert (other["added"], "--sensor" in other["rejected"][0]["reason"]) == (0, True)
    stored = [(r["sensor"], r["time"].day, r["opening_mm"]) for r in samples.rows(home, "readings")]
    assert sorted(stored) == [(sensor, day, 1) for sensor in "abc" for day in range(1, 26)]
    assert [one["added"] for one in fissura.list_imports(home=home)] == [60, 15]


def test_an_import_that_is_stopped_or_overtaken_between_commits_repeats_nothing(home, monkeypatch):
    text = "time,opening_mm\n" + "".join(f"2025-01-{day:02},1\n" for day in range(1, 29))
    monkeypatch.setattr(storing, "_SLICES_A_COMMIT", 1)
    with small_pieces():
        logged = read_logger_file(text.encode(), "f.csv", "B", Columns())
        commits = storing.store_slices(home, logged.slices, "first")
        assert next(commits).added == 7
        storing.store_readings(home, samples.readings_of(logged)[8:10])
        assert next(commits).added == 12
        result = fissura.import_readings(Upload("f.csv", text.encode()), structure="B", home=home)
    assert (result["added"], result["duplicates"], len(samples.rows(home, "readings"))) == (
        14,
        14,
        28,
    )


def test_rejects_beyond_the_first_are_counted(monkeypatch):
    monkeypatch.setattr(rejecting, "MOST_LISTED", 2)
    rejected = in_pieces("time,opening_mm\n" + "soon,1\n2025-01-01,wide\n" * 10)["rejected"]
    assert [reject["path"] for reject in rejected] == ["f.csv, line 2", "f.csv, line 3", "f.csv"]
    assert rejected[2]["reason"].startswith("18 more lines")


def test_without_assessing_the_next_import_catches_up(home):
    file = Upload("f.csv", b"time,opening_mm\n2025-01-01,1")
    for assess, rows in ((False, 0), (True, 1)):
        fissura.import_readings(file, structure="B", assess=assess, home=home)
        assert fissura.status(home=home)["tables"]["assessments"] == rows


def test_four_times_the_rows_take_about_the_same_memory(tmp_path):
    def peak_mb(rows):
        file = loggers.wide(tmp_path / "wide.csv", rows)
        home = tmp_path / str(rows)
        return timed([FISSURA, "import", "readings", file, "--structure=B", "--home", home]).peak_mb

    assert peak_mb(2_400_000) < 1.5 * peak_mb(600_000)


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def edited(data, part, edit):
    """`edit` gives the new content of a workbook's part, in pieces."""
    file, old = io.BytesIO(), zipfile.ZipFile(io.BytesIO(data))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            with new.open(name, "w") as out:
                out.writelines(edit(old.read(name)) if part in name else [old.read(name)])
    return file.getvalue()


BOOK = [["time", "opening_mm"], *([f"2025-01-{day:02}", day] for day in range(1, 20))]


def test_a_workbook_is_read_in_pieces_and_whatever_size_it_states():
    short = edited(workbook(BOOK), "sheet1.xml", lambda xml: [xml.replace(b"A1:B20", b"A1:B2")])
    assert values(in_pieces(short)) == list(range(1, 20))


def refusal(file):
    """Under a cap of 1 GiB on data and 20 s on the processor."""
    capped = 'ulimit -d 1048576 -t 20; exec "$@"'
    command = [sys.executable, "-m", "fissura_stack", "trend", file, "--json"]
    done = subprocess.run(["sh", "-c", capped, "sh", *command], capture_output=True, timeout=120)
    assert (done.returncode, b"Traceback" in done.stderr) == (2, False), done.stderr
    return json.loads(done.stdout)["error"]


@pytest.mark.parametrize(
    ("part", "edit", "words"),
    [
        ("sheet1.xml", lambda xml: [xml[:-12], *[b"<row/>" * 2**20] * 10, xml[-12:]], "unpacks to"),
        ("styles.xml", lambda xml: [xml[:-13], *[b"<xf/>" * 2**20] * 10, xml[-13:]], "unpacks to"),
        ("sheet1.xml", lambda xml: [xml.replace(b'row r="20"', b'row r="99999999999"')], "rows"),
        ("sheet1.xml", lambda xml: [xml[:-200]], "not a readable xlsx"),
    ],
)
def test_a_workbook_without_end_is_refused_cheaply(tmp_path, part, edit, words):
    (tmp_path / "f.xlsx").write_bytes(edited(workbook(BOOK), part, edit))
    assert words in refusal(tmp_path / "f.xlsx")


@pytest.mark.parametrize(
    ("size", "words"), [(files.LARGEST_LOGGER_BYTES + 1, "limit of 16 GiB"), (1 << 30, "not a")]
)
def test_a_file_over_the_limit_or_without_lines_is_refused_cheaply(tmp_path, size, words):
    with (tmp_path / "f.csv").open("wb") as file:
        file.write(b"time,opening_mm\n2025-01-01,1\n")
        file.truncate(size)
    assert words in refusal(tmp_path / "f.csv")
