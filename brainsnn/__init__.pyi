from . import analysis as analysis
from . import cube as cube
from . import datasets as datasets
from . import encoding as encoding
from . import engine as engine
from . import estimators as estimators
from . import evaluation as evaluation
from . import io as io
from . import readout as readout
from . import report as report
from . import rules as rules
from . import sources as sources
from . import space as space
from . import testing as testing
from . import viz as viz
from .engine import Simulator as Simulator
from .engine import SpikeRecord as SpikeRecord
from .estimators import NeuCubeClassifier as NeuCubeClassifier
from .estimators import NeuCubeRegressor as NeuCubeRegressor
from .estimators import NeuCubeTransformer as NeuCubeTransformer
from .estimators import load as load
from .evaluation import evaluate as evaluate
from .evaluation import transfer_study as transfer_study
from .io import read_trials as read_trials
from .live import LiveDecoder as LiveDecoder
from .trials import Trials as Trials

__version__: str
