"""A folder of screenshots, alone or with a table of the actions taken on them."""

from pathlib import Path

from memw_nb.importers import table
from memw_nb.importers.source import IMAGES, Source
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.session import Session

_OTHER_IMAGES, _OTHER_TABLES = (".gif", ".heic", ".heif", ".avif", ".jxl"), (".xlsx", ".xls", ".ods")


def _images(source: Source, folder: Path) -> list[Path]:
    images = source.files(folder, *IMAGES)
    for file in source.files(folder, *_OTHER_IMAGES, *(_OTHER_TABLES if images else ())):
        source.note(file, "this kind of file is not read: save an image as PNG, and a table as CSV")
    return images


def read(source: Source, folder: Path) -> list[Session]:
    timeline = Timeline(source)
    for file in _images(source, folder):
        timeline.see(source.frame(file), keep=True)
    return timeline.sessions(source.title(folder), None)


def read_with_actions(source: Source, file: Path, rows: list[tuple[str, table.Row]]) -> list[Session]:
    folder, timeline = file.parent, Timeline(source)
    if all(row.get("step", "").isdecimal() for _, row in rows):
        rows = sorted(rows, key=lambda placed: table.number(placed[1], "step"))
    named = [
        [source.find_image(folder, row[end], where) if end in row else None for end in ("image", "after")]
        for where, row in rows
    ]
    used = [image for pair in named for image in pair if image]
    places = [image.parent for image in used] or [folder, *source.folders(folder)]
    place = next((place for place in places if source.files(place, *IMAGES)), folder)
    images = _images(source, place)
    if not images:
        source.note(file, "there are no screenshots beside it")
        return []

    # Screenshots that no row names keep their place if the rows follow the files' order, and come last if not.
    position = {image: i for i, image in enumerate(images)}
    order = [position.get(image, -1) for image in used]
    in_order = order == sorted(order) and -1 not in order
    spare = sorted(position.keys() - set(used), key=position.__getitem__, reverse=True)
    by_position = not any(row.keys() & {"image", "after"} for _, row in rows)
    current = None
    for (where, row), (before, after) in zip(rows, named, strict=True):
        if by_position:
            before = spare.pop() if spare else None
        while in_order and not by_position and spare and position[spare[-1]] < position.get(before or after or file, 0):
            timeline.see(source.frame(spare.pop()), keep=before is not None)
        if before and before != current:
            timeline.see(source.frame(before), keep="action" not in row)
        elif not before and (by_position or "image" in row):
            if "image" in row:
                source.note(where, f"the screenshot {row['image']!r} is missing")
            timeline.see(None)
        current = before if by_position or "image" in row else current
        with timeline.acting(where):
            table.act(row, timeline, where)
        if "after" in row:
            timeline.see(source.named_frame(folder, row["after"], where))
            current = after
    if not in_order:
        timeline.see(None)
    for image in reversed(spare):
        timeline.see(source.frame(image), keep=True)
    task, app = (next((row[column] for _, row in rows if column in row), None) for column in ("task", "app"))
    return timeline.sessions(source.title(folder), task, app)
