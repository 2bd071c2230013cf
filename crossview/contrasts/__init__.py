"""Where communities talk about a shared topic differently. docs/contrasts.md explains the tests.

Names load on first use, so opening stored contrasts needs no numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
