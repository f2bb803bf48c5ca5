"""How many screenshots are the same state as their own JPEG."""

import io
from functools import partial
from pathlib import Path

from harness import Results, options
from PIL import Image

import memw_nb as mw
from memw_nb.display import progress
from memw_nb.sessions.frame import as_frame


def difference(path: Path, quality: int) -> str:
    """What sets a screenshot apart from its JPEG; nothing if they are the same state."""
    image = as_frame(path).image
    image.save(saved := io.BytesIO(), "JPEG", quality=quality)
    match = mw.perceive(image).match(mw.perceive(Image.open(saved)))
    return "" if match.same else repr(match)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="folders of lossless screenshots, at any depth")
    parser.add_argument("--names", default="*.png", help="the files to take (default: %(default)s)")
    parser.add_argument("--quality", type=int, default=75, help="from 1 to 100 (default: %(default)s)")
    given = parser.parse_args()
    paths = sorted(path for folder in given.folders for path in folder.rglob(given.names))[: 3 if given.quick else None]
    if not paths:
        parser.error(f"there is no {given.names} in {', '.join(map(str, given.folders))}")
    results, same = Results("jpeg", given.quick, given.resume), 0
    for path in progress(paths, "Screenshots"):
        if found := results.once(f"{path} {given.quality}", partial(difference, path, given.quality)):
            print(f"{path}: {found}")
        same += not found
    print(f"same state as their JPEG at quality {given.quality}: {same} of {len(paths)}, {same / len(paths):.1%}")


if __name__ == "__main__":
    main()
