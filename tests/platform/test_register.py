import pandas as pd
import pytest

import fissura
from fissura.cracks import queries
from support import samples


def structures(home):
    return {row["structure"]: row for row in samples.rows(home, "structures")}


def test_the_bridge_inventory_as_published(home, real_data):
    file = real_data / "structures/nbi-dc-2019.txt"
    result = fissura.import_structures(file, home=home)
    assert (result["added"], result["rejected"]) == (244, [])
    rows = structures(home)
    chain = rows["0001"]
    assert (chain["latitude"], chain["longitude"]) == (38.929544, -77.1173)
    kept = [chain[name] for name in ("material", "deck_material", "deck_rating", "culvert_rating")]
    assert kept == ["steel", "reinforced", 7, None]
    assert rows["0002"]["name"] == "WISCONSIN AVENUE over C&O CANAL"
    flagged = [row for row in rows.values() if row["flag"]]
    assert [row["latitude"] for row in flagged] == [None] * 5 == [None] * len(result["notes"])
    assert all(38.7 < row["latitude"] < 39.1 for row in rows.values() if not row["flag"])
    assert fissura.import_structures(file, home=home)["duplicates"] == 244


def test_bridges_of_two_states_with_one_number_stay_two(home, tmp_path):
    text = "STATE_CODE_001,STRUCTURE_NUMBER_008,FACILITY_CARRIED_007\n11,7  ,'A, B'\n24,7  ,'C'"
    fissura.import_structures(samples.write(tmp_path, {"n.txt": text}) / "n.txt", home=home)
    assert {k: row["name"] for k, row in structures(home).items()} == {"7": "A, B", "24-7": "C"}


def test_an_owner_s_list_of_structures(home, tmp_path):
    lines = [
        "Our bridges",
        "Bridge ID;Name;Lat;Long;Time zone;Owner",
        "007;Süd;46,5;14,25;Europe/Ljubljana;x",
        "8;;38°30'0\"N;77 15 W;;",
        "9;;146;14;;",
        "10;;0;0;;",
        ";Nameless;;;;",
        "11;;;;Mars;",
    ]
    samples.write(tmp_path, {"s.csv": "\r\n".join(lines).encode("cp1252")})
    result = fissura.import_structures(tmp_path / "s.csv", home=home)
    assert [reject["path"][-6:] for reject in result["rejected"]] == ["line 7", "line 8"]
    assert result["notes"][0].endswith("not used: Owner.")
    places = {
        k: (r["latitude"], r["longitude"], bool(r["flag"])) for k, r in structures(home).items()
    }
    flagged = None, None, True
    assert places == {
        "007": (46.5, 14.25, False),
        "8": (38.5, -77.25, False),
        "9": flagged,
        "10": flagged,
    }
    fissura.set_structure("9", latitude=46, longitude=14, home=home)
    fissura.withdraw("s.csv", home=home)
    assert [(k, row["flag"]) for k, row in structures(home).items()] == [("9", None)]


def test_a_table_of_cracks_sets_sensors_widths_and_limits(home, tmp_path):
    gauge = samples.logger_file(tmp_path / "f.csv", [5, 5.086, 5.086])
    fissura.import_readings(gauge, structure="B", home=home)
    text = (
        "Crack,Sensor,Width at installation,Limit\n,,(in),\npier,opening,0.01,0.3 mm\ndeck,,,wide"
    )
    samples.write(tmp_path, {"c.csv": text})
    result = fissura.import_cracks(tmp_path / "c.csv", structure="B", home=home)
    assert (result["added"], result["rejected"][0]["reason"]) == (
        1,
        "'wide' in limit_mm is not a number",
    )
    (row,) = queries.assessments(home)
    assert (row["crack"], row["reasons"].split(";")[0]) == (
        "pier",
        "0.34 mm, over the 0.30 mm limit",
    )
    fissura.set_crack("B", "pier", standard="AASHTO", material="reinforced", home=home)
    (row,) = queries.assessments(home)
    assert row["reasons"].startswith(
        "0.34 mm, over the 0.305 mm warning width (AASHTO, reinforced);"
    )


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"limit_mm": 0.2, "warning_mm": 0.3}, "less than the limit"),
        ({"width_mm": -1}, "0 mm or more"),
        ({"material": "cheese"}, "not a material"),
        ({"exposure": "windy"}, "not an exposure"),
        ({"standard": "mine"}, "not a standard"),
    ],
)
def test_a_mistaken_setting_is_refused(home, stated, message):
    with pytest.raises(fissura.FissuraError, match=message):
        fissura.set_crack("B", "c", **stated, home=home)


def test_a_row_of_totals_is_no_structure(home, tmp_path):
    samples.write(tmp_path, {"s.csv": "id,spans\nA,2\nB,3\nTotal,5\n"})
    result = fissura.import_structures(tmp_path / "s.csv", home=home)
    assert (sorted(structures(home)), "line 4 is passed over" in result["notes"][-1]) == (
        ["A", "B"],
        True,
    )


def test_the_bridge_inventory_as_a_spreadsheet_saves_it_again(home, real_data, tmp_path):
    published = real_data / "structures/nbi-dc-2019.txt"
    fissura.import_structures(published, home=home)
    frame = pd.read_csv(published, quotechar="'", dtype=str, keep_default_na=False)
    frame.to_csv(tmp_path / "nbi.csv", sep=";", index=False, encoding="utf-16")
    frame.to_excel(tmp_path / "nbi.xlsx", index=False)
    for name in ("nbi.csv", "nbi.xlsx"):
        result = fissura.import_structures(tmp_path / name, home=home)
        assert (result["added"], result["duplicates"], result["rejected"]) == (0, 244, [])
