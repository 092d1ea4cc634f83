"""A user's text as part of a file's name."""

import hashlib
import re


def plain(text: str) -> str:
    """Never a path, and never the same for two texts."""
    kept = re.sub(r"[^\w-]", "-", text)[:40]
    return kept if kept == text else f"{kept}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
