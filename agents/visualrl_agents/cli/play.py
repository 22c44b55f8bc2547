"""Drive a robot with the keyboard."""

from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core.screen import load_pygame

KEYS = "arrows or WASD drive, R restarts, Esc quits"
_STEPS_PER_SECOND = 15
_ZOOM = 2
_OUTCOMES: dict[Any, str] = {True: "success", False: "failure"}


def play(env: gym.Env, seed: int | None = None) -> None:
    """Open a window on `env`, which renders to "rgb_array". Time passes only while a key is down."""
    pygame = load_pygame()
    directions = {
        **dict.fromkeys((pygame.K_UP, pygame.K_w), 1j),
        **dict.fromkeys((pygame.K_DOWN, pygame.K_s), -1j),
        **dict.fromkeys((pygame.K_LEFT, pygame.K_a), -1),
        **dict.fromkeys((pygame.K_RIGHT, pygame.K_d), 1),
    }
    discrete = isinstance(env.action_space, gym.spaces.Discrete)
    has_wheels = "wheel_gains" in env.get_wrapper_attr("settings")
    env.reset(seed=seed)
    pygame.display.init()
    window = pygame.display.set_mode(_surface(pygame, env).get_size())
    pygame.key.set_repeat(250, 150)
    clock, steps, total, status = pygame.time.Clock(), 0, 0.0, KEYS
    try:
        while True:
            window.blit(_surface(pygame, env), (0, 0))
            pygame.display.set_caption(
                f"{env.spec and env.spec.id}, step {steps}, return {total:g}: {status}"
            )
            pygame.display.flip()
            clock.tick(_STEPS_PER_SECOND)

            events = pygame.event.get()
            tapped = [event.key for event in events if event.type == pygame.KEYDOWN]
            if pygame.K_ESCAPE in tapped or any(event.type == pygame.QUIT for event in events):
                return
            if pygame.K_r in tapped:
                env.reset()
                steps, total, status = 0, 0.0, KEYS
            if discrete:
                choices = {1j: 0, -1: 1, 1: 2}
                actions: list[Any] = [
                    choices[directions[key]] for key in tapped if directions.get(key) in choices
                ]
            else:
                held = pygame.key.get_pressed()
                push = sum({way for key, way in directions.items() if held[key] or key in tapped})
                ahead, right = push.imag, push.real
                command = [ahead + right, ahead - right] if has_wheels else [ahead, -right]
                actions = [np.clip(command, -1, 1)] if push else []
            for action in actions:
                if status == KEYS:
                    _, reward, terminated, truncated, info = env.step(action)
                    steps, total = steps + 1, total + float(reward)
                    if terminated or truncated:
                        status = f"{_OUTCOMES.get(info.get('is_success'), f'return {total:g}')}; R restarts"
                        print(f"{status.partition(';')[0]} after {steps} steps", flush=True)
    finally:
        pygame.display.quit()


def _surface(pygame: Any, env: gym.Env) -> Any:
    picture = np.asarray(env.render())
    return pygame.transform.scale_by(pygame.surfarray.make_surface(picture.swapaxes(0, 1)), _ZOOM)
