"""What a screen's title bar says of its program."""

import re

from memw_nb.perception.boxes import area, height, same_row
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import Token

_DASH = re.compile(r"\s+[-–—]\s+")
TITLE_BAND = 5
"""How far down a maximised window's title may stand, in heights of text: under a panel, at most."""
APP_BAR = 0.04, 0.1
"""Between which shares of a phone's height a page's title stands: under the clock."""


def title_of(screen: Screen) -> Token | None:
    """The title of the main window, be it behind a dialog or fill the screen; on a phone, that of the page."""
    texts = [token for token in screen.tokens if token.kind == "text" and any(map(str.isalpha, token.text))]
    windows = [t for t in screen.tokens if t.kind == "window" and t.text and not t.flags & {"modal", "notification"}]
    if window := max(windows, key=lambda token: area(token.box), default=None):
        return next((token for token in texts if token.text == window.text), None)
    wide, tall = screen.frame.size
    if is_phone(screen):
        bar = (t for t in texts if APP_BAR[0] < t.box[1] / tall < APP_BAR[1] and t.box[0] < wide / 3)
        return min(bar, key=lambda token: token.box[1], default=None)
    for token in (t for t in texts if t.box[1] < TITLE_BAND * height(t.box) and "heading" not in t.flags):
        is_alone = not any(other is not token and same_row(other.box, token.box) for other in texts)
        is_centred = abs(token.point[0] - wide / 2) < height(token.box) * 3
        if is_alone and (_DASH.search(token.text) or (is_centred and token.box[1] < height(token.box))):
            return None if screen.dialog and screen.dialog.text == token.text else token
    return None


def has_menu(screen: Screen) -> bool:
    return sum("menu" in token.flags for token in screen.tokens) >= 3


def is_phone(screen: Screen) -> bool:
    return screen.frame.size[1] > 1.5 * screen.frame.size[0]


def program_in(title: str) -> str:
    """ "notes.odt — LibreOffice Writer" is of LibreOffice Writer."""
    return _DASH.split(title)[-1]
