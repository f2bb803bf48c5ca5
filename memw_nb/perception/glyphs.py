"""Reading lines, and telling their words from their icons."""

import hashlib
import re
from itertools import pairwise

import cv2
import numpy as np

from memw_nb.errors import MemwError
from memw_nb.perception import ocr
from memw_nb.perception.boxes import Box, centre, grown, height, region, same_row, union, width
from memw_nb.perception.cache import Recent
from memw_nb.perception.detection import Detection
from memw_nb.perception.edges import Edges, largest_channel, near_pairs
from memw_nb.perception.parts import Part
from memw_nb.perception.pictures import icon, strokes
from memw_nb.perception.text import is_cjk

MAX_LINES = 20_000
"""Four times the cells of a full 4K spreadsheet. Reading more would take many minutes."""
WIDEST_SPACE = 30
"""In pixels, in a fixed-width font."""
WIDER_SPACE = 1.5
"""Beside a narrow letter, a space is up to this many times as wide as another in its line."""
COLUMN_GAP = 0.7
"""In units, the least gap between two columns that have no rule between them."""
LEGIBLE, CERTAIN = 0.6, 0.9
"""The confidence from which several letters are believed, and from which a lone one is."""
NUMBER_GAP = 0.6
"""In units. A number's sign, digits and point stand closer together than a toolbar's icons."""
LETTER_HEIGHT, LETTER_WIDTH = 1.2, 0.85
"""A lone character is no icon if it is at most this many units high, or at most this wide for its height."""
ICON_WIDTH, ICON_SHAPES = 0.6, (0.4, 2.2)
"""An icon among words is at least this many units wide, and its width for its height is in this range: a "j" is not."""
_ICON_LOOKALIKES = "CcOoQqVvXx"
_NUMBER = re.compile(r"[-+−–(]?[$€£¥]?\d+([.,:/]\d+)*[%)]?")
_judged_before: Recent[bytes, list[Part]] = Recent(MAX_LINES)
_MENU_NAME = re.compile(r"[A-ZÀ-Þ][a-zß-ÿ]+")


def read_lines(detection: Detection) -> list[Part]:
    """Each line's texts and icons. Raises MemwError, before reading any, if there are more than `MAX_LINES` lines."""
    edges, lines = detection.edges, detection.lines
    if len(lines) > MAX_LINES:
        raise MemwError(
            f"The screenshot has {len(lines):,} separate texts and icons, and at most {MAX_LINES:,} can be read. "
            "Crop it to the part that matters, or zoom the program in."
        )
    keys = [_key(edges, line) for line in lines]
    known = {key: _judged_before.get(key) for key in keys}
    new = {key: line for key, line in zip(keys, lines, strict=True) if known[key] is None}
    worded = {key: line for key, line in new.items() if len(line) > 1 or not _plainly_an_icon(line[0], edges.unit)}
    letters = dict(zip(worded, ocr.read(edges.pixels, [union(line) for line in worded.values()]), strict=True))
    for key, line in new.items():
        found = _split_line(edges, line, letters[key]) if key in letters else [icon(edges, line[0])]
        known[key] = _judged_before[key] = [_moved(part, -line[0][0], -line[0][1]) for part in found]
    parts = [_moved(part, *line[0][:2]) for key, line in zip(keys, lines, strict=True) for part in known[key] or ()]
    parts = [part for part in parts if part.kind == "text" or min(width(part.box), height(part.box)) >= 4]
    return _join_spaced_words(edges, parts)


def _key(edges: Edges, line: list[Box]) -> bytes:
    """All that a line is judged by, so that it is judged once wherever it stands."""
    box = union(line)
    pixels = edges.pixels[region(grown(box, height(box) // 2 + 1))]
    facts = f"{edges.unit} {pixels.shape} {(np.array(line) - box[:2] * 2).tolist()}"
    return hashlib.sha1(facts.encode() + pixels.tobytes(), usedforsecurity=False).digest()


def _moved(part: Part, x: int, y: int) -> Part:
    left, top, right, bottom = part.box
    return Part(part.kind, part.text, (left + x, top + y, right + x, bottom + y), set(part.flags), shape=part.shape)


def _join_spaced_words(edges: Edges, parts: list[Part]) -> list[Part]:
    """In a fixed-width font a space is as wide as a letter, too wide to have been taken for one."""
    parts = sorted(parts, key=lambda part: part.box[0])
    line_of = list(range(len(parts)))
    pairs = near_pairs(np.array([part.box for part in parts]), WIDEST_SPACE, 0)
    for j, i in sorted(pairs[:, ::-1].tolist()):
        before, part = parts[line_of[i]], parts[j]
        if line_of[j] != j or not part.text or not _one_space_apart(before, part):
            continue
        gap = part.box[0] - before.box[2]
        if any(" " in one.text and gap > WIDER_SPACE * _widest_gap(edges, one.box) for one in (before, part)):
            continue  # the next column of a table
        is_clear = not edges.ink[int(centre(part.box)[1]), before.box[2] : part.box[0]].any()
        if is_clear and edges.region_under(before.box) == edges.region_under(part.box):
            before.text, before.box, before.shape = f"{before.text} {part.text}", union([before.box, part.box]), b""
            line_of[j] = line_of[i]
    return [part for i, part in enumerate(parts) if line_of[i] == i]


def _widest_gap(edges: Edges, box: Box) -> int:
    return int(np.diff(np.flatnonzero(edges.ink[region(box)].any(0))).max(initial=0))


def _one_space_apart(a: Part, b: Part) -> bool:
    gap = b.box[0] - a.box[2]
    if (
        not (a.text and 0 <= gap < WIDEST_SPACE and same_row(a.box, b.box))
        or a.flags != b.flags
        or is_cjk(a.text + b.text)
    ):
        return False
    if _MENU_NAME.fullmatch(a.text) and _MENU_NAME.fullmatch(b.text):
        return False
    pitches = width(a.box) / len(a.text), width(b.box) / len(b.text)
    return len(a.text + b.text) > 4 and gap <= 1.4 * min(pitches) and max(pitches) <= 1.25 * min(pitches)


def _squarish(box: Box) -> bool:
    return 0.65 <= width(box) / height(box) <= 1.5


def _plainly_an_icon(box: Box, unit: float) -> bool:
    return height(box) >= 1.3 * unit and 0.9 <= width(box) / height(box) <= 1.2


def _split_line(edges: Edges, marks: list[Box], letters: list[ocr.Letter]) -> list[Part]:
    """OCR reads an icon as a stray character, or as nothing: give each mark its letters, and judge it by them."""
    if number := _number(marks, letters, edges.unit):
        return [_text(edges, number, union(marks))]
    left = marks[0][0]
    spans = np.array([(mark[0] - left, mark[2] - left) for mark in marks])
    owned: list[list[ocr.Letter]] = [[] for _ in marks]
    owner = 0
    for letter in letters:
        if letter.char != " ":
            owner = max(owner, int(np.maximum(spans[:, 0] - letter.x, letter.x - spans[:, 1]).argmin()))
        owned[owner].append(letter)
    texts = ["".join(letter.char for letter in own) for own in owned]
    sure = [letter for letter in letters if letter.char.isalnum() and letter.confidence > 0.7]
    chinese = sum(is_cjk(letter.char) for letter in sure) >= 2 and len(sure) >= 0.7 * len("".join(texts).strip())
    chinese = chinese and float(np.mean([letter.confidence for letter in sure])) > 0.9
    is_one_word = len(sure) == len(marks) > 1 and all(b[0] - a[2] <= 0.2 * edges.unit for a, b in pairwise(marks))
    if is_one_word and min(letter.confidence for letter in sure) > 0.9:  # in large type, letters do not touch
        return [_text(edges, "".join(letter.char for letter in sure), union(marks))]
    if not chinese and (len(sure) < 2 or all(len(text.strip()) <= 1 for text in texts)) and _apart(marks, edges.unit):
        return [_single(edges, mark, own) for mark, own in zip(marks, owned, strict=True)]
    if menus := _menu_bar(marks, texts, edges.unit):
        return [_text(edges, name, box) for name, box in menus]
    is_icon = [_stands_out(marks, i, texts[i].strip(), chinese, edges.unit) for i in range(len(marks))]
    parts, run, ends = [], [], _column_ends(marks, texts, edges.unit)
    for i, mark in enumerate(marks):
        run += [] if is_icon[i] else [i]
        parts += [icon(edges, mark)] if is_icon[i] else []
        if run and (is_icon[i] or i in ends):
            box, own = union(marks[j] for j in run), [letter for j in run for letter in owned[j]]
            text = "".join(letter.char for letter in own).strip()
            legible = len(text) > 1 and np.mean([letter.confidence for letter in own]) > LEGIBLE
            parts.append(_text(edges, text, box) if legible else _single(edges, box, own))
            run = []
    return parts


def _column_ends(marks: list[Box], texts: list[str], unit: float) -> set[int]:
    """The marks that end a text: the last, and any before a gap that is much wider than the line's other spaces."""
    spaces = {i: marks[i + 1][0] - marks[i][2] for i in range(len(marks) - 1) if texts[i].endswith(" ")}
    ends = {len(marks) - 1}
    for i, gap in spaces.items():
        usual = max((other for j, other in spaces.items() if j != i), default=gap)
        meeting = texts[i].strip()[-1:] + texts[i + 1][:1]  # a stop or a bracket leaves more room
        if gap >= COLUMN_GAP * unit and gap > WIDER_SPACE * usual and meeting.isalnum() and not is_cjk(meeting):
            ends.add(i)
    return ends


def _number(marks: list[Box], letters: list[ocr.Letter], unit: float) -> str:
    """The line's text if it is one number of several characters, whose sign would else pass for an icon."""
    text = "".join(letter.char for letter in letters).strip()
    together = all(b[0] - a[2] < NUMBER_GAP * unit for a, b in pairwise(marks))
    is_number = len(text) > 1 and together and _NUMBER.fullmatch(text)
    return text if is_number and all(letter.confidence > CERTAIN for letter in letters if letter.char.isdigit()) else ""


def _menu_bar(marks: list[Box], texts: list[str], unit: float) -> list[tuple[str, Box]]:
    """Capitalised words, every one further from the next than a space would put it."""
    starts = [0, *(i for i in range(1, len(marks)) if marks[i][0] - marks[i - 1][2] >= 0.6 * unit), len(marks)]
    menus = [("".join(texts[a:b]).strip(), union(marks[a:b])) for a, b in pairwise(starts)]
    named = all(_MENU_NAME.fullmatch(name) and height(box) <= 1.5 * unit for name, box in menus)
    return menus if len(menus) >= 3 and named else []


def _apart(marks: list[Box], unit: float) -> bool:
    """One mark, or a row of them with room between, as in a toolbar."""
    return len(marks) == 1 or all(width(mark) >= ICON_WIDTH * unit for mark in marks)


def _stands_out(marks: list[Box], i: int, text: str, chinese: bool, unit: float) -> bool:
    """Whether a mark in a line of words is an icon."""
    mark, others = marks[i], marks[:i] + marks[i + 1 :]
    if not others or len(text) > 1 or not ICON_SHAPES[0] <= width(mark) / height(mark) <= ICON_SHAPES[1]:
        return False
    if width(mark) < ICON_WIDTH * unit:
        return False
    at_an_end = i in (0, len(marks) - 1)
    if not text.isalnum():
        return text not in ("-", "%", "#", "?", "&", "$", "@") and (
            at_an_end or (not text and not chinese and height(mark) > unit)
        )
    if chinese or is_cjk(text):
        return not chinese
    # A letter keeps between the top of its line and the baseline.
    words = [other for other in others if height(other) >= 0.6 * unit] or others
    top, baseline = min(word[1] for word in words), min(word[3] for word in words)
    return at_an_end and _squarish(mark) and mark[3] - baseline >= 1 and height(mark) >= baseline - top + 2


def _single(edges: Edges, box: Box, letters: list[ocr.Letter]) -> Part:
    """A lone character may be a key's label or an icon, so it gets both a text and a shape."""
    text = "".join(letter.char for letter in letters).strip()
    confidence = min((letter.confidence for letter in letters), default=0)
    is_narrow, is_small = (
        width(box) < LETTER_WIDTH * height(box),
        max(width(box), height(box)) <= LETTER_HEIGHT * edges.unit,
    )
    is_ring = text == "0" and width(box) >= height(box)
    has_letter_shape = len(text) > 1 or is_narrow or (is_small and not is_ring and text not in _ICON_LOOKALIKES)
    least = LEGIBLE if text == "0" and is_narrow and is_small else CERTAIN  # a zero shares its odds with "O"
    if confidence > least and text.isascii() and text.isalnum() and has_letter_shape:
        part = _text(edges, text, box)
        part.shape = strokes(edges.pixels, box) if len(text) == 1 else b""
        return part
    return icon(edges, box)


def _text(edges: Edges, text: str, box: Box) -> Part:
    return Part("text", text, box, colour_flags(edges.pixels, box, text))


def colour_flags(pixels: np.ndarray, box: Box, text: str) -> set[str]:
    crop = pixels[region(grown(box, 1))]
    rim = np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]])
    paper = np.partition(rim, len(rim) // 2, axis=0)[len(rim) // 2].tolist()
    contrast = largest_channel(cv2.absdiff(crop, np.array([*paper, 0.0])))
    strongest = int(contrast.max())
    red, green, blue, _ = cv2.mean(crop, (contrast >= 0.6 * strongest).view(np.uint8))
    flags = {"faint"} if strongest < 0.55 * max(*paper, 255 - min(paper)) else set()
    if max(paper) - min(paper) > 70:
        is_red = paper[0] > 2 * max(paper[1:]) and abs(paper[1] - paper[2]) < 25 and len(text.split()) > 2
        flags.add("alert" if is_red else "highlighted")
    elif red > 1.5 * max(green, blue) and red - max(green, blue) > 60:
        flags.add("alert")
    return flags
