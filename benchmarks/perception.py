"""Perception against one stock RapidOCR pass over the same frames. docs/figures.md has the method."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from harness import Results, against, click_on, hardware, options, seconds
from PIL import Image
from rapidocr import RapidOCR

import memw_nb as mw
from memw_nb.display import progress
from memw_nb.perception.tokenise import forget_screens
from memw_nb.sessions.frame import as_frame

TARGETS = {"never seen": 0.5, "session": 0.15, "unchanged": 0.02}
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp")
Reader = Callable[[Image.Image], object]
Times = dict[str, list[tuple[float, float]]]
"""For each case and frame, our seconds and those of the stock pass."""


def record_session() -> list[Image.Image]:
    """Log in, export a report, edit a customer and change a setting."""
    script: list[str | mw.Type] = [
        *("User name", mw.Type("auto_bot"), "Password", mw.Type("demo-password"), "Log in"),
        *("Reports", "Period", "Yesterday", "Export", "Excel", "Path", mw.Type("sales.xlsx"), "Save"),
        *("Customers", "Acme Supplies", "Edit", "City", mw.Type("ville"), "Save"),
        *("Settings", "Include tax in totals", "Apply", "Dashboard"),
    ]
    with mw.Sandbox() as desk, mw.record(desk, "a day's work") as recording:
        for item in script:
            recording.do(click_on(desk, item) if isinstance(item, str) else item)
    # A repeat costs next to nothing, and would flatter the median.
    return [frame.image for frame in dict.fromkeys(recording.session.frames)]


def screenshots(folder: Path, most: int) -> list[Image.Image]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    count = min(most, len(paths))
    return [as_frame(paths[i * len(paths) // count]).image for i in range(count)]


def four_k() -> list[Image.Image]:
    """The Customers page as a dense 3840x2160 display shows it."""
    with mw.Sandbox(start="customers") as desk:
        return [desk.screenshot().crop((0, 40, 1280, 760)).resize((3840, 2160), Image.Resampling.LANCZOS)]


def time_afresh(images: list[Image.Image], stock: Reader) -> Times:
    """The two take turns on each frame, so that other work on the machine slows both alike."""
    times: Times = {"never seen": [], "unchanged": []}
    for image in progress(images, "Screens never seen"):
        baseline = seconds(stock, image)
        forget_screens()
        times["never seen"].append((seconds(mw.perceive, image), baseline))
        times["unchanged"].append((seconds(mw.perceive, image.copy()), baseline))
    return times


def time_in_order(images: list[Image.Image], stock: Reader) -> Times:
    forget_screens()
    return {"session": [(seconds(mw.perceive, image), seconds(stock, image)) for image in progress(images, "Session")]}


def ratio(pairs: list[tuple[float, float]]) -> float:
    return median(ours / stock for ours, stock in pairs)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="more screenshots, to time as screens never seen")
    given = parser.parse_args()
    folders = {str(folder): screenshots(folder, 2 if given.quick else 12) for folder in given.folders}
    if empty := [name for name, images in folders.items() if not images]:
        parser.error(f"there are no screenshots in {empty[0]}")
    results, session = Results("perception", given.quick, given.resume), record_session()[: 5 if given.quick else None]
    stock = RapidOCR(params={"Global.log_level": "error"})
    stock(session[0])
    mw.perceive(session[0])
    parts = [("Sandbox", results.once("in order", partial(time_in_order, session, stock)))]
    for name, images in {"Sandbox": session, **folders}.items():
        parts.append((name, results.once(f"afresh {name}", partial(time_afresh, images, stock))))
    large = results.once("4K", lambda: time_afresh(four_k(), stock))

    print(hardware())
    for name, times in [*parts, ("4K", large)]:
        for case, pairs in times.items():
            ours, theirs = (median(column) for column in zip(*pairs, strict=True))
            print(f"{name}, {case}: {ours:.3f} s, stock {theirs:.2f} s, {ratio(pairs):.3f}x, frames: {len(pairs)}")
    worst = {case: max(ratio(times[case]) for _, times in parts if case in times) for case in TARGETS}
    figures = ", ".join(f"{case} {against(worst[case], target)}" for case, target in TARGETS.items())
    print(f"perception against stock RapidOCR: {figures}, 4K {large['never seen'][0][0]:.2f} s")


if __name__ == "__main__":
    main()
