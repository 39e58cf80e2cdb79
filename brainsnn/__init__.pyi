from .engine import Simulator as Simulator
from .engine import SpikeRecord as SpikeRecord
from .estimators import NeuCubeClassifier as NeuCubeClassifier
from .estimators import NeuCubeRegressor as NeuCubeRegressor
from .estimators import NeuCubeTransformer as NeuCubeTransformer
from .io import read_trials as read_trials
from .trials import Trials as Trials

__version__: str
from .estimators.storage import load as load
from .live import LiveDecoder as LiveDecoder
