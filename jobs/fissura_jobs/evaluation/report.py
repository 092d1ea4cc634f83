"""An evaluation as one HTML file."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
import pyarrow as pa
import scipy.fft
import soundfile
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from fissura.models import inputs
from fissura.models.bundle import Bundle
from fissura.models.network import Outputs
from fissura.models.scores import truth
from fissura.taps.features import TapSettings
from fissura_jobs.evaluation import plots

_MOST_POINTS = 600
_LEAST_POINTS = 10
_MOST_MISTAKES = 12
_MOST_MAPS = 8


def render(result: Mapping[str, Any], bundle: Bundle, rows: pa.Table, outputs: Outputs) -> str:
    card = bundle.card
    probabilities, classes = bundle.probabilities(rows, outputs), truth(card.classes, rows)
    # A photo is shown by its most cracked tile.
    tiles = [int(grid.argmax()) for grid in outputs.by_row(card.calibration.parts(outputs)[:, 1])]
    features = outputs.features[outputs.starts + tiles]
    charts = {
        "Confusion": plots.confusion(card.classes, result["confusion"]),
        "Calibration": plots.calibration(result["calibration"]),
        "Learning curves": plots.learning_curves(card.epochs),
    }
    if result["noise"]:
        charts["Accuracy in noise"] = plots.noise(result["noise"], result["accuracy"])
    drawn = np.random.default_rng(0).permutation(len(rows))[:_MOST_POINTS]
    if len(drawn) >= _LEAST_POINTS and features[drawn].std(axis=0).any():
        points = plots.embedding(features[drawn], classes[drawn], card.classes)
        charts["What it learnt (t-SNE)"] = points

    def example(row: int) -> dict[str, Any]:
        called = probabilities[row].argmax()
        return {
            **{name: rows[name][row].as_py() for name in ("path", "label")},
            "called": card.classes[called],
            "probability": probabilities[row, called],
            **_views(bundle, rows.slice(row, 1), tiles[row]),
        }

    given = probabilities[np.arange(len(rows)), classes]
    surest = [np.where(classes == number, given, -1).argmax() for number in np.unique(classes)]
    wrong = np.flatnonzero(probabilities.argmax(axis=1) != classes)
    # Each class's worst in turn, so that the commonest kind of mistake does not hide the others.
    ranks = [(given[wrong][classes[wrong] == classes[row]] < given[row]).sum() for row in wrong]
    worst = wrong[np.argsort(ranks, kind="stable")[:_MOST_MISTAKES]]
    page: jinja2.Template = jinja2.Template(
        Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True
    )
    return page.render(
        result=result,
        card=card,
        charts={title: _chart(figure) for title, figure in charts.items()},
        typical=[example(int(row)) for row in surest],
        mistakes=[example(int(row)) for row in worst],
        mistake_count=len(wrong),
    )


def _views(bundle: Bundle, row: pa.Table, tile: int) -> dict[str, Any]:
    """What the network takes of one tap or tile, and what its last convolution makes of that."""
    sound = None
    if isinstance(settings := bundle.settings, TapSettings):
        items = inputs.tap_inputs(row, settings)
        log_mel = scipy.fft.idct(items["mfcc"][0], norm="ortho", axis=0)
        pictures = {
            "Log-mel map": _plane(log_mel[::-1]),
            "MFCC map": _plane(items["mfcc"][0, :0:-1]),  # The first would swamp the rest.
        }
        file = io.BytesIO()
        soundfile.write(file, inputs.tap_windows(row, settings)[0], settings.rate_hz, format="WAV")
        sound = _address("audio/wav", file)
    else:
        items = inputs.select(inputs.photo_inputs(row, 0, settings), slice(tile, tile + 1))
        pictures = {
            "Tile": _picture(items["image"][0], "jpeg"),
            "Spectrum": _plane(items["spectrum"][0]),
        }
    maps = bundle.network.maps(items)[0]
    liveliest = np.argsort(-maps.std(axis=(1, 2)))[:_MOST_MAPS]
    return {"pictures": pictures, "sound": sound, "maps": [_plane(maps[n]) for n in liveliest]}


def _plane(values: NDArray[Any]) -> str:
    scaled = (values - values.min()) / (np.ptp(values) or 1)
    return _picture(matplotlib.colormaps["magma"](scaled, bytes=True), "png")


def _picture(pixels: NDArray[np.uint8], kind: str) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=90)
    return _address(f"image/{kind}", file)


def _chart(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="png", metadata={"Software": None})
    return _address("image/png", file)


def _address(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
