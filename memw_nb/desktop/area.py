"""The part of the screen that a desktop shows, and how its pixels map to the pointer's space."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memw_nb.errors import DesktopError


@dataclass(frozen=True)
class Area:
    """A box in the pointer's space, whose screenshot has `pixels`: twice its size on a Retina screen."""

    left: int
    top: int
    width: int
    height: int
    pixels: tuple[int, ...]

    def to_pointer(self, x: int, y: int) -> tuple[int, int]:
        """The point that holds the pixel's centre."""
        return (
            self.left + math.floor((x + 0.5) * self.width / self.pixels[0]),
            self.top + math.floor((y + 0.5) * self.height / self.pixels[1]),
        )

    def to_image(self, x: float, y: float) -> tuple[int, int]:
        return (
            math.floor((x - self.left + 0.5) * self.pixels[0] / self.width),
            math.floor((y - self.top + 0.5) * self.pixels[1] / self.height),
        )


def primary_first(monitors: Sequence[Mapping[str, int]], primary: Mapping[str, int]) -> list[Mapping[str, int]]:
    """mss's list of monitors, with the primary one as number 1."""
    return [monitors[0], *sorted(monitors[1:], key=lambda monitor: monitor != primary)]


def choose_box(monitors: Sequence[Mapping[str, int]], monitor: int, region: Sequence[int] | None) -> dict[str, int]:
    """`monitors` is mss's list, whose first entry spans the rest. A region counts from its monitor's top left."""
    if not 0 <= monitor < len(monitors):
        raise DesktopError(f"There is no monitor {monitor}. Choose from 1 to {len(monitors) - 1}, or 0 for all.")
    whole = monitors[monitor]
    left, top, right, bottom = region or (0, 0, whole["width"], whole["height"])
    if not (0 <= left < right <= whole["width"] and 0 <= top < bottom <= whole["height"]):
        raise DesktopError(
            f"The region (left, top, right, bottom) = {(left, top, right, bottom)} is no box within "
            f"monitor {monitor}, which is {whole['width']}x{whole['height']}."
        )
    return {"left": whole["left"] + left, "top": whole["top"] + top, "width": right - left, "height": bottom - top}
