"""The score that every example reports: how many of 77 targets the trained robot catches."""

import gymnasium as gym


def report(library, act, least=0.9):
    """`act` maps one observation to one action. Exit with an error if it catches less than `least`."""
    env, steps = gym.make("gym_visualrl:RetinaRobot-v0"), []
    targets = [(x, y) for x in range(-5, 6) for y in range(1, 8)]
    for target in targets:
        observation, info = env.reset(options={"target": target})
        count, ended = 0, False
        while not ended:
            observation, _, terminated, truncated, info = env.step(act(observation))
            count, ended = count + 1, terminated or truncated
        if info["is_success"]:
            steps.append(count)
    rate = len(steps) / len(targets)
    print(f"{library}: caught {rate:.0%}, in {sum(steps) / max(len(steps), 1):.1f} steps on average")
    if rate < least:
        raise SystemExit(f"{library} should catch at least {least:.0%}")
