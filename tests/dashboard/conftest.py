import shutil
import time

import pytest

from fissura.cracks.refreshing import refresh
from fissura.media.archives import Upload
from fissura.media.descriptions import Options
from fissura.media.uploading import ingest_uploads
from fissura.readings.storing import store_readings
from fissura.store.home import Home
from fissura.store.tables import READINGS
from fissura_stack.demo_register import add_repeat_photos, register_bridges
from fissura_streaming.simulation import bridges
from support import samples


@pytest.fixture(scope="session")
def _bridges(tmp_path_factory):
    home = Home.at(tmp_path_factory.mktemp("bridges"))
    register_bridges(home)
    add_repeat_photos(home)
    names = ("structure", "sensor", "time", "opening_mm", "temperature_c", "simulated")
    read = [{name: getattr(one, name) for name in names} for one in bridges.history(time.time())]
    store_readings(home, READINGS.rows(read))
    refresh(home)
    wall = [Upload("wall.jpg", samples.photo(cracked=True))]
    ingest_uploads(home, wall, "visit", Options(structure="SIM-6", crack="panel-4"))
    return home


@pytest.fixture
def bridges_home(_bridges, home):
    """The demo's bridges without its training, and so without a tap model."""
    shutil.copytree(_bridges.path, home.path)
    return home
