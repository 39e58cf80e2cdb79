import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from brainsnn import NeuCubeClassifier, NeuCubeRegressor
from brainsnn.cube import NoCube
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.evaluation import evaluate, transfer_study
from brainsnn.report import write_report
from brainsnn.report.stages import _fates
from brainsnn.rules import Condition, area_rules

QUIET = {"progress": False, "n_jobs": 1}
MARKUP, FOREIGN = '<b id="x">&amp;', "_左手 $a^$"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sections, self.drawn, self.links = set(), {"top": ""}, [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "section":
            self.sections[attributes["id"]] = ""
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            self.drawn += [text.text for text in svg.findall(".//{*}text")]

    def handle_data(self, data):
        self.sections[list(self.sections)[-1]] += data


@pytest.fixture
def report(tmp_path):
    return lambda title="Simulated", **parts: Page(
        write_report(tmp_path / "report.html", title=title, overwrite=True, **parts)
    )


@pytest.fixture(scope="module")
def trials():
    sources = {MARKUP: Source("F7", amplitude=2), FOREIGN: Source("F8", amplitude=2)}
    return simulate_eeg(24, ["F7", "F8", "C3", "C4"], sources=sources, n_runs=2)


@pytest.fixture(scope="module")
def model(trials):
    return NeuCubeClassifier(random_state=0).fit(trials)


@pytest.mark.filterwarnings("error:Glyph")
def test_a_full_report_is_ordered_escaped_and_self_contained(report, model, trials):
    evaluation = evaluate(model, trials, controls=["eye channels only", "8-30 Hz only"], **QUIET)
    rules, open_figures = model.rules(3), plt.get_fignums()
    page = report(
        title="<i>title</i>",
        notes=["From <u>a & b</u>\udcff.edf"],
        **{"model": model, "trials": trials, "evaluation": evaluation},
        **{"rules": rules, "evidence": rules.evaluate(trials)},
    )
    assert (
        " ".join(page.sections) == "top result controls rules figures methods parameters versions"
    )
    assert not page.tags & {"b", "i", "u", "script", "link"}
    assert all(link.startswith(("#", "data:image/svg+xml")) for link in page.links)
    assert "<i>title</i>" in page.sections["top"] and "<u>a & b</u>" in page.sections["top"]
    assert {MARKUP, FOREIGN} <= set(page.drawn)
    for sentence in evaluation.sentences():
        assert (page.sections["result"] + page.sections["controls"]).count(sentence) == 1
    assert evaluation.sentences()[0] in page.sections["result"]
    assert "The eye channels explain the score" in page.sections["result"]
    assert all(c.statement in page.sections["rules"] for c in rules.shown[0].conditions)
    assert "ELSE" in page.sections["rules"]
    assert "scalp near F" in page.sections["rules"]
    assert "Brian2 2." in page.sections["versions"]
    assert plt.get_fignums() == open_figures


def test_rules_without_support_come_with_a_warning(report, model, trials):
    page = report(rules=area_rules(model.activity()))
    assert "no score on held-out trials" in page.sections["result"]
    assert "not tested" in page.sections["rules"]
    assert "possibly ocular" in page.sections["rules"]
    noise = simulate_eeg(20, trials.ch_names, sources={MARKUP: [], FOREIGN: []}, random_state=1)
    assert "No evidence" in report(evidence=model.rules(2).evaluate(noise)).sections["result"]


def test_a_regressor_on_variables_with_no_place(report, trials):
    y = trials.X[:, 0, 64] * 1e6
    model = NeuCubeRegressor(sfreq=128, random_state=0).fit(trials.X, y)
    evaluation = evaluate(model, trials.X, y, runs=trials.runs, controls=False, **QUIET)
    page = report(model=model, trials=trials.X, evaluation=evaluation)
    assert "rules" not in page.sections and "No control was run" in page.sections["controls"]
    assert {"Held-out prediction", "channel 0"} <= set(page.drawn)
    assert "Left hemisphere" not in page.drawn


def test_a_model_with_no_cube_and_trials_of_a_stranger(report, trials):
    model = NeuCubeClassifier(cube=NoCube()).fit(trials, subjects=np.full(24, "known"))
    drawn = report(model=model, trials=trials).drawn
    assert "reconstruction" in drawn and "From above" not in drawn


def test_a_study(report, trials):
    options = {"schemes": ["ImSNN", "TrSNN", "TrSNN-CP"], "search": False, "repeats": 1}
    study = transfer_study(NeuCubeClassifier.classic(), trials, control=False, **options, **QUIET)
    page = report(study=study)
    assert "After stage 2, which added" in page.sections["rules"]
    assert f"accuracy is {study.summary['accuracy'].max():.2f}" in page.sections["result"]
    assert "Forward transfer is the F-score" in page.sections["result"]
    assert "without and with pruning" in page.sections["figures"]
    assert {"ImSNN", "Final F-score", "Change in firing rate (Hz)"} <= set(page.drawn)
    assert "b" not in page.tags


def test_the_same_parts_give_the_same_file_in_any_style(tmp_path, model):
    rules = model.rules(1)
    first = write_report(tmp_path / "a.html", title="", rules=rules)
    with plt.style.context("dark_background"):
        second = write_report(tmp_path / "b.html", title="", rules=rules)
    assert first.read_bytes() == second.read_bytes()


def test_an_earlier_file_survives_every_refusal(tmp_path, model, trials):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(FileExistsError):
        write_report(path, title="", model=model)
    with pytest.raises(ValueError, match="A report needs"):
        write_report(path, title="", overwrite=True)
    with pytest.raises(NotFittedError):
        write_report(path, title="", model=NeuCubeClassifier(), overwrite=True)
    with pytest.raises(ValueError, match="channels"):
        write_report(path, title="", model=model, trials=trials.X[:, :2], overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_conditions_are_kept_added_and_dropped_between_stages():
    def at(x, level="HIGH"):
        return Condition("", "", "rise", level, 0, 1, None, 1, (x, 0, 0), 5, (), False, 0)

    fates = _fates((at(40), at(-40)), (at(50), at(-40, "LOW")))
    assert [(fate, c.centre[0]) for fate, c in fates] == [
        ("kept", 50),
        ("new", -40),
        ("dropped", -40),
    ]
