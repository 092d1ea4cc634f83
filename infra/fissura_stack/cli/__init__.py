"""The `fissura` command. Each subcommand calls the function that does its work."""

import click

from fissura_stack.cli import alerts, data, models, photos, register, services, stream, trends


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="fissura", prog_name="fissura")
def main() -> None:
    """Which cracks need attention, how wide they are, and whether they are growing.

    Exit status: 0 done; 1 done, but some input was rejected; 2 nothing done.
    """


for _command in (
    *data.COMMANDS,
    *models.COMMANDS,
    *photos.COMMANDS,
    *services.COMMANDS,
    *register.COMMANDS,
    alerts.alerts,
    stream.stream,
    trends.trend,
):
    main.add_command(_command)
