import os
import sys
import uuid

import mne
import pytest

import brainsnn

# liblsl falls back to its defaults, which multicast, if any of these values is invalid.
LOOPBACK = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
MachineAddresses = {{127.0.0.1}}
AddressesOverride = {{127.0.0.1}}
ListenAddress = 127.0.0.1
[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {session}
[log]
level = -2
"""


@pytest.fixture(scope="session", autouse=True)
def loopback_only(tmp_path_factory):
    """Confine stream discovery to this machine and to this process's own streams."""
    assert "mne_lsl" not in sys.modules, "liblsl reads its settings only once"
    path = tmp_path_factory.mktemp("lsl") / "lsl_api.cfg"
    session = uuid.uuid4().hex
    path.write_text(LOOPBACK.format(session=session))
    os.environ["LSLAPICFG"] = str(path)
    return session


@pytest.fixture(scope="session")
def runs(data):
    return sorted((data / "eegmmidb").rglob("S001R*.edf"))


@pytest.fixture(scope="session")
def events():
    return {"T1": "left", "T2": "right"}


@pytest.fixture(scope="session")
def model(runs, events):
    trials = brainsnn.read_trials(runs[:2], events, -0.25, 2)
    return brainsnn.NeuCubeClassifier(random_state=0).fit(trials)


@pytest.fixture(scope="session")
def raw(runs):
    """The first 33 s of a run that the model has not seen, with four cues."""
    return mne.io.read_raw(runs[2], verbose="error").crop(0, 33).load_data(verbose="error")


@pytest.fixture(scope="session")
def offline(raw, events):
    return brainsnn.read_trials(raw, events, -0.25, 2)
