"""Training: from a prepared corpus to a model. Names load on first use, so opening a model needs no numba."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
