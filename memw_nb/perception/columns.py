"""Boxes that stand one under the other."""

from collections.abc import Hashable, Sequence

from memw_nb.perception.boxes import Box

ALIGNED = 2
"""Letters differ by about this many pixels in where their ink begins."""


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
