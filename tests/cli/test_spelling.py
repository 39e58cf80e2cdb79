import pytest

from brainsnn.spelling import option, using_flags


@pytest.mark.parametrize(
    ("given", "python", "shell"),
    [
        (["l_freq"], "l_freq=", "--l-freq"),
        (["l_freq", 8.0], "l_freq=8", "--l-freq 8"),
        (["l_freq", 0], "l_freq=0", "--l-freq 0"),
        (["split", "run"], "split='run'", "--split 'run'"),
        (["positions", False], "positions=False", "--no-positions"),
        (["overwrite", True], "overwrite=True", "--overwrite"),
        (["runs"], "runs=", "runs="),
    ],
)
def test_an_option_is_a_flag_only_in_a_command_that_has_it(given, python, shell):
    with using_flags({"--l-freq", "--split", "--no-positions", "--overwrite"}):
        assert option(*given) == shell
    assert option(*given) == python
