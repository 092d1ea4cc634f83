import re
import shutil
import subprocess
from pathlib import Path

import pytest

import fissura
import fissura_dashboard
from support import commands


def test_the_report_needs_nothing_else_and_prints(bridges_home, page, tmp_path):
    commands.need(shutil.which("pdftotext"), "Poppler")
    fissura.acknowledge("SIM-1", "pier-2", note="<b>on Tuesday</b>", by="Ana", home=bridges_home)
    written = Path(commands.fissura("report", "SIM-1", "--home", bridges_home.path)["report"])
    assert written.parent == bridges_home.reports
    assert not re.search(r'(src|href)="(?!data:)', written.read_text())
    page.goto(written.as_uri())
    drawn = page.eval_on_selector_all(
        "img", "all => all.map(i => [i.className, i.naturalWidth > 0])"
    )
    assert sorted(drawn) == [["chart", True]] * 2 + [["photo", True]] * 2
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "-layout", tmp_path / "r.pdf", "-"], text=True)
    assert 2 <= printed.count("\f") <= 4
    for words in (
        "rests on simulated data",
        "over the 0.30 mm limit",
        "Acknowledged by Ana",
        "<b>on Tuesday</b>",
        "Sensor cm-1: 2,921 reading(s)",
        "measured by outline/shipped-1",
        "Model photo/shipped-1",
        "versions of the tables: structures 6",
        "Method",
    ):
        assert words in " ".join(printed.split())


def test_an_id_never_becomes_a_path_and_unknown_is_not_good(home):
    fissura.set_structure("../../x", home=home)
    written = Path(fissura_dashboard.report("../../x", home=home)["report"])
    assert written.parent == home.reports
    assert "its condition is not known" in written.read_text()
    with pytest.raises(fissura.FissuraError, match="no structure 'B'"):
        fissura_dashboard.report("B", home=home)


def test_a_report_in_inches_has_no_millimetres(bridges_home, tmp_path):
    fissura_dashboard.report("SIM-1", tmp_path / "r.html", units="in", home=bridges_home)
    text = re.sub(r"(?s)<style>.*</style>|<[^>]*>", "", (tmp_path / "r.html").read_text())
    assert "over the 0.0118 inch limit" in text
    assert not re.search(r"\d mm", text)
