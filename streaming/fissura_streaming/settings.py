"""An owner's Kafka client settings, such as TLS and SASL. They may hold secrets."""

import os
import re
from pathlib import Path

from fissura.errors import FissuraError
from fissura.sheets.text import as_text

VARIABLE = "FISSURA_KAFKA_CONFIG"


def read_settings(file: str | os.PathLike[str] | None) -> dict[str, str]:
    """The `name=value` lines of `file`, else of the one that the environment names, if any."""
    if not (file := file or os.environ.get(VARIABLE)):
        return {}
    text = re.sub(r"\\\r?\n\s*", " ", as_text(Path(file).read_bytes(), file))
    settings: dict[str, str] = {}
    for line in map(str.strip, text.splitlines()):
        if not line or line[0] in "#!":
            continue
        # The line itself is never shown, since it could be a password.
        if not (stated := re.fullmatch(r"([a-z0-9_]+(?:\.[a-z0-9_]+)+|debug)\s*=\s*(.*)", line)):
            raise FissuraError(
                f"{file}: setting {len(settings) + 1} is not like `name.of.it=value`."
            )
        settings[stated[1]] = stated[2]
    # Java's clients have the name and the password in this one.
    for name, _, value in re.findall(
        r"""\b(username|password)\s*=\s*(["'])(.*?)\2""", settings.pop("sasl.jaas.config", "")
    ):
        settings[f"sasl.{name}"] = value
    return {name: _from_environment(value, file) for name, value in settings.items()}


def _from_environment(value: str, file: str | os.PathLike[str]) -> str:
    if not (named := re.fullmatch(r"\$\{(\w+)\}", value)):
        return value
    if named[1] not in os.environ:
        raise FissuraError(f"{file} takes a value from ${named[1]}, which is not set.")
    return os.environ[named[1]]
