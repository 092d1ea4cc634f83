import shutil
import subprocess

import cv2
import numpy as np
import pytest

import fissura
from fissura.widths.markers import DICTIONARY, find_marker
from support import walls
from support.commands import fissura as run
from support.commands import need


def test_a_marker_prints_at_true_size(tmp_path):
    need(shutil.which("pdftoppm"), "Poppler's pdftoppm")
    printed = run("marker", "--id", 998, "--count", 2, cwd=tmp_path)
    assert printed == {"file": "marker-998.pdf", "markers": [998, 999], "size_mm": 50}
    command = ["pdftoppm", "-r", "254", "-gray", "-singlefile", printed["file"], "page"]
    subprocess.run(command, cwd=tmp_path, check=True)
    page = cv2.imread(tmp_path / "page.pgm", 0)
    assert sorted(cv2.aruco.ArucoDetector(DICTIONARY).detectMarkers(page)[1].flat) == [998, 999]
    corners = find_marker(page).corners
    sides_px = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
    assert sides_px / 10 == pytest.approx([50] * 4, abs=0.11)
    assert not (tmp_path / "fissura-data").exists()


def test_each_crack_keeps_a_marker_of_its_own(home, tmp_path):
    def ids(structure=None, crack=None, **options):
        path = tmp_path / "m.pdf"
        printed = fissura.print_markers(
            path, structure=structure, crack=crack, home=home, **options
        )
        return printed["markers"]

    assert [ids("A", "1"), ids("A", "2"), ids("B", "1"), ids("A", "2")] == [[0], [1], [2], [1]]
    assert ids(count=2) == [3, 4]
    assert ids("C", "1", marker=0) == [0]
    with pytest.raises(fissura.FissuraError, match="is for crack 1 of this structure"):
        ids("A", "3", marker=0)


@pytest.mark.parametrize(
    "options",
    [
        {"file": "photo.jpg"},
        {"marker": 1000},
        {"marker": -1},
        {"count": 0},
        {"count": 1001},
        {"marker": 0, "count": 10**12},
        {"crack": "c"},
        {"structure": "A", "crack": "c", "count": 2},
    ],
)
def test_what_cannot_be_printed_is_refused(home, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(fissura.FissuraError):
        fissura.print_markers(home=home, **options)
    assert not list(tmp_path.iterdir())


def test_a_marker_of_another_kind_gives_no_scale():
    common = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_6X6_250)
    for marker in range(10):
        square = cv2.aruco.generateImageMarker(common, marker, 400)
        assert find_marker(np.pad(square, 100, constant_values=255)) is None


def test_a_marker_that_is_half_in_shadow_is_found():
    grey = cv2.imdecode(np.frombuffer(walls.photo(), np.uint8), 0)
    lit = find_marker(grey)
    grey[:400] //= 3
    np.testing.assert_allclose(find_marker(grey).corners, lit.corners, atol=0.3)
