"""The notebooks run from top to bottom, on PhysioNet's files and without them."""

import os
import shutil
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
INLINE = "module://matplotlib_inline.backend_inline"
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def execute(path, recordings, workplace):
    """The outputs of all cells, from a kernel in this interpreter."""
    shutil.copy(FOLDER / "eeg.py", workplace)
    notebook = nbformat.read(path, as_version=4)
    # With no folder of installed kernels to search, "python3" is the running interpreter.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    NotebookClient(notebook, km=manager, timeout=300).execute(
        cwd=workplace,
        env=os.environ | {"MNE_DATASETS_EEGBCI_PATH": str(recordings), "MPLBACKEND": INLINE},
        cleanup_kc=True,
    )
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


@each_notebook
def test_no_output_is_stored(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


RUNS = [(path, "Simulated") for path in NOTEBOOKS]
RUNS += [(path, "PhysioNet") for path in NOTEBOOKS if "eeg.load" in path.read_text("utf-8")]


@pytest.mark.parametrize(("path", "source"), RUNS, ids=lambda value: getattr(value, "stem", value))
def test_runs_and_names_its_data(path, source, request, tmp_path):
    real = source == "PhysioNet"
    recordings = request.getfixturevalue("data") / "eegmmidb" if real else tmp_path
    outputs = execute(path, recordings, tmp_path)

    printed = "".join(output.get("text", "") for output in outputs)
    assert source in printed
    assert ("PhysioNet" in printed) == real
    assert "Warning" not in printed and "WARNING" not in printed
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 3
    assert not (tmp_path / "MNE-eegbci-data").exists(), "nothing may be downloaded"
