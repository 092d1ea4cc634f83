"""Commands that make and use models."""

from typing import Any

import click

import fissura
import fissura_jobs
from fissura_stack.cli import shared_options, text
from fissura_stack.cli.running import command


@command("train", text.trained)
@click.argument("kind", type=click.Choice(["tap", "photo"]))
@click.option("--dataset", required=True)
@click.option("--seed", type=click.IntRange(0), default=0, help="Decides the split too.")
@click.option("--workers", type=click.IntRange(1), default=1, help="Data-parallel processes.")
@click.option("--gpu", is_flag=True, help="Use one GPU a worker.")
@click.option("--epochs", type=click.IntRange(1))
@shared_options.ray_address
def train(**arguments: Any) -> object:
    """Train a tap or photo model on a labelled dataset."""
    return fissura_jobs.train(**arguments)


@command("evaluate", text.scores)
@click.argument("model")
@click.option("--dataset", required=True)
def evaluate(**arguments: Any) -> object:
    """Score a model on the groups of a dataset that it never saw."""
    return fissura_jobs.evaluate(**arguments)


@command("score")
@click.option("--dataset", help="Default: all of them.")
@shared_options.ray_address
def score(**arguments: Any) -> object:
    """Give stored taps and photos a finding from the serving models."""
    return fissura_jobs.score(**arguments)


@command("inspect", text.answers)
@click.argument("files", nargs=-1, required=True)
@click.option("--model", help="Use this model, such as tap/3, in place of the serving one.")
def inspect(**arguments: Any) -> object:
    """Judge recordings and photos at once, and store nothing."""
    return fissura.inspect(**arguments)


@command("list", text.models)
def list_models(home: str | None) -> object:
    """List the models, with their accuracy on held-out groups."""
    return fissura.list_models(home=home)


@command("promote")
@click.argument("model")
def promote(**arguments: Any) -> object:
    """Let a model serve."""
    return fissura.promote(**arguments)


COMMANDS = (
    train,
    evaluate,
    score,
    inspect,
    click.Group("models", [list_models, promote], help="List and promote models."),
)
