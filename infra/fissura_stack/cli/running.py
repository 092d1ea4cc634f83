"""What every command shares: `--home`, `--json`, errors, logs and exit status."""

import gc
import json
import logging
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import wraps
from typing import Any

import click

from fissura.errors import FissuraError
from fissura_stack.cli.text import summary

Function = Callable[..., Any]


def command(
    name: str,
    show: Callable[[Any], Iterable[str]] = summary,
    done: tuple[str, ...] = (),
) -> Callable[[Function], click.Command]:
    """Make a command of a function that takes `home` and returns its JSON result.

    `done` names the counts in the result that show that not all of the input was rejected.
    """

    def decorate(function: Function) -> click.Command:
        @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
        @click.option(
            "--home",
            metavar="FOLDER",
            help="Or s3://. Default: $FISSURA_HOME, else ./fissura-data.",
        )
        @wraps(function)
        def run(as_json: bool, **arguments: Any) -> None:
            _log_to_stderr()
            gc.set_threshold(50_000)  # Long listings make many objects and no cycles.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            try:
                with redirect_stdout(sys.stderr):
                    result = function(**arguments)
            except Exception as error:
                click.echo(f"Error: {(message := _message(error))}", err=True)
                if as_json:
                    click.echo(json.dumps({"error": message}))
                sys.exit(2)
            except KeyboardInterrupt:
                click.echo("Interrupted. Run the same command again to finish.", err=True)
                sys.exit(130)
            click.echo(json.dumps(result, indent=2) if as_json else "\n".join(show(result)))
            sys.exit(_exit_status(result, done))

        return click.command(name)(run)

    return decorate


def options(*decorators: Callable[[Function], Function]) -> Callable[[Function], Function]:
    """Several options as one decorator."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def stop_on_signal() -> threading.Event:
    """An event that Ctrl-C or SIGTERM sets, for commands that run until they are stopped."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def _message(error: Exception) -> str:
    text = str(error)
    if "No space left" in text or "Disk quota" in text:
        return "The disk is full. Make room, and the same command finishes the job."
    if isinstance(error, MemoryError):
        return "There is not enough memory. With more, the same command finishes the job."
    if "Parquet input source" in text:
        return f"A file of the home is damaged. Restore it from a backup. {text}"
    if not isinstance(error, FissuraError | OSError):
        traceback.print_exception(error)
        return f"This is a fault in Fissura, and not in your input: {error!r}"
    return text


def _exit_status(result: Any, done: tuple[str, ...]) -> int:
    if isinstance(result, list):
        failed = ["error" in answer for answer in result]
        some = any(failed) or any(answer.get("rejected") for answer in result)
        return 0 if not some else 2 if all(failed) else 1
    if not result.get("rejected"):
        return 0
    return 1 if not done or any(result.get(count) for count in done) else 2


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    for package in ("fissura", "fissura_jobs", "fissura_streaming", "fissura_stack"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)
