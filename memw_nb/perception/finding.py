"""Finding tokens by what they say: a label loosely, a value exactly."""

import warnings
from dataclasses import replace

from rapidfuzz import fuzz

from memw_nb.perception.boxes import aligned_runs, grown, holds, union
from memw_nb.perception.ocr import unknown_script
from memw_nb.perception.reading import Reading
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import is_unfinished, plain, same_label, same_value, same_wording
from memw_nb.perception.tokens import Token, face
from memw_nb.perception.values import read_values
from memw_nb.perception.words import links_in
from memw_nb.sessions.frame import is_drawn
from memw_nb.sessions.tree import is_whole

WORTH_A_LOOK = 70
"""How alike, of 100, a first reading must be to a wanted value for a closer look to be taken."""
MOST_LOOKS = 12
MOST_LINES = 4
"""Of a text that wraps."""


def find_label(scene: Scene, text: str) -> list[Token]:
    """Everything called so, the likeliest to be meant first. A label gives its field or checkbox."""
    pool = [token for token in open_to_clicks(scene) if token.text]
    found = (
        [token for token in pool if same_wording(token.text, text)]
        or [token for token in _pieces(scene, pool, text) if same_wording(token.text, text)]
        or [token for token in pool if same_label(token.text, text) and not reads_otherwise(scene, token, text)]
    )
    if not found:
        _warn_if_illegible(scene, text)
    controls = [token for token in found if token.kind in ("field", "checkbox")]
    found = [token for token in found if not (controls and "label" in token.flags)]
    return sorted(found, key=lambda token: _rank(token, text), reverse=True)


def tied(found: list[Token], text: str) -> list[Token]:
    """Those of `find_label`'s tokens that are as likely as the first, and stand elsewhere; and the first."""
    best = [token for token in found if _rank(token, text) == _rank(found[0], text)]
    return [token for token in best if token is best[0] or not holds(best[0].box, token.point)]


def find_value(scene: Scene, value: str) -> list[Token]:
    """The tokens that say exactly this. Another letter case counts only if nothing has the same."""
    pool = [token for token in open_to_clicks(scene) if token.text]
    for tokens in (lambda: pool, lambda: _pieces(scene, pool, value)):
        near = [(fuzz.ratio(plain(token.text), plain(value)), token) for token in tokens()]
        near = sorted((pair for pair in near if pair[0] >= WORTH_A_LOOK), key=lambda pair: -pair[0])
        said = [
            (token, says(scene, token)) for i, (likeness, token) in enumerate(near) if i < MOST_LOOKS or likeness == 100
        ]
        said = [(token, text) for token, text in said if text == value or not _is_cut_short(token, text)]
        for any_case in (False, True):
            if found := [t for t, text in said if same_value(_bare(text), _bare(value), any_case=any_case)]:
                return found
        # Some fonts draw "I" and "l" alike, and then the pixels allow both.
        doubts = ((token, _closer(scene, token)) for token, _ in said)
        if found := [t for t, look in doubts if look and not look.sure and value in (look.text, *look.alternatives)]:
            return found
    _warn_if_illegible(scene, value)
    return []


def _warn_if_illegible(scene: Scene, text: str) -> None:
    """Name the cause if a text may be on the screen in letters that OCR lacks. The text itself may be a secret."""
    if not scene.frame.tree and (script := unknown_script(text)):
        warnings.warn(
            f"OCR lacks some {script} letters, so a text with them cannot be found or checked from pixels. "
            "Use mw.BrowserDesktop, or a desktop with its accessibility tree.",
            stacklevel=1,
        )


def says(scene: Scene, token: Token) -> str:
    """A token's text, corrected by a closer look if that is sure."""
    reading = _closer(scene, token)
    return reading.text if reading and reading.sure and reading.text else token.text


def reads_otherwise(scene: Scene, token: Token, text: str) -> bool:
    """Whether what looked like a slip of OCR is another word: "Christine" for "Christina". A label may slip."""
    reading = _closer(scene, token) if token.kind == "text" else None
    return reading is not None and reading.sure and not same_wording(reading.text, text)


def prominence(token: Token) -> int:
    """How likely a token is to be the one meant, among those with its text."""
    if token.flags & {"title", "heading", "notification"}:
        return 0
    return 3 if token.kind != "text" else 1 if "value" in token.flags else 2


def _rank(token: Token, text: str) -> tuple[int, ...]:
    usable = not token.flags & {"outside", "disabled"}
    return (
        "menu" in token.flags,
        prominence(token),
        usable,
        same_value(_bare(token.text), _bare(text)),
        not token.flags & {"status", "content", "label"},
    )


def _bare(text: str) -> str:
    """Without what only says that a field or a dialog follows."""
    return text.strip().removesuffix("...").rstrip(":：…")


def _is_cut_short(token: Token, text: str) -> bool:
    """Whether a text ends in dots, and is no button or menu item, whose dots say that a dialog follows."""
    return token.kind == "text" and "menu" not in token.flags and is_unfinished(text)


def open_to_clicks(scene: Scene) -> list[Token]:
    return [token for token in scene.tokens if token.kind != "window" and "behind" not in token.flags]


def _closer(scene: Scene, token: Token) -> Reading | None:
    if token.kind not in ("text", "button"):  # its text stands elsewhere, or nowhere
        return None
    return read_values(scene.frame, scene.tokens, [grown(token.box if token.kind == "text" else face(token), 2)])[0]


def _pieces(scene: Scene, pool: list[Token], wanted: str) -> list[Token]:
    """What may say this and is no token: a link within a line, or lines that wrap."""
    key, texts = plain(wanted), [token for token in pool if token.kind == "text"]
    lines = [line for line in texts if key and key in plain(line.text)]
    if (tree := scene.frame.tree) and is_whole(tree):  # it has its links apart already, unless they are in a picture
        pictures = [node.box for node in tree if node.role == "picture" and is_drawn(scene.frame)]
        lines = [line for line in lines if any(holds(picture, line.point) for picture in pictures)]
    pieces = [link for line in lines for link in links_in(scene.pixels, line)]
    for run in aligned_runs([t.box for t in texts], [t.window for t in texts], scene.phrases.unit):
        lines = [texts[i] for i in run]
        for first, start in enumerate(lines):
            for last in (
                range(first + 1, min(first + MOST_LINES, len(lines))) if key.startswith(plain(start.text)) else ()
            ):
                own = lines[first : last + 1]
                text = " ".join(line.text for line in own).replace("- ", "-")
                pieces.append(replace(start, text=text, box=union(line.box for line in own), ink=start.box))
    return pieces
