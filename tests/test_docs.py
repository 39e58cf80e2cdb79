"""Every Python example of the manual runs, page by page, in an empty folder."""

import re
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)\.\. code-block:: python\n((?:\n|\1 +.*\n)+)", re.MULTILINE)
PAGES = {
    page.name: [textwrap.dedent(code) for _, code in found]
    for page in [ROOT / "README.rst", *sorted(ROOT.glob("docs/*.rst"))]
    if (found := BLOCK.findall(page.read_text(encoding="utf-8")))
}


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    text = next(ROOT.glob(page if page == "README.rst" else f"docs/{page}")).read_text("utf-8")
    assert len(PAGES[page]) == text.count("code-block:: python"), "an example was passed over"
    monkeypatch.chdir(tmp_path)
    scope = {}
    for number, code in enumerate(PAGES[page], start=1):
        exec(compile(code, f"{page}, example {number}", "exec"), scope)
    plt.close("all")
