"""pyautogui's key names, in Qt's terms."""

import difflib

from PySide6.QtCore import Qt

_MODIFIERS = {
    **dict.fromkeys(("shift", "shiftleft", "shiftright"), Qt.KeyboardModifier.ShiftModifier),
    # Qt calls the Command key Control, so either gives the system's usual shortcut.
    **dict.fromkeys(("ctrl", "ctrlleft", "ctrlright", "command"), Qt.KeyboardModifier.ControlModifier),
    **dict.fromkeys(
        ("alt", "altleft", "altright", "option", "optionleft", "optionright"), Qt.KeyboardModifier.AltModifier
    ),
    **dict.fromkeys(("win", "winleft", "winright"), Qt.KeyboardModifier.MetaModifier),
}
_SAME_NAME = (
    *("Backspace", "CapsLock", "Clear", "Delete", "Down", "End", "Escape", "Execute", "Help", "Home", "Insert", "Left"),
    *("NumLock", "PageDown", "PageUp", "Pause", "Print", "Return", "Right", "ScrollLock", "Select", "Tab", "Up"),
    *("VolumeDown", "VolumeMute", "VolumeUp", *(f"F{number}" for number in range(1, 25))),
)
_NAMED = {
    **{name.lower(): name for name in _SAME_NAME},
    **{"enter": "Return", "esc": "Escape", "del": "Delete", "pgup": "PageUp", "pgdn": "PageDown", "apps": "Menu"},
    **dict.fromkeys(("printscreen", "prntscrn", "prtsc", "prtscr"), "Print"),
}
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
        if name in _MODIFIERS:
            held |= _MODIFIERS[name]
        elif name in _NAMED:
            backwards = name == "tab" and held & Qt.KeyboardModifier.ShiftModifier
            strokes.append((Qt.Key.Key_Backtab if backwards else Qt.Key[f"Key_{_NAMED[name]}"], "", held))
        elif len(character := _CHARACTERS.get(name, name)) == 1:
            shifted = character.translate(_SHIFTED).upper()
            text = {Qt.KeyboardModifier.NoModifier: character, Qt.KeyboardModifier.ShiftModifier: shifted}.get(held, "")
            strokes.append((character_stroke(character)[0], text, held))
        else:
            near = difflib.get_close_matches(name, [*_MODIFIERS, *_NAMED, *_CHARACTERS], 1)
            hint = f"did you mean {near[0]!r}?" if near else "use pyautogui's names, such as 'enter' or 'ctrl+s'"
            raise ValueError(f"unknown key {name!r}; {hint}")
    return strokes
