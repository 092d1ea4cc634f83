import pytest

import fissura
import fissura_jobs
import fissura_streaming
from fissura.store.home import Home
from support import samples, walls


def test_a_photo_has_one_width_by_every_route(kafka, tmp_path):
    files = {
        "in/a.jpg": walls.photo(0.5, marker=None),
        "in/manifest.csv": "path,structure,crack,mm_per_px\na.jpg,B,c,0.1",
    }
    folder = samples.write(tmp_path, files) / "in"
    ingested, streamed = Home.at(tmp_path / "ingested"), Home.at(tmp_path / "streamed")
    (answer,) = fissura.inspect(folder / "a.jpg", mm_per_px=0.1, home=ingested)
    assert answer["crack_width_mm"] == pytest.approx(0.5, abs=0.05)
    fissura_jobs.ingest(folder, home=ingested)
    fissura_jobs.score(home=ingested)
    fissura_streaming.replay(folder, kafka=kafka)
    fissura_streaming.run(kafka=kafka, until_idle=True, home=streamed)
    for home in (ingested, streamed):
        (assessment,), (finding,) = (samples.rows(home, t) for t in ("assessments", "findings"))
        assert (assessment["crack"], assessment["width_mm"]) == ("c", answer["crack_width_mm"])
        assert finding["probability"] == answer["probability"]
