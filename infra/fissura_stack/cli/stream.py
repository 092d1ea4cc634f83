"""The Kafka commands."""

from typing import Any

import click

import fissura_streaming
from fissura_stack.cli import shared_options
from fissura_stack.cli.running import command, stop_on_signal


@command("run")
@shared_options.kafka
@click.option("--until-idle", is_flag=True, help="Stop at the end of what is there now.")
def run(**arguments: Any) -> object:
    """Store readings, score taps and photos, and assess cracks as messages arrive."""
    return fissura_streaming.run(**arguments, stop=stop_on_signal())


@command("replay", done=("sent",))
@click.argument("path")
@shared_options.kafka
@shared_options.placing
@shared_options.logger_columns
def replay(home: str | None, **arguments: Any) -> object:
    """Send logger files, recordings and photos to the topics."""
    return fissura_streaming.replay(**shared_options.with_columns(arguments))


@command("simulate")
@shared_options.kafka
@click.option("--live", is_flag=True, help="Then keep sending readings until stopped.")
def simulate(kafka: str, live: bool, home: str | None) -> object:
    """Send two years of simulated bridges to the topics."""
    return fissura_streaming.simulate(kafka=kafka, live=live, stop=stop_on_signal())


stream = click.Group("stream", [run, replay, simulate], help="Consume from Kafka, or send to it.")
