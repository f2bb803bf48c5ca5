"""What a screen's title bar and address bar say of its program."""

import re
from itertools import takewhile

from memw_nb.perception.boxes import area, height, same_row
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token

_DASH = re.compile(r"\s+[-–—]\s+")
_ADDRESS = re.compile(r"https?:|www\.|\w\.(com|org|net|[a-z]{2,3}/)|\w:\d{4,5}\b")
_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?|localhost:\d+")
TITLE_BAND = 5
"""How far down a maximised window's title may stand, in heights of text: under a panel, at most."""
ADDRESS_BAND = 0.15
"""The share of the screen's height within which a browser has its address bar."""
APP_BAR = 0.04, 0.1
"""Between which shares of a phone's height a page's title stands: under the clock."""
CLOSERS = ("OK", "Cancel", "Close", "Abbrechen", "Annuler", "Cancelar", "取消")


def title_of(screen: Scene) -> Token | None:
    """The title of the main window, be it behind a dialog or fill the screen; on a phone, that of the page."""
    title = _outermost_title(screen)
    return None if title and _is_dialog_title(title, screen) else title


def dialog_of(screen: Scene) -> Token | None:
    """The dialog in front. A pane under a banner has a title and a cross too, but starts at its window's edge."""
    dialog, windows = screen.dialog, (t for t in screen.tokens if t.kind == "window" and "modal" not in t.flags)
    is_pane = dialog and any(abs(w.box[0] - dialog.box[0]) <= 2 and w.box[1] < dialog.box[1] for w in windows)
    return None if is_pane else dialog


def is_dialog(screen: Scene) -> bool:
    """Whether a dialog is in front, even one that hides all of its program."""
    return dialog_of(screen) is not None or _outermost_title(screen) is not title_of(screen)


def _is_dialog_title(title: Token, screen: Scene) -> bool:
    if screen.dialog:
        return screen.dialog.text == title.text and "behind" not in title.flags
    has_closer = any(token.kind == "button" and token.text in CLOSERS for token in screen.tokens)
    return has_closer and not _DASH.search(title.text) and not is_phone(screen)


def _outermost_title(screen: Scene) -> Token | None:
    texts = [token for token in screen.tokens if token.kind == "text" and any(map(str.isalpha, token.text))]
    windows = [t for t in screen.tokens if t.kind == "window" and t.text]
    if mains := [window for window in windows if not window.flags & {"modal", "notification", "popover"}]:
        return next((token for token in texts if token.text == max(mains, key=lambda t: area(t.box)).text), None)
    wide, tall = screen.frame.size
    if is_phone(screen):
        bar = (t for t in texts if APP_BAR[0] < t.box[1] / tall < APP_BAR[1] and t.box[0] < wide / 3)
        return min(bar, key=lambda token: token.box[1], default=None)
    for token in (t for t in texts if t.box[1] < TITLE_BAND * height(t.box) and "heading" not in t.flags):
        is_alone = not any(other is not token and same_row(other.box, token.box) for other in texts)
        is_centred = abs(token.point[0] - wide / 2) < height(token.box) * 3
        is_tab = not is_centred and address_of(screen) is not None
        if is_alone and not is_tab and (_DASH.search(token.text) or (is_centred and token.box[1] < height(token.box))):
            return token
    return None


def program_in(title: str) -> str:
    """ "notes.odt — LibreOffice Writer" is of LibreOffice Writer."""
    return _DASH.split(title)[-1]


def program_of(screen: Scene) -> str:
    """The program, where the title names it beside a document. A title of one part may be either."""
    title = title_of(screen)
    return program_in(title.text) if title and _DASH.search(title.text) else ""


def address_of(screen: Scene) -> Token | None:
    """The text in a browser's address bar."""
    high = takewhile(lambda token: token.box[1] < ADDRESS_BAND * screen.frame.size[1], screen.phrases.tokens)
    return next((token for token in high if "@" not in token.text and _ADDRESS.search(token.text)), None)


def site_of(screen: Scene) -> str:
    host = _HOST.search(address.text) if (address := address_of(screen)) else None
    return host[0].removeprefix("www.") if host else ""


def has_menu(screen: Scene) -> bool:
    return sum("menu" in token.flags for token in screen.tokens) >= 3


def is_phone(screen: Scene) -> bool:
    return screen.frame.size[1] > 1.5 * screen.frame.size[0]
