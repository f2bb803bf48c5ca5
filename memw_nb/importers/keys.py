"""Other tools' names of keys, in pyautogui's."""

import re
from collections.abc import Iterable

from memw_nb.sessions.actions import Key

MODIFIERS = ("ctrl", "alt", "shift", "win", "command", "option")
_RENAMED = dict(
    pair.split("=", 1)
    for pair in r"""control=ctrl super=win meta=win windows=win windowskey=win winkey=win cmd=command return=enter
    kpenter=enter escape=esc del=delete prior=pageup next=pagedown pgup=pageup pgdn=pagedown arrowup=up arrowdown=down
    arrowleft=left arrowright=right spacebar=space menu=apps print=printscreen prtscn=printscreen
    3270printscreen=printscreen kpadd=add kpsubtract=subtract plus=+ minus=- equal== comma=, period=. slash=/
    backslash=\ semicolon=; colon=: apostrophe=' quotedbl=" grave=` bracketleft=[ bracketright=] parenleft=(
    parenright=) braceleft={ braceright=} less=< greater=> underscore=_ asterisk=* question=? exclam=! at=@
    numbersign=# dollar=$ percent=% ampersand=& asciitilde=~ asciicircum=^ bar=|""".split()  # noqa: SIM905
)


def key_name(name: str) -> str:
    if len(name) == 1:
        return {" ": "space", "\n": "enter", "\t": "tab"}.get(name, name.lower())
    plain = re.sub(r"^key\.|_[lr]$|[_ ]", "", name.strip().lower()) or name.strip()
    plain = re.sub(r"^(ctrl|alt|shift|win)(left|right)$", r"\1", plain)
    return _RENAMED.get(plain, re.sub(r"^kp(?=\d$)", "num", plain))


def key_names(keys: str | Iterable[str]) -> list[str]:
    """The keys of "Ctrl+S" or of ["Control_L", "s"]."""
    chords = [keys] if isinstance(keys, str) else keys
    return [key_name(part) for chord in chords for part in (Key(chord).parts if len(chord) > 1 else [chord])]
