"""The one exception that users are meant to read."""


class FissuraError(Exception):
    """Bad input or a missing step. The message says what is wrong and what to do next."""

    def without(self, path: str) -> str:
        """The message, for a place that already shows the path."""
        return str(self).removeprefix(path).lstrip(":, ")
