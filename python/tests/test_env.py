import json
import subprocess
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from conftest import commands_under
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import jevsim
from jevsim.command import binary

WORLDS = ["flight", "drive", "rover"]


def finish(env, info):
    """Takes random legal actions to the end, and gives the sum of the rewards, the two flags and the last info."""
    env.action_space.seed(0)
    total = 0.0
    while True:
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
        assert observation in env.observation_space
        assert not info["illegal_action"]
        total += reward
        if terminated or truncated:
            return total, (terminated, truncated), info


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("keywords", [{}, {"briefing": "scene", "dict_observation": "rllib", "with_prompt": True}])
def test_gymnasium_accepts_it(world, keywords):
    with gymnasium.make(f"jevsim/{world.title()}-v0", **keywords) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("world", WORLDS)
def test_rewards_add_up_to_the_score_and_the_record_replays(world):
    with jevsim.Env(world, assist="open", name="mine") as env:
        total, _, info = finish(env, env.reset(seed=1)[1])
        env.save_record("episode.json")
    assert info["result"]["score"] > 0
    assert total == pytest.approx(info["result"]["score"] / 100)
    replayed = subprocess.check_output([binary(), "replay", "episode.json"], text=True)
    assert info["result"]["digest"] in replayed
    assert "by mine" in replayed


def test_a_crash_terminates_and_a_limit_truncates():
    with jevsim.Env("flight", assist="open") as env:
        _, flags, info = finish(env, env.reset(seed=1)[1])
        assert (flags, info["result"]["outcome"], info["is_success"]) == ((True, False), "collision", False)
        with pytest.raises(ResetNeeded):
            env.step(0)
        hold, flags = env.reset(seed=1)[1]["moves"].index("hold"), (False, False)
        while not any(flags):
            flags = env.step(hold)[2:4]
        assert flags == (False, True)


@pytest.mark.parametrize("world", WORLDS)
def test_masks_rows_and_words_name_the_same_moves(world):
    with jevsim.Env(world, dict_observation="tianshou", with_prompt=True) as env:
        observation, info = env.reset(seed=0)
        rows = observation["obs"][len(env.state_features) :].reshape(env.action_space.n, len(env.option_features))
        assert (env.action_masks().dtype, info["action_mask"].dtype) == (bool, np.int8)
        for mask in (info["action_mask"], observation["mask"], rows.any(axis=1)):
            assert np.array_equal(mask, env.action_masks())
        assert info["prompt"] == env.prompt()
        offered = [set(question["options"]) for question in info["prompt"]["questions"].values()]
        assert set(info["moves"]) - {None} in offered


def test_the_scene_briefing_tells_no_consequences():
    with jevsim.Env("flight") as advised, jevsim.Env("flight", briefing="scene") as unadvised:
        assert "crashes" in advised.option_features
        assert "crashes" not in unadvised.option_features


@pytest.mark.parametrize("action", [25, 26, -1, 2**70])
def test_an_illegal_action_is_replaced(action):
    with jevsim.Env("rover") as env:
        moves = env.reset(seed=0)[1]["moves"]
        info = env.step(action)[4]
        assert info["illegal_action"]
        assert info["choice"] in moves


def test_a_scenario_file_gives_its_seed_and_its_bounds():
    Path("low.toml").write_text('world = "flight"\nmap = "towers"\nseed = 3\nexpect = ["max_altitude_m <= 0.1"]')
    with jevsim.Env("flight", scenario="low.toml") as env:
        total, _, info = finish(env, env.reset(options={"world_seed": None})[1])
        assert (info["result"]["map"], info["result"]["seed"], info["is_success"]) == ("towers", 3, False)
        assert total == pytest.approx(0)
        assert finish(env, env.reset(options={"world_seed": 7})[1])[2]["result"]["seed"] == 7


def test_settings_reach_the_world():
    with jevsim.Env("drive", settings={"cars": 7, "drive.weather": "rain"}) as env:
        assert env.reset(seed=0)[0][env.state_features.index("rain")] == 1
        env.save_record("start.json")
    assert '"cars": 7' in json.dumps(json.loads(Path("start.json").read_text()))


@pytest.mark.parametrize("world", WORLDS)
def test_the_picture_follows_the_episode(world):
    with jevsim.Env(world, render_mode="rgb_array") as env:
        env.reset(seed=0)
        first = env.render()
        for _ in range(4):
            env.step(0)
        assert (first.shape, first.dtype) == ((512, 512, 3), np.uint8)
        assert (env.render() != first).any()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"map": "nowhere"}, "nowhere"),
        ({"assist": "some"}, "guarded"),
        ({"settings": {"max_hold": 1}}, "max_hold"),
        ({"dict_observation": "other"}, "rllib"),
    ],
)
def test_bad_keywords_are_named(keywords, words):
    with pytest.raises(ValueError, match=words):
        jevsim.Env("flight", **keywords)


def test_misuse_is_named_and_harms_nothing():
    with jevsim.Env("flight") as env:
        with pytest.raises(ResetNeeded):
            env.step(0)
        with pytest.raises(ValueError, match="no option 'seed'"):
            env.reset(options={"seed": 1})
        with pytest.raises(ValueError, match="world_seed"):
            env.reset(options={"world_seed": -1})
        env.reset()
        with pytest.raises(TypeError, match="whole number"):
            env.step(0.5)
        assert env.step(0)[4]["sim_seconds"] > 0
    with pytest.raises(jevsim.JevsimError, match="closed"):
        env.reset()


def test_the_death_of_the_command_is_an_error_and_not_a_hang():
    with jevsim.Env("flight") as env:
        (command,) = commands_under(psutil.Process())
        command.kill()
        with pytest.raises(jevsim.JevsimError, match="ended with status"):
            env.reset()
