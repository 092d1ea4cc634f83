"""The Kafka commands."""

import gc
import os
from collections.abc import Callable
from typing import Any

import click

import fissura
import fissura_streaming
from fissura_stack.cli import shared_options
from fissura_stack.cli.running import Function, command, options, stop_on_signal

_format = options(
    click.option("--mapping", metavar="FILE", help="Where its fields are. It is saved."),
    click.option("--decoder", metavar="FILE.py:FUNCTION", help="For messages that are not JSON."),
)


def _topic(option: str, name: str, meaning: str) -> Callable[[Function], Function]:
    return click.option(option, name, metavar="NAME", multiple=True, help=meaning)


@command("run")
@shared_options.kafka
@_topic("--topic", "topics", "A topic of readings. Default: Fissura's three topics.")
@_format
@_topic("--tap-topic", "tap_topics", "A topic of recordings.")
@_topic("--photo-topic", "photo_topics", "A topic of photos.")
@click.option("--group", help="The consumer group. Default: one named after the home.")
@click.option("--start", metavar="earliest|latest|TIME", help="Where to start in a new topic.")
@click.option("--rewind", is_flag=True, help="Go to --start in topics that were read before, too.")
@shared_options.dry_run
@click.option("--until-idle", is_flag=True, help="Stop at the end of what is there now.")
def run(**arguments: Any) -> object:
    """Store readings, score taps and photos, and assess cracks as messages arrive."""
    gc.set_threshold(200_000)  # A batch is many small objects, and none of them is in a cycle.
    return fissura_streaming.run(**arguments, stop=stop_on_signal())


@command("retry", done=("stored", "duplicates"))
@_topic("--topic", "topics", "Default: all.")
@_format
def retry(**arguments: Any) -> object:
    """Replay the rejected messages, once their cause is fixed."""
    return fissura_streaming.retry(**arguments)


@command("forget")
def forget(home: str | None) -> object:
    """Stop missing the consumers that are dead or were stopped."""
    return fissura.forget_consumers(home=home)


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
def simulate(home: str | None, **arguments: Any) -> object:
    """Send two years of simulated bridges to the topics."""
    return fissura_streaming.simulate(**arguments, stop=stop_on_signal())


@click.group(commands=[run, retry, forget, replay, simulate])
def stream() -> None:
    """Consume from Kafka, or send to it."""
    # Arrow reads this as it loads. Its own pool keeps what each of a consumer's threads has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
