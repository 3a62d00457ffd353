from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import jevsim


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("form", [None, "rllib"])
def test_it_steps_as_gymnasiums_own_vector_does(mode, form):
    keywords = {"assist": "open", "dict_observation": form}
    native = gymnasium.make_vec("jevsim/Flight-v0", 3, autoreset_mode=mode, **keywords)
    plain = gymnasium.make_vec("jevsim/Flight-v0", 3, "sync", {"autoreset_mode": mode}, **keywords)
    assert isinstance(native, jevsim.VectorEnv)
    with closing(native), closing(plain):
        assert data_equivalence(native.reset(seed=5)[0], plain.reset(seed=5)[0], exact=True)
        native.action_space.seed(0)
        endings = 0
        for _ in range(80):
            actions = native.action_space.sample()
            (*ours, info), (*theirs, their_info) = native.step(actions), plain.step(actions)
            assert data_equivalence(ours, theirs, exact=True)
            for key in ("action_mask", "sim_seconds", "illegal_action", "_is_success", "_final_obs"):
                assert data_equivalence(info.get(key), their_info.get(key), exact=True), key
            assert data_equivalence(list(info.get("final_obs", [])), list(their_info.get("final_obs", [])), exact=True)
            assert np.array_equal(native.action_masks(), info["action_mask"])
            ended = ours[2] | ours[3]
            endings += ended.sum()
            if mode == AutoresetMode.DISABLED and ended.any():
                with pytest.raises(ResetNeeded):
                    native.step(actions)
                fresh = [envs.reset(options={"reset_mask": ended.copy()})[0] for envs in (native, plain)]
                assert data_equivalence(*fresh, exact=True)
        assert endings > 3


def test_each_member_has_its_own_words_picture_and_record(tmp_path):
    keywords = {"with_prompt": True, "render_mode": "rgb_array"}
    with closing(jevsim.VectorEnv("flight", 2, **keywords)) as envs, jevsim.Env("flight", **keywords) as env:
        _, info = envs.reset(options={"world_seed": [1, 2]})
        env.reset(options={"world_seed": 2})
        assert info["prompt"][0] != info["prompt"][1] == envs.prompt(1) == env.prompt()
        assert np.array_equal(envs.render()[1], env.render())
        envs.save_record(1, "member.json")
        assert '"seed":2' in (tmp_path / "member.json").read_text()


def test_wrong_sizes_are_named():
    with pytest.raises(ValueError, match="num_envs"):
        jevsim.VectorEnv("flight", 0)
    with closing(jevsim.VectorEnv("flight", 2)) as envs:
        envs.reset()
        with pytest.raises(ValueError, match="each of the 2 members"):
            envs.step([0])
