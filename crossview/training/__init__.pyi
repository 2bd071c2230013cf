from .fitting import fit as fit
from .model import Model as Model
from .settings import VARIANTS as VARIANTS
from .settings import TrainSettings as TrainSettings
from .stage import train as train
