import pandas as pd
import pytest
from PIL import Image

import fissura
from fissura.trends.series import YEAR_S
from fissura_streaming.simulation.cracks import stable_crack
from support import commands, samples


def crack_alarms(result):
    return [(a["kind"], a["time"][:10]) for a in result["alarms"] if a["kind"] != "sensor_fault"]


def test_one_file_gives_the_rate_the_forecast_the_plot_and_the_series(tmp_path):
    series = stable_crack(3, 1100, wander_mm=0.005)
    grown_mm = 0.08 * (series["time_s"] - series["time_s"][0]) / YEAR_S
    frame = {"time": series["time_s"].astype("datetime64[s]"), "$a^ (mm)": series["mm"] + grown_mm}
    pd.DataFrame(frame | {"temp": series["temperature_c"]}).to_csv(tmp_path / "f.csv", index=False)
    options = ["--width-mm", 0.3, "--plot", "p.png", "--series", "s.csv"]
    (result,) = commands.fissura("trend", "f.csv", *options, cwd=tmp_path)
    assert (result["column"], result["readings"], result["state"]) == ("$a^ (mm)", 4400, "growing")
    assert result["rate_low"] < 0.08 < result["rate_high"]
    assert (
        "(AASHTO, reinforced, assumed); growing 0.08 mm a year (0.07 to 0.09)" in result["reasons"]
    )
    dates = [result[f"reaches_limit{end}"] for end in ("_earliest", "", "_latest")]
    assert result["last"] < dates[0] < dates[1] < dates[2]
    assert Image.open(tmp_path / "p.png").width > 1000
    days = pd.read_csv(tmp_path / "s.csv")
    line = 0.08 * days.index / 365.25
    assert (days["corrected_mm"] - line).std() < 0.008 < (days["movement_mm"] - line).std() / 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.csv", "p.png", "s.csv"]


def test_a_record_counter_is_no_driver_unasked(tmp_path):
    lines = [f"2025-01-{day:02},{day},{day / 5}" for day in range(1, 15)]
    samples.write(tmp_path, {"f.csv": "\n".join(["time,RECORD,opening_mm", *lines, "soon,1,1"])})
    (result,) = commands.fissura("trend", tmp_path / "f.csv", exits=1)
    assert (result["state"], len(result["rejected"])) == ("growing", 1)


def test_an_inspector_s_sheet_of_several_cracks(tmp_path):
    dates = ["15/04/2022", "13/10/2022", "20/04/2023", "17/10/2023", "16/04/2024"]
    lines = [
        f"{d},{c},{mm:.2f},JS" for n, d in enumerate(dates) for c, mm in (("A", 0.2), ("B", n / 10))
    ]
    samples.write(tmp_path, {"f.csv": "\n".join(["Inspection date,Crack,Width (mm),By", *lines])})
    results = fissura.trend(tmp_path / "f.csv", plot=tmp_path / "p.svg")
    assert [(r["column"], r["state"]) for r in results] == [("A", "stable"), ("B", "growing")]


def test_digits_need_their_factor(real_data):
    file = real_data / "formats/loggers/worldsensing/worldsensing-standard-sample-file.csv"
    with pytest.raises(fissura.FissuraError, match="--factor"):
        fissura.trend(file)
    assert fissura.trend(file, factor=2)[0]["movement_mm"] == pytest.approx(0.061383)


def test_the_known_changes_in_real_and_published_series(real_data):
    def alarms(name):
        (result,) = fissura.trend(next(real_data.glob(f"sensors/*/{name}.csv")))
        return crack_alarms(result)

    assert (alarms("brezno"), alarms("smrekovec")) == ([("step", "2022-03-15")], [])
    ((kind, day),) = alarms("anomaly")
    assert (kind, "2010-06-25" <= day <= "2010-07-25") == ("closing", True)
    assert ([kind for kind, _ in alarms("intervention")], alarms("thermal")) == (["step"] * 2, [])


@pytest.mark.parametrize("name", ["brezno", "smrekovec"])
def test_a_millimetre_a_year_is_caught_on_real_rock(real_data, tmp_path, name):
    frame = pd.read_csv(real_data / f"sensors/rock-slovenia/{name}.csv", parse_dates=["time"])
    delays = []
    for onset in pd.date_range("2022-07-05", periods=5, freq="30D"):
        grown_mm = (frame["time"] - onset).dt.total_seconds().clip(0) / YEAR_S
        frame.assign(opening_mm=frame["opening_mm"] + grown_mm).to_csv(tmp_path / "f.csv")
        days = [
            day
            for kind, day in crack_alarms(*fissura.trend(tmp_path / "f.csv"))
            if kind == "growing"
        ]
        delays.append((pd.Timestamp(days[0]) - onset).days)
    assert 0 < min(delays) <= sorted(delays)[2] <= 35
