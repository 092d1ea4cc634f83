"""What every part of Fissura shares. Names load on first use, so that small commands start fast."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
