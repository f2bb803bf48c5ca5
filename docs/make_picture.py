"""Make the README's animation from a real demonstration and a real run: python docs/make_picture.py"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

import memw_nb as mw
from memw_nb.perception.targets import action_in_words
from memw_nb.states.map_plot import colour_of

TASK, PASSWORD = "export report", "demo-password"
SCRIPT = [
    *("User name", mw.Type("auto_bot", "user"), "Password", mw.Type(PASSWORD, "password", secret=True), "Log in"),
    *("Reports", "Period", "Yesterday", "Export", "Excel", "Path", mw.Type("sales.xlsx", "path"), "Save"),
]
OTHER_LOOK = {"theme": "dark", "scale": 1.25, "position": (40, 30), "release": 2, "seed": 1}
SIZE, SCREEN, MAP = (1100, 560), (16, 56, 720, 496), (732, 56, 1084, 496)
INK, FAINT, PERSON, AGENT = "#1f2328", "#59636e", "#1976d2", "#ff5722"

Shot = tuple[Image.Image, int]
"""A picture, and for how many milliseconds it shows."""


def demonstrate(desk: Any) -> Any:
    with mw.record(desk, TASK) as recording:
        for line in SCRIPT:
            recording.click(line) if isinstance(line, str) else recording.do(line)
    return recording.session


def size_of(box: tuple[int, ...]) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]


@cache
def font(size: int, weight: str = "normal") -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_manager.findfont(f"DejaVu Sans:weight={weight}"), size)


def ring(draw: ImageDraw.ImageDraw, point: Any, radius: float, **style: Any) -> None:
    draw.ellipse([*(np.array(point) - radius), *(np.array(point) + radius)], **style)


class Map:
    def __init__(self, states: Any) -> None:
        self.states = states
        figure = Figure(np.array(size_of(MAP)) / 90, dpi=90)
        canvas, self._ax = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1))
        states.plot(self._ax)
        self._ax.set_axis_off()
        canvas.draw()
        self.image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def pixel(self, point: Any) -> np.ndarray:
        x, y = self._ax.transData.transform(point)
        return np.array([x, self.image.height - y])

    def so_far(self, frames: list[Any]) -> Image.Image:
        image = Image.new("RGB", self.image.size, "white")
        for i in map(self.states.frames.index, frames):
            ring(ImageDraw.Draw(image), self.pixel(self.states.points[i]), 5, fill=colour_of(self.states.labels[i]))
        return image

    def with_agent(self, pixel: np.ndarray) -> Image.Image:
        image = self.image.copy()
        ring(ImageDraw.Draw(image), pixel, 11, fill=AGENT, outline="white", width=3)
        ring(ImageDraw.Draw(image), pixel, 13, outline=AGENT, width=2)
        return image


def marked(frame: Any, action: Any, words: str, colour: str) -> Image.Image:
    image = frame.image
    if isinstance(action, mw.Click):
        draw = ImageDraw.Draw(image)
        ring(draw, (action.x, action.y), 32, outline=colour, width=6)
        corner = min(action.x + 36, image.width - font(26, "bold").getlength(words) - 16), action.y - 68
        box = np.array(draw.textbbox(corner, words, font(26, "bold"))) + np.array([-12, -9, 12, 9])
        draw.rounded_rectangle(box.tolist(), 8, colour)
        draw.text(corner, words, "white", font(26, "bold"))
    return image.resize(size_of(SCREEN), Image.Resampling.LANCZOS)


def page(title: str, colour: str, screen: Image.Image, state_map: Image.Image, caption: str, why: str = "") -> Any:
    image = Image.new("RGB", SIZE, "white")
    draw = ImageDraw.Draw(image)
    for box, part in ((SCREEN, screen), (MAP, state_map)):
        image.paste(part, box[:2])
        draw.rectangle(box, outline="#d1d9e0")
    draw.text((SCREEN[0], 16), title, colour, font(22, "bold"))
    draw.text((MAP[0], 16), "What it remembers", INK, font(22, "bold"))
    draw.text((SCREEN[0], 505), caption, INK, font(18, "bold"))
    draw.text((SCREEN[0], 531), why, FAINT, font(15))
    return image


def showing(session: Any, state_map: Map) -> Iterator[Shot]:
    title = "1. Show it a task once"
    for number, step in enumerate(session.steps, 1):
        words = action_in_words(step.action, mw.perceive(step.before))
        screen = marked(step.before if isinstance(step.action, mw.Click) else step.after, step.action, words, PERSON)
        yield page(title, PERSON, screen, state_map.so_far([s.before for s in session.steps[:number]]), words), 550
    screen = marked(session.steps[-1].after, None, "", PERSON)
    yield page(title, PERSON, screen, state_map.image, f"{len(session)} steps in {len(state_map.states)} states"), 1500


def repeating(run: Any, state_map: Map) -> Iterator[Shot]:
    title = "2. It repeats it on a screen that has changed"
    moments = [(step.before, step.action, f"Next: {step.words}", step.why, 800) for step in run.steps]
    moments.append((run.steps[-1].after, None, "Done", run.reason, 2500))
    here = state_map.pixel(state_map.states.place(run.steps[0].before))
    for frame, action, caption, why, pause in moments:
        screen = marked(frame, action, caption.removeprefix("Next: "), AGENT)
        there = state_map.pixel(state_map.states.place(frame))
        path = np.linspace(here, there, 2 + min(int(np.linalg.norm(there - here) / 15), 6))[1:]
        for left, pixel in zip(range(len(path), 0, -1), path, strict=True):
            yield page(title, AGENT, screen, state_map.with_agent(pixel), caption, why), pause if left == 1 else 40
        here = there


def save(shots: list[Shot], path: Path) -> None:
    """With one palette, so that each picture stores only what changed."""
    pictures, durations = zip(*shots, strict=True)
    sheet = Image.fromarray(np.concatenate([np.asarray(picture)[::2, ::2] for picture in pictures]))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(path, save_all=True, append_images=rest, duration=list(durations), loop=0, optimize=True)


def main() -> None:
    with mw.Sandbox() as desk, mw.Memory() as memory:
        session = demonstrate(desk)
        memory.add(session)
        state_map = Map(mw.discover(memory))
        desk.reset(**OTHER_LOOK)
        run = mw.Agent(memory, desk, learn=False).run(TASK, params={"password": PASSWORD, "path": "report.xlsx"})
        if run.status != "done" or not desk.truth()["files"]:
            raise SystemExit(f"The run exported nothing, so the picture stays as it is. {run.status}: {run.reason}")
        save([*showing(session, state_map), *repeating(run, state_map)], Path(__file__).with_name("picture.gif"))


if __name__ == "__main__":
    main()
