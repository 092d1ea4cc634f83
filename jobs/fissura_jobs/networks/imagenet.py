"""Networks from timm, with the weights that they learnt from ImageNet."""

import os
from typing import Any

from fissura.errors import FissuraError


def backbone(name: str, transfer: bool) -> Any:
    """With `transfer`, the weights are downloaded once, into Hugging Face's cache."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import timm  # Takes seconds to load, and the default tap network never needs it.

    try:
        return timm.create_model(name, pretrained=transfer)
    except Exception as error:  # The hub's client passes on those of its HTTP library.
        raise FissuraError(
            f"Could not get the ImageNet weights of timm/{name} from huggingface.co: {error} "
            "Fetch them into $HF_HOME on another machine, or train with --no-transfer."
        ) from error
