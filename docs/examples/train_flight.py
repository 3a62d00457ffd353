"""Trains MaskablePPO to fly with no safety filter and no advice, and evaluates it on seeds that it has not seen.

Run `pip install sb3-contrib matplotlib`, and then `python3 train_flight.py`.
"""

import argparse
import random
import tempfile
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import load_results

import jevsim

CURVE_EPISODES = 100
SUITE = 'world = "flight"\nbrains = ["rules", "random"]\nassist = "open"\nbriefing = "scene"\nseeds = 100\n'


def train(steps: int, out: Path) -> MaskablePPO:
    envs = make_vec_env(
        # An evaluation's answers land after 130 ms, so the learner's do too.
        lambda: gymnasium.make("jevsim/Flight-v0", assist="open", briefing="scene", latency_ms=130),
        n_envs=8,
        monitor_dir=str(out),
        monitor_kwargs={"info_keywords": ("is_success",)},
    )
    model = MaskablePPO("MlpPolicy", envs, n_steps=256, batch_size=256, learning_rate=1e-3, gamma=0.95, seed=0)
    model.learn(steps).save(out / "model")
    envs.close()
    return model


def plot_curve(out: Path) -> None:
    episodes = load_results(str(out))
    success_percent = 100 * episodes["is_success"].rolling(CURVE_EPISODES).mean()
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(6, 3), layout="constrained")
    axes.plot(episodes["l"].cumsum()[::10], success_percent[::10])
    axes.set(xlabel="Training steps", ylabel=f"Success in the last {CURVE_EPISODES} flights (%)", ylim=(-2, 102))
    figure.savefig(out / "learning-curve.svg", metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--gauntlet", action="store_true", help="run the gauntlet too")
    parser.add_argument("--out", type=Path, help="a new folder for the model, the curve and the report")
    args = parser.parse_args()
    out = args.out or Path(tempfile.mkdtemp(prefix="flight-ppo-", dir="."))
    out.mkdir(exist_ok=True)
    torch.set_num_threads(1)  # The network is too small to gain from more.
    model = train(args.steps, out)
    plot_curve(out)

    def policy(decision: jevsim.Decision) -> int | str:
        if decision.world != "flight":  # The gauntlet also drives and roves, which it has not learnt.
            return random.Random(str(decision.state)).choice(sorted(decision.options))
        return int(model.predict(decision.observation, action_masks=decision.action_mask, deterministic=True)[0])

    (out / "unseen.toml").write_text(SUITE)
    result = jevsim.evaluate(policy, out / "unseen.toml", name="ppo", out=out / "unseen")
    print(result.runs.groupby("brain")[["success", "score"]].mean(), result.verdicts, f"Files: {out}", sep="\n")
    if args.gauntlet:
        print(jevsim.evaluate(policy, "gauntlet", name="ppo", out=out / "gauntlet").brains[["index", "index_ci"]])


if __name__ == "__main__":
    main()
