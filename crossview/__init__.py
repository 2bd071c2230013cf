"""Find the topics that communities share, and where they talk about them differently.

    results = crossview.run("speeches.csv", "speeches", by="party", language="en")
    results.model.summary
    results.contrasts.findings

Names load on first use, so importing the package costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
