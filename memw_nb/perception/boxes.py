"""Boxes as (left, top, right, bottom), the right and bottom edges excluded."""

from collections.abc import Hashable, Iterable, Sequence

Box = tuple[int, int, int, int]
Point = tuple[float, float]
ALIGNED = 2
"""Letters differ by about this many pixels in where their ink begins."""


def width(box: Box) -> int:
    return box[2] - box[0]


def height(box: Box) -> int:
    return box[3] - box[1]


def area(box: Box) -> int:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def centre(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def holds(box: Box, point: Point, margin: float = 0) -> bool:
    return box[0] - margin <= point[0] < box[2] + margin and box[1] - margin <= point[1] < box[3] + margin


def inside(inner: Box, outer: Box, margin: float = 0) -> bool:
    return max(outer[0] - inner[0], outer[1] - inner[1], inner[2] - outer[2], inner[3] - outer[3]) <= margin


def overlap(a: Box, b: Box) -> int:
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def grown(box: Box, by: int) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def scaled(box: Box, by: float) -> Box:
    return round(box[0] * by), round(box[1] * by), round(box[2] * by), round(box[3] * by)


def distance(box: Box, point: Point) -> float:
    """From a point to the nearest part of a box."""
    dx, dy = max(box[0] - point[0], 0, point[0] - box[2]), max(box[1] - point[1], 0, point[1] - box[3])
    return float((dx * dx + dy * dy) ** 0.5)


def same_row(a: Box, b: Box) -> bool:
    return min(a[3], b[3]) - max(a[1], b[1]) >= 0.5 * min(height(a), height(b))


def region(box: Box) -> tuple[slice, slice]:
    """The box as an index into an image array."""
    return slice(max(0, box[1]), max(0, box[3])), slice(max(0, box[0]), max(0, box[2]))


def offset(a: Box, b: Box) -> float:
    """How far two boxes are from starting, ending or centring on one upright line."""
    return min(abs(a[0] - b[0]), abs(a[2] - b[2]), abs(a[0] + a[2] - b[0] - b[2]) / 2)


def aligned_runs(boxes: Sequence[Box], windows: Sequence[Hashable], gap: float) -> list[list[int]]:
    """The positions of the boxes, in runs from the top down. A run keeps to one window, and has no wider gap."""
    runs: list[list[int]] = []
    growing: list[list[int]] = []
    for i in sorted(range(len(boxes)), key=lambda i: boxes[i][1]):
        top = boxes[i][1]
        growing = [run for run in growing if top - boxes[run[-1]][3] <= gap]
        for run in growing:
            last = run[-1]
            if top - boxes[last][3] >= -1 and offset(boxes[last], boxes[i]) <= ALIGNED and windows[last] == windows[i]:
                run.append(i)
                break
        else:
            runs.append([i])
            growing.append(runs[-1])
    return runs
