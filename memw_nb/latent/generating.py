"""`flows`: generated programs as ordinary sessions, which any policy can be scored on."""

from functools import cache
from random import Random
from typing import NamedTuple

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from memw_nb.display import progress
from memw_nb.latent.generated.programs import Program
from memw_nb.latent.generated.tasks import Task
from memw_nb.latent.generated.world import World
from memw_nb.latent.trajectories import Tokens
from memw_nb.latent.translating import action_of
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.perception.boxes import height, union
from memw_nb.perception.tokenise import remember_tokens
from memw_nb.perception.tokens import Token
from memw_nb.sessions.frame import Frame, packed
from memw_nb.sessions.session import Session, Step

MARGIN = 30


class Flow(NamedTuple):
    memory: Memory
    held_out: list[Session]


def flows(count: int = 10, seed: int = 0) -> list[Flow]:
    """Generate programs that no training has seen.

    A window's tasks are shown once, and those of a page that varies three times. The tries have other values and
    another look, and may start in mid-task, or meet a pop-up or a ticked box.

    Parameters
    ----------
    count
        How many.
    seed
        The same seed gives the same programs.

    Returns
    -------
    list
        For each, a memory of two tasks, and another try at each task.

    Examples
    --------
    >>> [(shown, held_out)] = mw.latent.flows(1)
    >>> len(held_out)
    2
    """
    if isinstance(count, bool) or not isinstance(count, int) or count < 1:
        raise ValueError(f"count must be a whole number from 1 up, not {count!r}")
    found = []
    for number in progress(range(count), "Generating programs"):
        program, memory, held_out = Program(chance := Random(f"flow {seed} {number}")), Memory(), []
        for task in (Task(program, chance), Task(program, chance)):
            for _ in range(3 if program.is_bare else 1):
                memory.add(_session(World(task, chance, is_shown=True).play()), trusted=True)
            held_out.append(_session(World(task, chance, is_fair=True).play()))
            for frame in held_out[-1].frames:  # its tokens must outlast the cache. With no step, it is never recalled.
                Experience(memory).keep(frame)
        found.append(Flow(memory, held_out))
    return found


def _session(world: World) -> Session:
    told = world.trajectory
    right, bottom = union([(0, 0, 1, 1), *(token.box for tokens in told.screens for token in tokens)])[2:]
    frames = [_frame(tokens, (right + MARGIN, bottom + MARGIN)) for tokens in told.screens]
    steps = [Step(frames[i], action_of(move), frames[i + 1]) for i, move in enumerate(told.moves)]
    return Session(told.task, steps, success=told.outcome == "succeeded")


def _frame(tokens: Tokens, size: tuple[int, int]) -> Frame:
    """A plain drawing. Its tokens are given with it, slips and all, so it need not be read."""
    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    for token in tokens:
        _draw(pen, token)
    frame = packed(Frame(image))
    remember_tokens(frame, tokens)
    return frame


def _draw(pen: ImageDraw.ImageDraw, token: Token) -> None:
    left, top, right, bottom = token.box
    fill = "#cfe3ff" if "highlighted" in token.flags else "#e8e8e8" if token.kind == "button" else None
    if token.kind == "icon":
        pen.line([(left + byte % 16, top + byte // 18) for byte in token.shape[:8]], "#444444")
    elif fill or token.kind != "text":
        pen.rectangle(
            token.box, "#2a6fdb" if "ticked" in token.flags else fill, None if token.kind == "text" else "#888888"
        )
    if token.kind in ("text", "button"):
        font = _font(round(height(token.box) * (0.8 if token.kind == "text" else 0.56)))
        pen.text(
            ((left + right) / 2, (top + bottom) / 2),
            token.text,
            "#999999" if "disabled" in token.flags else "black",
            font,
            "mm",
        )


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSansMono.ttf", size)
