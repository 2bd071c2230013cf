from .analysis import find_contrasts as find_contrasts
from .files import load_contrasts as load_contrasts
from .random_splits import Check as Check
from .random_splits import check as check
from .result import Contrasts as Contrasts
from .stage import contrasts as contrasts
