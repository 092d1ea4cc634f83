import pytest
from PIL import ExifTags, Image

import fissura
import fissura_jobs
from fissura.cracks import queries
from fissura.store.home import Home
from support import samples, walls
from support.commands import fissura as run

OTHER_VIEW = {"tilt_deg": 20, "roll_deg": 8, "exposure": 0.8, "blur_px": 1.1}


def exif(year, north=None):
    tags = Image.Exif()
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{year}:06:01 12:00:00"
    if north:
        tags.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: north, 3: "W", 4: (77.0, 3.0, 0.0)})
    return tags.tobytes()


def ingest(home, folder, files, **options):
    assert not fissura_jobs.ingest(samples.write(folder, files), home=home, **options)["rejected"]


def widths(home, *columns):
    rows = sorted(samples.rows(home, "widths"), key=lambda row: row["path"])
    return [tuple(row[name] for name in columns) for row in rows]


def test_a_marker_ties_next_years_photo_to_its_crack_and_growth_shows(home, tmp_path):
    first = {"1.jpg": walls.photo(0.25, exif=exif(2024))}
    ingest(home, tmp_path / "a", first, structure="B", crack="pier")
    fissura.set_crack("B", "pier", limit_mm=0.4, home=home)
    assert fissura.status(home=home)["alerts"] == []
    ingest(home, tmp_path / "b", {"2.jpg": walls.photo(0.5, exif=exif(2025), **OTHER_VIEW)})
    assert widths(home, "crack", "change_mm") == [
        ("pier", 0),
        ("pier", pytest.approx(0.25, abs=0.04)),
    ]
    (row,) = queries.assessments(home)
    assert row["rate_low"] < 0.25 < row["rate_high"]
    assert row["width_mm"] == pytest.approx(0.5, abs=0.05)
    assert {alert["kind"] for alert in fissura.status(home=home)["alerts"]} == {
        "over_limit",
        "growing",
    }
    assert "not scored" in row["reasons"]
    fissura_jobs.score(home=home)
    assert "Photos: 2 cracked" in queries.assessments(home)[0]["reasons"]


def test_the_order_in_which_photos_come_does_not_matter(tmp_path):
    files = [
        {"1.jpg": walls.photo(0.25, exif=exif(2024))},
        {"2.jpg": walls.photo(0.5, exif=exif(2025), **OTHER_VIEW)},
    ]
    for name, order in {"forwards": files, "backwards": files[::-1]}.items():
        for number, one in enumerate(order):
            ingest(tmp_path / name, tmp_path / f"{name}{number}", one, structure="B")
    columns = ("crack", "baseline", "change_mm", "change_uncertainty_mm")
    assert widths(Home.at(tmp_path / "forwards"), *columns) == widths(
        Home.at(tmp_path / "backwards"), *columns
    )
    assert widths(Home.at(tmp_path / "forwards"), "crack") == [("marker-7",)] * 2


def test_photos_are_compared_at_the_same_spots_or_not_at_all(home, tmp_path):
    files = {
        "1.jpg": walls.photo(0.5, marker=None),
        "2.jpg": walls.photo(0.5, marker=None, mm_per_px=0.08, roll_deg=100, aim=(0, 15)),
        "3.jpg": walls.photo(0.9, marker=None, seed=1),
        "manifest.csv": "path;crack;date;mm/px\n"
        "1.jpg;c;2023-06-01;0,1\n2.jpg;c;2024-06-01;0,08\n3.jpg;c;2025-06-01;0,1",
    }
    ingest(home, tmp_path / "in", files, structure="B")
    first, same, other = widths(home, "baseline", "change_mm")
    assert same == (first[0], pytest.approx(0, abs=0.02))
    assert other[0] != first[0]
    assert queries.assessments(home)[0]["trend"] == "stable"


def test_a_marker_that_was_moved_does_not_spoil_the_comparison(home, tmp_path):
    moved = walls.photo(0.5, exif=exif(2025), marker_at=(-45, 9), marker=8)
    files = {"1.jpg": walls.photo(0.25, exif=exif(2024)), "2.jpg": moved}
    ingest(home, tmp_path / "in", files, structure="B", crack="c")
    assert widths(home, "change_mm")[1] == pytest.approx((0.25,), abs=0.04)


def test_a_scale_can_be_given_and_corrected_later(home, tmp_path):
    ingest(home, tmp_path / "in", {"a.jpg": walls.photo(0.5, marker=None)}, structure="B")
    assert widths(home, "status", "width_mm") == [("no_scale", None)]
    fissura.place_photo("a.jpg", mm_per_px=0.2, home=home)
    assert widths(home, "width_mm") == [pytest.approx((1,), 0.1)]
    fissura_jobs.ingest(tmp_path / "in", mm_per_px=0.1, home=home)
    assert queries.assessments(home)[0]["width_mm"] == pytest.approx(0.5, 0.1)
    assert len(samples.rows(home, "surveys")) == 1


@pytest.mark.parametrize("cell", ["0", "fine", "-0.1", "1000"])
def test_a_manifest_with_an_impossible_scale_is_refused(home, tmp_path, cell):
    files = {"a.jpg": samples.photo(), "manifest.csv": f"path,mm_per_px\na.jpg,{cell}"}
    with pytest.raises(fissura.FissuraError, match=r"line 2: .* is not a scale"):
        ingest(home, tmp_path / "in", files)


def test_a_position_offers_structures_and_a_person_chooses(home, tmp_path):
    for name, latitude in {"near": 38.9003, "next": 38.902, "far": 39}.items():
        fissura.set_structure(name, latitude=latitude, longitude=-77.05, home=home)
    data = walls.photo(0.5, marker=None, exif=exif(2025, (38.0, 54.0, 0.0)))
    ingest(home, tmp_path / "in", {"a.jpg": data})
    assert queries.assessments(home) == []
    (photo,) = run("photos", "unplaced", "--home", home.path)
    offered = [(near["structure"], near["distance_m"]) for near in photo["nearby"]]
    assert offered == [("near", 33), ("next", 222)]
    run("photos", "place", photo["photo"], "--structure", "next", "--home", home.path)
    assert fissura.unplaced_photos(home=home) == []
    assert [row["structure"] for row in queries.assessments(home)] == ["next"]


def test_a_marker_on_two_structures_ties_only_what_is_plain(home, tmp_path):
    ingest(home, tmp_path / "in", {"a.jpg": walls.photo(0.5, exif=exif(2025, (38.0, 54.0, 0.0)))})

    def tie(structure, **options):
        path = tmp_path / "m.pdf"
        fissura.print_markers(path, marker=7, structure=structure, crack="c", home=home, **options)
        return [(row["structure"], row["width_mm"]) for row in queries.assessments(home)]

    assert tie("A", printed_mm=40) == [("A", pytest.approx(0.4, 0.1))]
    assert fissura.inspect(tmp_path / "in/a.jpg", home=home)[0]["mm_per_px"] == pytest.approx(
        0.08, 0.01
    )
    assert tie("B") == []
    fissura.set_structure("A", latitude=45, longitude=-77, home=home)
    assert tie("B") == [("B", pytest.approx(0.5, 0.1))]


def test_examples_for_training_are_not_measured(home, tmp_path):
    files = {"cracked/a.jpg": walls.photo(0.5), "b.jpg": samples.photo(), "c.jpg": walls.photo(0.8)}
    ingest(home, tmp_path / "in", files)
    assert widths(home, "path") == [("c.jpg",)]
    fissura_jobs.score(home=home)
    answers = fissura.inspect([tmp_path / "in" / name for name in files], home=home)
    found = {row["path"]: row["probability"] for row in samples.rows(home, "findings")}
    assert [found[name] for name in files] == [answer["probability"] for answer in answers]
    assert widths(home, "width_mm") == [(answers[2]["crack_width_mm"],)]


def test_a_withdrawn_photo_takes_its_width_and_its_alert_with_it(home, tmp_path):
    ingest(home, tmp_path / "in", {"a.jpg": walls.photo(2)}, structure="wrong")
    assert [alert["kind"] for alert in fissura.status(home=home)["alerts"]] == ["over_limit"]
    fissura.withdraw(fissura.list_imports(home=home)[0]["import_id"], home=home)
    assert (widths(home, "path"), fissura.status(home=home)["alerts"]) == ([], [])
    ingest(home, tmp_path / "in", {}, structure="right")
    assert [alert["structure"] for alert in fissura.status(home=home)["alerts"]] == ["right"]


def test_a_blurred_photo_is_no_evidence_of_a_sound_wall(home, tmp_path):
    for name, blur_px in {"sharp": 0.6, "soft": 4}.items():
        data = walls.photo(0, marker=None, blur_px=blur_px)
        ingest(home, tmp_path / name, {"a.jpg": data}, structure=name)
    fissura_jobs.score(home=home)
    soft, sharp = queries.assessments(home)
    assert (soft["status"], sharp["status"]) == ("unjudged", "no_damage")
    assert soft["reasons"] == "Photos: 1 sound (but too blurred to show fine cracks)."
