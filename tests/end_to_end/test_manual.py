"""The manual's commands, on simulated files. The cluster's walk-through is in test_cluster.py."""

import re
import shutil

import numpy as np

import fissura
from fissura_stack.cli import main
from support import manuals, samples
from support.commands import need


def gauge(path):
    path.parent.mkdir(exist_ok=True)
    return samples.logger_file(path, np.linspace(0, 0.2, 2000).round(4))


def test_the_readme(tmp_path, kafka, monkeypatch):
    need(shutil.which("prometheus"), "Prometheus")
    gauge(tmp_path / "gauge.csv")
    labelled = samples.write(tmp_path / "labelled", samples.labelled_taps(30))
    shutil.make_archive(labelled, "zip", labelled)
    photos = ["wall.jpg", "june-2026/a.jpg", "inspections/B-12/2026-06-14/a.jpg"]
    samples.write(tmp_path, {name: samples.photo(n) for n, name in enumerate(photos)})
    samples.write(tmp_path, {"pillar.wav": samples.recording(99, 3, 6.47)})
    printed = manuals.follow("README.md", tmp_path, monkeypatch, **{"127.0.0.1:9092": kafka})
    for text in (
        "over the 0.30 mm limit",
        "wall.jpg: cracked",
        "pillar.wav: cracked",
        "sent: 2,000",
    ):
        assert text in printed
    assert (tmp_path / "findings.xlsx").exists()


def test_the_owner_s_walk_through(tmp_path, monkeypatch):
    gauge(tmp_path / "loggers/B-12.csv")
    files = {
        "bridges.csv": "ID;Name;Latitude;Longitude\r\nB-12;Mühlbrücke;48,1;11,5\r\n".encode(
            "cp1252"
        ),
        "inspections/B-12/2026-06-14/IMG_1.JPG": samples.photo(),
    }
    printed = manuals.follow("docs/for-owners.md", samples.write(tmp_path, files), monkeypatch)
    assert "over the 0.30 mm limit" in printed
    assert "Mühlbrücke" in (tmp_path / "B-12.html").read_text()
    tables = fissura.status(home=tmp_path / "backups/2026-06-15")["tables"]
    assert (tables["readings"], tables["findings"], tables["markers"]) == (0, 1, 1)


def test_every_link_leads_somewhere():
    broken = []
    for page in [manuals.ROOT / "README.md", *manuals.ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = (
                re.findall(r"^#+ (.*)", target.read_text(), re.M)
                if anchor and target.exists()
                else []
            )
            anchors = [re.sub(r"[^\w -]", "", name.lower()).replace(" ", "-") for name in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_every_command_is_in_the_reference():
    reference = (manuals.ROOT / "docs/commands.md").read_text()
    names = [
        f"{name} {inner}".strip()
        for name, command in main.commands.items()
        for inner in getattr(command, "commands", [""])
    ]
    assert [name for name in names if f"`{name}" not in reference] == []
