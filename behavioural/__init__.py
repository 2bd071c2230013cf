"""A browser experiment that tests a contrast on people, and the mixed logit model that analyses it.

Names load on first use, so writing the experiment does not wait for statsmodels.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
