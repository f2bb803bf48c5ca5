"""A Gymnasium environment as a desktop."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PIL import Image

from memw_nb.errors import DesktopError
from memw_nb.sessions.actions import Action, Click, Drag, Key, Scroll, Type, Wait, require_action
from memw_nb.sessions.keys import key_name

_PREFIXES = {"ctrl": "C", "shift": "S", "alt": "A", "command": "M", "win": "M"}
_SPELLINGS = {"esc": "escape", **{way: f"arrow{way}" for way in ("up", "down", "left", "right")}}


class GymDesktop:
    """A Gymnasium environment as a desktop. Call `reset` before each episode.

    MiniWoB++ ends most episodes after ten seconds, which a slow machine may miss.

    `is_rewarded()` is a recording's `success`, and a run's unless you give another test.

    Parameters
    ----------
    env
        Its observation is a picture, or a dict with a "screenshot".
    translate
        Gives the environment's actions for one of ours, in its own pixels. Without it, `env` must be one of MiniWoB++,
        which needs ChromeDriver.
    scale
        How many times the picture is enlarged, since small text is misread.

    Examples
    --------
    >>> import gymnasium, miniwob
    >>> with mw.GymDesktop(gymnasium.make("miniwob/enter-text-v1")) as game:
    ...     game.reset(seed=1)
    'Enter ...'
    """

    reward: float
    """The sum over this episode."""

    def __init__(self, env: Any, translate: Callable[[Action], Iterable[Any]] | None = None, scale: int = 3) -> None:
        if not all(hasattr(env, name) for name in ("reset", "step", "unwrapped")):
            raise TypeError(f"{env!r} is no Gymnasium environment: pass what gymnasium.make(name) gives")
        if translate is None and not hasattr(env.unwrapped, "create_action"):
            raise TypeError("Only MiniWoB++'s actions are known. For this environment, pass translate=.")
        if not isinstance(scale, int) or scale < 1:
            raise ValueError(f"scale must be a whole number from 1 up, not {scale!r}")
        self._env, self._translate, self._scale = env, translate, scale
        self._picture: np.ndarray | None = None
        self._is_over, self.reward, self._info = False, 0.0, dict[str, Any]()

    def reset(self, seed: int | None = None, **options: Any) -> str:
        """Begin an episode, and give its instruction; "" if it has none."""
        observation, _ = self._env.reset(seed=seed, options=options or None)
        self._picture, self._is_over, self.reward = _picture_in(observation), False, 0.0
        self._info = {}
        return observation.get("utterance", "") if isinstance(observation, dict) else ""

    def screenshot(self) -> Image.Image:
        """Once the episode is over, its last picture."""
        if self._picture is None:
            raise DesktopError("No episode has begun. Call desk.reset() first.")
        if self._translate is None and not self._is_over:  # a page goes on drawing between two steps
            self._step(self._env.unwrapped.create_action("NONE"))
        image = Image.fromarray(self._picture).convert("RGB")
        return image.resize((image.width * self._scale, image.height * self._scale), Image.Resampling.LANCZOS)

    def do(self, action: Action) -> None:
        """Send an action to the environment."""
        require_action(action, self.screenshot().size)
        if self._is_over:
            raise DesktopError(f"The episode is over, with a reward of {self.reward:g}. Call desk.reset().")
        places = {n: v // self._scale for n, v in vars(action).items() if n in ("x", "y", "to_x", "to_y")}
        for own in list((self._translate or self._in_miniwob)(type(action)(**vars(action) | places))):
            if not self._is_over:
                self._step(own)

    def is_rewarded(self) -> bool:
        """Whether the episode is won in full: by its `is_success` or `raw_reward`, or else by a `.reward` from 1 up."""
        return bool(self._info.get("is_success", self._info.get("raw_reward", self.reward) >= 1))

    def _step(self, action: Any) -> None:
        observation, reward, terminated, truncated, self._info = self._env.step(action)
        self.reward, self._is_over = self.reward + float(reward), terminated or truncated
        if (picture := _picture_in(observation)).any() or not self._is_over:  # an end may come without a picture
            self._picture = picture

    def _in_miniwob(self, action: Action) -> list[Any]:
        env = self._env.unwrapped

        def at(kind: str, x: int, y: int) -> Any:
            return env.create_action(f"{kind}_COORDS", coords=np.array([x, y], np.float32))

        match action:
            case Click(x, y, "left", 1 | 2 as count):
                return [at("CLICK" if count == 1 else "DBLCLICK", x, y)]
            case Drag(x, y, to_x, to_y):
                return [at("MOUSEDOWN", x, y), at("MOUSEUP", to_x, to_y)]
            case Scroll(x, y, dy, 0):
                return [at("SCROLL_DOWN" if dy > 0 else "SCROLL_UP", x, y)] * abs(dy)
            case Type(text):
                return [env.create_action("TYPE_TEXT", text=text)]
            case Wait():
                return []
            case Key():
                *held, key = map(key_name, action.parts)
                wanted = "-".join([*(_PREFIXES.get(each, each) for each in held), _SPELLINGS.get(key, key)]).lower()
                keys = [name.replace("<", "").replace(">", "").lower() for name in env.action_space_config.allowed_keys]
                if wanted in keys:
                    return [env.create_action("PRESS_KEY", key=keys.index(wanted))]
        raise DesktopError(f"MiniWoB++ cannot {action}")

    def close(self) -> None:
        """Close the environment."""
        self._env.close()

    def __enter__(self) -> "GymDesktop":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _picture_in(observation: Any) -> np.ndarray:
    picture = observation.get("screenshot") if isinstance(observation, dict) else observation
    if not isinstance(picture, np.ndarray) or picture.dtype != np.uint8 or picture.ndim not in (2, 3):
        raise DesktopError('The observation is no uint8 picture, nor a dict with one as its "screenshot"')
    return picture
