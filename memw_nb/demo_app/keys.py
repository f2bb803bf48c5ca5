"""Key names and characters as Qt's key events."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

MODIFIERS = {
    # Qt calls the Command key Control, so either gives the system's usual shortcut.
    **dict.fromkeys(("ctrl", "command"), Qt.KeyboardModifier.ControlModifier),
    "alt": Qt.KeyboardModifier.AltModifier,
    "shift": Qt.KeyboardModifier.ShiftModifier,
    "win": Qt.KeyboardModifier.MetaModifier,
}
_IN_QT = {"enter": "Return", "pageup": "PgUp", "pagedown": "PgDown", "apps": "Menu", "printscreen": "Print"}
_CHARACTERS = {
    **{"space": " ", "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "decimal": ".", "separator": ","},
    **{f"num{digit}": str(digit) for digit in range(10)},
}

_SHIFTED = str.maketrans("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?')  # a US keyboard

Stroke = tuple[Qt.Key, str, Qt.KeyboardModifier]


def character_stroke(character: str) -> Stroke:
    key = {"\n": Qt.Key.Key_Return, "\r": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}.get(character)
    if key is None:
        key = Qt.Key(ord(character.upper())) if " " <= character <= "~" else Qt.Key.Key_unknown
    return key, character, Qt.KeyboardModifier.NoModifier


def shortcut_strokes(names: list[str]) -> list[Stroke]:
    """The strokes of a shortcut such as ["ctrl", "s"]; modifiers alone do nothing here."""
    held, strokes = Qt.KeyboardModifier.NoModifier, []
    for name in names:
        if name in MODIFIERS:
            held |= MODIFIERS[name]
        elif len(character := _CHARACTERS.get(name, name)) == 1:
            shifted = character.translate(_SHIFTED).upper()
            text = {Qt.KeyboardModifier.NoModifier: character, Qt.KeyboardModifier.ShiftModifier: shifted}.get(held, "")
            strokes.append((character_stroke(character)[0], text, held))
        else:
            backwards = name == "tab" and held & Qt.KeyboardModifier.ShiftModifier
            sequence = QKeySequence("Backtab" if backwards else _IN_QT.get(name, name))
            strokes.append((sequence[0].key(), "", held))  # type: ignore[index]
    return strokes
