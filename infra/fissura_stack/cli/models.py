"""Commands that make and use models."""

from typing import Any

import click

import fissura
import fissura_jobs
from fissura_stack.cli import shared_options, text
from fissura_stack.cli.answers import answers
from fissura_stack.cli.running import command, options

_run = options(
    click.argument("kind", type=click.Choice(["tap", "photo"])),
    click.option("--dataset", required=True),
    click.option("--seed", type=click.IntRange(0), default=0, help="Default: 0."),
    click.option("--workers", type=click.IntRange(1), default=1, help="Data-parallel processes."),
    click.option("--gpu", is_flag=True, help="Use one GPU a worker, with mixed precision."),
    click.option("--noise", metavar="PATH", help="Recordings of site noise to mix into taps."),
    click.option("--sound", metavar="CLASS", help="The class that means no damage, such as ok."),
    click.option("--with-reviews", is_flag=True, help="Add other datasets' reviewed files."),
    shared_options.ray_address,
)
_recipe = options(
    click.option(
        "--network",
        metavar="NAME",
        help="Taps: mel-net (default) or the published tscnn. "
        "Photos: hairline-net (default), mobile-net or the published dual-input.",
    ),
    click.option("--epochs", type=int),
    click.option("--learning-rate", type=float),
    click.option("--batch", type=int),
    click.option(
        "--augment",
        metavar="NAMES",
        help="With commas, or none. Taps: shift, volume, stretch, zoom, detune, noise; + joins "
        "them. Photos: rotate, mirror, crop, brightness, contrast, colour, zoom, cracks, marks.",
    ),
    click.option("--members", type=int, help="Networks in the ensemble."),
    click.option(
        "--split",
        type=click.Choice(["groups", "random"]),
        help="Default: groups. The papers' random split flatters a model.",
    ),
    click.option("--features", type=click.Choice(["mfcc", "log-mel"]), help="Taps: the input."),
    click.option("--frame", type=int, help="Taps: samples in a frame, 128 to 2048."),
    click.option("--transfer/--no-transfer", default=None, help="Start from ImageNet weights."),
    click.option("--frozen", type=int, help="tscnn: convolutions that keep those weights, 0 to 2."),
    click.option("--se/--no-se", "squeeze", default=None, help="tscnn: squeeze-and-excitation."),
    click.option("--branches", type=click.Choice(["both", "image", "spectrum"]), help="Photos."),
)


@command("train", text.trained)
@_run
@_recipe
@click.option("--ray/--no-ray", default=True, help="Whether a long run moves to Ray Train.")
def train(**arguments: Any) -> object:
    """Train a tap or photo model on a labelled dataset."""
    return fissura_jobs.train(**arguments)


@command("tune", text.tuned)
@_run
@click.option("--sweep", metavar="FILE", help="A TOML file of what to search.")
@click.option("--trials", type=click.IntRange(1))
def tune(**arguments: Any) -> object:
    """Search for the best training options, and keep that trial's model."""
    return fissura_jobs.tune(**arguments)


@command("evaluate", text.evaluated)
@click.argument("model")
@click.option("--dataset", required=True)
@click.option("--report", metavar="FILE.html", help="Default: a file in the home's reports folder.")
@click.option("--no-report", is_flag=True, help="Give only the scores.")
def evaluate(report: str | None, no_report: bool, **arguments: Any) -> object:
    """Score a model on the groups of a dataset that it never saw, and write a report."""
    return fissura_jobs.evaluate(report=not no_report and (report or True), **arguments)


@command("score")
@click.option("--dataset", help="Default: all of them.")
@shared_options.ray_address
def score(**arguments: Any) -> object:
    """Give stored taps and photos a finding from the serving models."""
    return fissura_jobs.score(**arguments)


@command("inspect", answers)
@click.argument("files", nargs=-1, required=True)
@click.option("--model", help="Use this model, such as tap/3, in place of the serving one.")
@click.option("--mm-per-px", type=float, help="The photos' scale. Default: that of a marker.")
@click.option("--marker-mm", type=float, help="The marker's side, if it did not print at 50 mm.")
@click.option("--limit-mm", type=float, default=0.3, help="Warn if a photo cannot judge it.")
@click.option("--masks", metavar="FOLDER", help="Write a PNG that is non-zero on cracks.")
@click.option("--pictures", metavar="FOLDER", help="Draw outlines, widths and a scale bar.")
@click.option("--heat-maps", metavar="FOLDER", help="Draw where each photo seems cracked.")
def inspect(**arguments: Any) -> object:
    """Judge recordings and photos and measure cracks at once, and store nothing."""
    return fissura.inspect(**arguments)


@command("list", text.models)
def list_models(home: str | None) -> object:
    """List the models, with their accuracy on held-out groups."""
    return fissura.list_models(home=home)


@command("promote")
@click.argument("model")
@click.option("--force", is_flag=True, help="Even if it does worse than the serving one.")
def promote(**arguments: Any) -> object:
    """Let a model serve, if it does as well as the serving one on data that neither saw."""
    return fissura.promote(**arguments)


COMMANDS = (
    train,
    tune,
    evaluate,
    score,
    inspect,
    click.Group("models", [list_models, promote], help="List and promote models."),
)
