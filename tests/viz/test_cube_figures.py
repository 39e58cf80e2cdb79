import sys
from copy import deepcopy
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from PIL import Image

from brainsnn import NeuCubeClassifier, analysis, viz
from brainsnn.cube import NoCube
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.encoding import StepForward
from brainsnn.rules import Rule, area_rules, change_rules
from brainsnn.space import talairach, template_head
from brainsnn.viz.glass import View


def network(model):
    return analysis.interaction_network(analysis.weight_graph(model))


def routes(model, X):
    return analysis.routes_from(analysis.traffic_graph(model, X[:2]), 0)


ONE_AXES = {
    "The 9 strongest recurrent synapses": lambda m, X, ax: viz.plot_connections(m, 9, ax=ax),
    "No weight changed": lambda m, X, ax: viz.plot_connections(m, since=m, ax=ax),
    "Firing rate (Hz)": lambda m, X, ax: viz.plot_map(m, analysis.activation(m, X[:2]), ax=ax),
    "From above": lambda m, X, ax: viz.plot_clusters(m, ax=ax),
    "1 step": lambda m, X, ax: viz.plot_routes(m, routes(m, X), ax=ax),
    "No route leads from an input": lambda m, X, ax: viz.plot_routes(m, routes(m, X)[:0], ax=ax),
    "Interaction (strongest = 1)": lambda m, X, ax: viz.plot_interactions(network(m), m, ax=ax),
    "Synapses": lambda m, X, ax: viz.plot_weights(m, ax=ax),
    "Time from the event (s)": lambda m, X, ax: viz.plot_raster(m, X, ax=ax),
    "Change in firing rate (Hz)": lambda m, X, ax: viz.plot_rate_change(m, m, ax=ax),
    "Membership": lambda m, X, ax: viz.plot_memberships(m.rules(2), ax=ax),
}


@pytest.mark.parametrize("text", ONE_AXES)
def test_figures_draw_on_the_given_axes_for_every_cube(text, model, trials, shown):
    figure, (ax, other) = plt.subplots(1, 2)
    assert ONE_AXES[text](model, trials.X, ax) is figure
    assert text in shown(figure)
    assert not other.has_data()
    assert plt.get_fignums() == [figure.number]


def test_the_cube_in_3d(model, shown):
    assert "The 7 largest changes of weight" in shown(viz.plot_cube(model, 7, since="initial"))
    with pytest.raises(ValueError, match="projection='3d'"):
        viz.plot_cube(model, ax=plt.subplots()[1])


def test_labels_stay_text(boxed, trials, shown):
    assert set(trials.y) <= set(shown(viz.plot_rates(boxed)))
    assert set(boxed.window_.ch_names) <= set(shown(viz.plot_interactions(network(boxed))))
    assert r"Rule for “$\right^$”" in shown(viz.plot_rule(boxed.rules(2), r"$\right^$"))
    assert any(text.startswith("_a b: ") for text in shown(viz.plot_weights({"_a\0b": boxed})))


@pytest.mark.parametrize("name", ["left", "top", "right"])
def test_the_glass_brain_holds_the_cortex_and_little_else(name):
    view = View.of(name, talairach(), x=100)
    cortex = view.project(template_head().sources)
    assert Path(view.outline).contains_points(cortex).mean() > 0.99
    assert np.ptp(cortex[:, 0]) > 0.93 * np.ptp(view.outline[:, 0])


def test_left_is_drawn_on_the_left_and_the_front_as_marked(classic):
    x, y, _ = classic.cube_.layout_.sites.positions.T
    ax = viz.plot_map(classic, (x < 0) & (y > 20)).axes[0]
    dots = [dots for dots in ax.collections if isinstance(dots, PathCollection)]
    left, top, right = (d.get_offsets()[d.get_facecolors()[:, 0] > 0.9, 0] for d in dots)
    marks = [(text.get_text(), text.get_position()[0]) for text in ax.texts]
    assert np.all(abs(top - dict(marks)["L"]) < abs(top - dict(marks)["R"]))
    assert abs(left.mean() - marks[0][1]) < 50 and marks[0][0] == "front"
    assert not len(right)


def test_raster_draws_each_spike_at_its_time(model, trials):
    record = model.simulate(trials.X[[3]])
    ax = viz.plot_raster(model, trials.X, trial=3, per_area=10_000).axes[0]
    drawn = np.concatenate([line.get_xdata() for line in ax.lines if line.get_marker() == "s"])
    np.testing.assert_allclose(np.sort(drawn), -0.25 + record.step * record.dt)


def test_membrane_spikes_are_the_record_s_and_lie_at_the_threshold(model, trials):
    record = model.simulate(trials.X[[1]])
    for ax in viz.plot_membrane(model, trials.X, trial=1).axes:
        neuron = int(ax.get_title("left").split()[1].rstrip(","))
        potential, threshold, spikes = ax.lines
        steps = record.step[record.neuron == neuron]
        np.testing.assert_allclose(spikes.get_xdata(), -0.25 + steps * record.dt)
        crossed = np.flatnonzero(potential.get_ydata() >= threshold.get_ydata()[0])
        assert crossed.tolist() == steps.tolist() != []


def test_reconstruction_follows_the_signal(default, trials):
    def drawn(source, X=trials, **options):
        lines = viz.plot_encoding(source, X, "C4", trial=2, **options).axes[0].lines
        assert lines[0].get_xdata()[0] == -0.25
        return [line.get_ydata() for line in lines]

    encoder = StepForward().fit(trials)
    signal, rebuilt = drawn(encoder)
    np.testing.assert_array_equal(signal, trials.X[2, 1])
    expected = encoder.inverse_transform(encoder.transform(trials))[2, 1]
    np.testing.assert_allclose(rebuilt, expected - expected.mean() + signal.mean())
    signal, rebuilt = drawn(default, band=3)
    spiking = abs(signal) > default.part("encoder").level * default.part("encoder").rhythm_factor
    np.testing.assert_array_equal(np.sign(rebuilt), np.sign(signal) * spiking)
    np.testing.assert_allclose(drawn(default, trials.X * 1e6, band=3)[0], signal, atol=1e-4)


def test_the_course_of_learning_marks_the_pass_that_was_kept(default, classic, shown):
    _, course, kept = viz.plot_learning(default).axes[0].lines
    scores = default.cube_.held_out_
    assert course.get_ydata().tolist() == scores
    assert scores[int(kept.get_xdata()[0])] == max(scores)
    assert "This cube did not learn from errors" in shown(viz.plot_learning(classic))


def test_rates_are_those_of_the_table(default):
    table = default.activity().to_frame().set_index(["class", "area"]).sort_index()["rate"]
    ax = viz.plot_rates(default).axes[0]
    for label, row in zip(ax.get_yticklabels(), ax.collections[0].get_array(), strict=True):
        np.testing.assert_allclose(row, table[default.classes_[0], label.get_text()])


def test_a_planted_source_is_drawn_on_its_side_and_at_its_time(default):
    rules = default.rules(1)
    brains, line = viz.plot_rule(rules, "_left").axes
    (condition,), (bar,) = rules[1].conditions, line.patches
    assert (bar.get_x(), bar.get_width()) == pytest.approx(
        (condition.start, condition.end - condition.start)
    )
    assert line.get_xlim() == (-0.25, 0.75)
    badges = np.array([badge.get_xdata()[0] for badge in brains.lines])
    windows, within = np.divmod(5 * badges / brains.get_xlim()[1], 1)
    assert 3 in windows and 0 not in windows  # the source peaks 0.7 s into the trial
    assert np.all(within > 0.5)


def test_a_coupling_at_rest_is_a_line_and_has_no_time_line(default, shown):
    first = default.rules(1)[0].conditions[0]
    places = {"centre": (-40, 20, 30), "partner_centre": (40, -60, 30), "partner": "there"}
    words = {"area": "here", "kind": "8–13 Hz coupling", "level": "HIGH", "origin": "brain"}
    figure = viz.plot_rule(Rule("rest", (replace(first, timed=False, **places, **words),)))
    texts = shown(figure)
    assert {"here and there are in step at 8–13 Hz", "Weight in the rule"} <= set(texts)
    assert "Time from the event (s)" not in texts
    (link,) = [line for line in figure.axes[0].lines if np.ptp(line.get_ydata())]
    assert np.diff(link.get_xydata(), axis=0)[0] == pytest.approx([85, -85], abs=3)


def test_published_and_empty_rules_are_drawn(model, trials, shown):
    rules = area_rules(model.activity())
    assert any("3 of its" in text for text in shown(viz.plot_rule(rules, max_conditions=3)))
    assert {"SMALL", "MEDIUM", "HIGH"} <= set(shown(viz.plot_memberships()))
    unchanged = change_rules(model.activity(), deepcopy(model).activity())
    assert "Nothing stands out" in shown(viz.plot_rule(unchanged, "new"))
    assert "Rule for “kept”" in "".join(shown(viz.plot_rule(unchanged)))


def test_bad_input_is_named(classic, trials):
    with pytest.raises(ValueError, match="Inputs have no potential"):
        viz.plot_membrane(classic, trials, neurons=[0])
    with pytest.raises(ValueError, match="no trial 24"):
        viz.plot_raster(classic, trials, trial=24)
    with pytest.raises(ValueError, match="needs 2 Matplotlib axes"):
        viz.plot_encoding(classic, trials, ax=plt.subplots()[1])
    with pytest.raises(ValueError, match=r"No rule is for 'up'.*_left"):
        viz.plot_rule(classic.rules(1), "up")
    with pytest.raises(ValueError, match="no cube"):
        viz.plot_connections(NeuCubeClassifier(cube=NoCube()).fit(trials))


def test_a_burst_shows_in_its_area_band_and_time():
    sources = {"burst": Source("C4", 0.7, 0.1, frequency=20, amplitude=4), "rest": []}
    eeg = simulate_eeg(40, ["C3", "C4", "F3", "F4", "O1", "O2"], sources=sources)
    eeg.tmin = -0.25
    model = NeuCubeClassifier(random_state=0).fit(eeg)
    figure = viz.plot_time_frequency(model, eeg, "C4", n_bins=8)
    burst, rest = (ax.collections[0].get_array() for ax in figure.axes[:2])
    row, column = np.unravel_index(burst.argmax(), burst.shape)
    assert np.sort(model.bands_[1:].mean(axis=1))[row] == pytest.approx(20, abs=3)
    middle = np.average((np.arange(8) + 0.5) / 8, weights=burst[row].clip(min=0))
    assert middle == pytest.approx(0.7, abs=0.06)
    far = viz.plot_time_frequency(model, eeg, "O1", n_bins=8).axes[0].collections[0].get_array()
    assert max(rest[row, column], far[row, column]) < burst.max() / 2
    with pytest.raises(ValueError, match="Areas that do: left"):
        viz.plot_time_frequency(model, eeg, "left elbow")


def test_the_map_of_a_burst_shows_its_side_band_and_time():
    names = ["F3", "F4", "T7", "C3", "Cz", "C4", "T8", "P3", "P4", "Oz"]
    sources = {"burst": Source("C4", 0.7, 0.1, frequency=20, amplitude=4), "rest": []}
    eeg = simulate_eeg(30, names, sources=sources)
    maps = NeuCubeClassifier(random_state=0).fit(eeg).maps(eeg)
    brains, course = viz.plot_differences(maps, "burst").axes[:2]
    left, _, right = (image.get_array()[..., 3].sum() for image in brains.images)
    assert right > 5 * left
    (box,) = course.patches
    assert box.get_x() < 0.7 < box.get_x() + box.get_width()
    bands = maps.bands[round(box.get_y() + 0.5) :][: box.get_height()]
    assert bands.min() < 20 < bands.max()
    figure = viz.plot_differences(maps, "rest", "wave", time=(0, 0.5))
    assert figure.axes[0].get_title().startswith("“rest”: wave at 0.00 to 0.50 s")
    with pytest.raises(ValueError, match="band must overlap"):
        viz.plot_differences(maps, band=(200, 300))


def test_the_film_steps_through_the_rates(classic, trials, tmp_path):
    ax = plt.subplots()[1]
    viz.animate_cube(classic, trials[:2], n_bins=2, ax=ax).save(
        tmp_path / "a.gif", "pillow", dpi=30
    )
    assert Image.open(tmp_path / "a.gif").n_frames == 2
    assert ax.get_title() == "0.25 to 0.75 s"
    rates = analysis.activation_over_time(classic, trials[:2], 2)[1]
    np.testing.assert_allclose(rates.mean(axis=1), analysis.activation(classic, trials[:2]))


def test_the_slider_steps_through_the_rates(model, trials):
    figure = viz.view_cube(model, trials.X, n_bins=4)
    assert [step.label for step in figure.layout.sliders[0].steps][::3] == [
        "-0.25 to 0 s",
        "0.5 to 0.75 s",
    ]
    rates = np.mean([frame.data[0].marker.color for frame in figure.frames], axis=0)
    expected = analysis.by_place(model, analysis.activation(model, trials.X))[1]
    np.testing.assert_allclose(rates, expected, rtol=1e-5)


def test_the_interactive_view_names_its_extra(default, trials, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly.graph_objects", None)
    with pytest.raises(ImportError, match=r"brainsnn\[interactive\]"):
        viz.view_cube(default, trials)
