import numpy as np
import pytest

from brainsnn import NeuCubeClassifier, SpikeRecord
from brainsnn.rules import Activity, area_rules, change_rules, cluster_rules, level_memberships
from brainsnn.space import from_coordinates

SPACE = from_coordinates([[-38, -12, 54], [-40, -8, 50], [10, -85, 5]])


def record(*counts):
    """Trials of 20 steps in which each neuron spikes so often in each half."""
    return SpikeRecord.from_dense(
        (np.arange(10) < np.array(counts)[..., None]).reshape(-1, 3, 20), 0.05
    )


EARLY = [[10, 2], [10, 2], [0, 6]]
LATE = [[0, 4], [0, 4], [0, 10]]


def activity(*counts, y):
    return Activity.from_record(record(*counts), SPACE, y, n_bins=2)


def statements(rule):
    return [condition.statement for condition in rule.conditions]


def test_area_rules_by_hand():
    rules = area_rules(activity(EARLY, LATE, y=["a", "b"]))
    assert statements(rules[0]) == [
        "left frontal lobe: firing rate is HIGH at 0 to 0.5 s",
        "right occipital lobe: firing rate is MEDIUM at 0.5 to 1 s",
    ]
    assert statements(rules[1]) == [
        "left frontal lobe: firing rate is SMALL at 0.5 to 1 s",
        "right occipital lobe: firing rate is HIGH at 0.5 to 1 s",
    ]
    assert rules.predict(record(LATE, EARLY)).tolist() == ["b", "a"]


def test_crisp_rules_hold_fully_or_not_at_all():
    rules = area_rules(activity(EARLY, LATE, y=["a", "b"]), fuzzy=False)
    np.testing.assert_array_equal(rules.strengths(record(EARLY, LATE)), np.eye(2))


def test_neighbouring_levels_cross_at_one_half():
    small, medium, _ = level_memberships(0.4).values()
    assert (small.centre, medium.centre) == (0.5, 0.7)
    assert small(0.6) == pytest.approx(0.5, abs=0.01) == medium(0.6)


def test_cluster_rules_by_hand():
    rules = cluster_rules(activity(EARLY, LATE, y=["a", "b"]))
    first, second = rules[0].conditions
    assert (first.centre, first.start, first.level) == ((-39, -10, 52), 0, "HIGH")
    assert (second.centre, second.start, second.level) == ((10, -85, 5), 0.5, "MEDIUM")
    assert rules.predict(record(LATE, EARLY)).tolist() == ["b", "a"]


def test_change_rules_by_hand():
    rules = change_rules(activity(EARLY, y=["a"]), activity(LATE, y=["b"]))
    assert {rule.outcome: statements(rule) for rule in rules} == {
        "kept": ["right occipital lobe: firing rate is MEDIUM at 0.5 to 1 s"],
        "new": ["right occipital lobe: gain in firing rate is SMALL at 0.5 to 1 s"],
        "faded": ["left frontal lobe: loss in firing rate is HIGH at 0 to 0.5 s"],
    }
    with pytest.raises(ValueError, match="do not predict"):
        rules.predict(record(EARLY))


@pytest.mark.parametrize("maker", [NeuCubeClassifier, NeuCubeClassifier.classic])
def test_every_form_comes_from_a_model(planted, maker):
    stored = maker(random_state=0).fit(planted[:20]).activity()
    for level in ("hemisphere", "lobe", "gyrus", "cell_type"):
        rules = area_rules(stored, level)
        assert set(rules.to_frame()["area"]) <= set(stored.anatomy.sites.areas(level))
    assert len(area_rules(stored, per="prototype")) == 20
    assert cluster_rules(stored).evaluate(planted[20:40]).n_trials == 20
    assert stored.to_frame()["rate"].between(0, 128).all()
