import io
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import pytest

from brainsnn import NeuCubeClassifier
from brainsnn.datasets import Source, simulate_eeg


@pytest.fixture(autouse=True)
def closed_figures():
    plt.close("all")  # whatever ran before in this process
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def trials():
    """Simulated, with class names that Matplotlib would hide or fail to typeset."""
    sources = {"_left": Source("C4", 0.7, amplitude=2), r"$\right^$": []}
    trials = simulate_eeg(24, ["C3", "C4", "F3", "F4", "O1", "O2"], sources=sources)
    trials.tmin = -0.25
    return trials


@pytest.fixture(scope="session")
def default(trials):
    return NeuCubeClassifier(random_state=0).fit(trials)


@pytest.fixture(scope="session")
def classic(trials):
    return NeuCubeClassifier.classic(random_state=0).fit(trials)


@pytest.fixture(scope="session")
def boxed(trials):
    """No anatomy, and such channel names."""
    names = [rf"_$\v{i}$" for i in range(6)]
    model = NeuCubeClassifier(names, 128.0, positions=False, tmin=-0.25, random_state=0)
    return model.fit(trials.X, trials.y)


@pytest.fixture(params=["default", "classic", "boxed"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def shown():
    """The texts that a reader sees when a figure is drawn."""

    def texts(figure):
        file = io.StringIO()
        with plt.rc_context({"svg.fonttype": "none"}):
            figure.savefig(file, format="svg", dpi=20)
        return [text.text for text in ElementTree.fromstring(file.getvalue()).findall(".//{*}text")]

    return texts
