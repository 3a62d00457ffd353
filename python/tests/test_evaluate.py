import traceback
from pathlib import Path

import numpy as np
import pytest

import jevsim

SUITE = 'world = "{}"\nbrains = ["random"]\nassist = "open"\nseeds = {}\n'


def suite(world="flight", seeds=2, more=""):
    Path("suite.toml").write_text(SUITE.format(world, seeds) + more)
    return "suite.toml"


def first_action(decision):
    return decision.action_mask.argmax()


def test_a_reader_of_the_words_beats_random():
    def careful(decision):
        safe = [move for move, words in decision.options.items() if "Unsafe" not in words and "crashes" not in words]
        return "detour" if "detour" in safe else safe[0]

    path = suite(seeds=8, more='[require]\nmine = ["better than random"]')
    result = jevsim.evaluate(careful, path, name="mine", out="kept", decisions=True)
    assert (result.passed, result.problems, result.verdicts) == (True, "", {"random": "better"})
    mine = result.runs.query("brain == 'mine'")
    assert list(mine["seed"]) == list(range(8))
    assert result.brains.loc["mine", "success_rate"] == mine["success"].mean() > 0.5
    assert result.conditions.xs("random", level="brain")["runs"].sum() == 8
    assert list(result.comparisons["verdict"]) == ["better"]
    assert set(result.decisions["brain"]) == {"mine", "random"}
    assert (result.folder / "report.html").is_file()


def test_a_missed_requirement_is_a_result_and_not_an_exception(tmp_path):
    result = jevsim.evaluate(lambda _: "hold", suite(more='[require]\npolicy = ["success_rate >= 0.9"]'))
    assert not result.passed
    assert "success_rate >= 0.9" in result.problems
    assert [path.name for path in tmp_path.iterdir()] == ["suite.toml"]


@pytest.mark.parametrize("world", ["flight", "drive", "rover"])
def test_a_policy_sees_what_it_saw_in_training(world):
    seen = []

    def policy(decision):
        seen.append(decision)
        return first_action(decision)

    result = jevsim.evaluate(policy, suite(world, seeds=1, more="latency_ms = 130"), alone=True)
    with jevsim.Env(world, assist="open", latency_ms=130) as env:
        observation, info = env.reset(options={"world_seed": 0})
        for decision in seen:
            assert np.array_equal(decision.observation, observation)
            assert (decision.world, decision.moves, decision.state) == (world, info["moves"], env.prompt()["state"])
            observation, *_, info = env.step(first_action(decision))
    assert info["result"]["score"] == result.runs["score"].item()


def test_probabilities_are_scaled_and_the_likeliest_is_taken():
    result = jevsim.evaluate(lambda _: {"climb": 1, "hold": 3}, suite(seeds=1), alone=True, decisions=True)
    assert set(zip(result.decisions["choice"], result.decisions["probability"], strict=True)) == {("hold", 0.75)}


def test_an_exception_keeps_its_traceback_and_spoils_no_run():
    def broken(decision):
        raise KeyError("my own fault")

    with pytest.raises(KeyError, match="my own fault") as raised:
        jevsim.evaluate(broken, suite(), out="kept")
    assert traceback.extract_tb(raised.tb)[-1].name == "broken"
    mended, fresh = (jevsim.evaluate(first_action, suite(), out=out).runs for out in ("kept", "fresh"))
    assert list(mended["digest"]) == list(fresh["digest"])


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ("loop", "not on offer"),
        (99, "not on offer"),
        (-1, "not on offer"),
        (None, "returned None"),
        ({"hold": 0}, "all 0"),
    ],
)
def test_a_bad_choice_is_named(choice, words):
    with pytest.raises((ValueError, TypeError), match=words):
        jevsim.evaluate(lambda _: choice, suite(), alone=True)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"suite": "flight-quack"}, "flight-quick"),
        ({"name": "a.b"}, "name"),
        ({"draw": 1}, "gauntlet"),
        ({"shards": 2}, "Dask"),
    ],
)
def test_bad_arguments_are_named(keywords, words):
    with pytest.raises(ValueError, match=words):
        jevsim.evaluate(first_action, **{"suite": "flight-quick", **keywords})
