"""The photo models that come with Fissura."""

from pathlib import Path

from fissura.store.delta import Snapshot

PREFIX = "photo/shipped"
PHOTO = f"{PREFIX}-1"  # New weights get a new number, so that their findings are told apart.
FOLDER = Path(__file__).with_name("photo")
OUTLINE = "outline/shipped-1"  # New weights for either model give both a new number.
OUTLINE_FOLDER = Path(__file__).with_name("outline")


def or_promoted(promotions: Snapshot) -> dict[str, str]:
    """The serving model of each kind. Promoting a shipped model means that of any release."""
    promoted = {row["kind"]: row["model"] for row in promotions.read().to_pylist()}
    own = {kind: name for kind, name in promoted.items() if not name.startswith(PREFIX)}
    return {"photo": PHOTO} | own
