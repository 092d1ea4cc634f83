import io
import itertools

import numpy as np
import torch
from PIL import Image

from fissura.models.bundle import GRAPH
from fissura.models.network import open_session
from fissura_jobs.outlining.exporting import export
from fissura_jobs.outlining.scenes import Scenes
from fissura_jobs.outlining.training import train
from support import samples

SOUND = [np.asarray(Image.open(io.BytesIO(samples.photo(n, cracked=False)))) for n in range(4)]


def scenes(count, seed=0, outlined=()):
    return list(itertools.islice(Scenes(SOUND, outlined, seed), count))


def test_scenes_follow_their_seed_and_their_outlines_lie_on_what_is_dark():
    made = scenes(60)
    np.testing.assert_equal(made[:3], scenes(3))
    assert not np.array_equal(made[0][0], scenes(1, seed=1)[0][0])
    darker = [t[o[0] > 200].mean() < t[o[0] == 0].mean() for t, o in made if o[0].max() > 200]
    assert 25 < len(darker) < 50
    assert np.mean(darker) > 0.85


def test_a_real_tile_is_moved_together_with_its_outline():
    outline = np.zeros((256, 256), np.uint8)
    outline[:, 60:100] = 255
    red = np.dstack([outline, outline * 0, 255 - outline]) | 16
    made = [(t.astype(int), o[0] > 200) for t, o in scenes(60, outlined=[(red, outline)])]
    real = [(t, o) for t, o in made if o.any() and np.median(t[~o][:, 2] - t[~o][:, 1]) > 80]
    assert len(real) > 5
    assert all(np.median(t[o][:, 0] - t[o][:, 2]) > 0 for t, o in real)


def test_training_lowers_the_error_and_the_graph_answers_as_the_network_does(tmp_path):
    tiles, planes = map(np.stack, zip(*scenes(16, seed=99), strict=True))
    network, _ = train(SOUND, SOUND[:1], steps=240, batch=3)
    with torch.no_grad():
        answers = network(torch.from_numpy(tiles)).sigmoid().numpy()
    on_crack = planes[:, 0] > 127
    assert answers[:, 0][on_crack].mean() > 3 * answers[:, 0][~on_crack].mean()
    export(network, SOUND, tmp_path)
    (exported,) = open_session(tmp_path / GRAPH, 1).run(None, {"image": tiles[:1]})
    assert np.abs(exported - answers[:1]).mean() < 0.01
