from .analysis import find_contrasts as find_contrasts
from .checking import Check as Check
from .checking import check as check
from .files import load_contrasts as load_contrasts
from .result import Contrasts as Contrasts
from .settings import ContrastSettings as ContrastSettings
from .stage import contrasts as contrasts
