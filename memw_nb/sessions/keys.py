"""The names of keys. They are pyautogui's, which cannot be imported without a display."""

import re

from memw_nb.errors import suggest

NAMED_KEYS = (
    *"""accept add apps backspace browserback browserfavorites browserforward browserhome browserrefresh browsersearch
    browserstop capslock clear command convert decimal del delete divide down end enter esc escape execute final fn
    hanguel hangul hanja help home insert junja kana kanji launchapp1 launchapp2 launchmail launchmediaselect left
    modechange multiply nexttrack nonconvert numlock pagedown pageup pause pgdn pgup playpause prevtrack print
    printscreen prntscrn prtsc prtscr return right scrolllock select separator sleep space stop subtract tab up
    volumedown volumemute volumeup yen""".split(),  # noqa: SIM905
    *(f"{key}{side}" for key in ("alt", "ctrl", "option", "shift", "win") for side in ("", "left", "right")),
    *(f"f{number}" for number in range(1, 25)),
    *(f"num{digit}" for digit in range(10)),
)
_RENAMED = dict(
    pair.split("=", 1)
    for pair in r"""control=ctrl option=alt super=win meta=win windows=win windowskey=win winkey=win cmd=command
    return=enter kpenter=enter escape=esc del=delete prior=pageup next=pagedown pgup=pageup pgdn=pagedown arrowup=up
    arrowdown=down arrowleft=left arrowright=right spacebar=space menu=apps print=printscreen prtscn=printscreen
    prntscrn=printscreen prtsc=printscreen prtscr=printscreen 3270printscreen=printscreen
    kpadd=add kpsubtract=subtract plus=+ minus=- equal== comma=, period=. slash=/
    backslash=\ semicolon=; colon=: apostrophe=' quotedbl=" grave=` bracketleft=[ bracketright=] parenleft=(
    parenright=) braceleft={ braceright=} less=< greater=> underscore=_ asterisk=* question=? exclam=! at=@
    numbersign=# dollar=$ percent=% ampersand=& asciitilde=~ asciicircum=^ bar=|""".split()  # noqa: SIM905
)


def key_name(name: str) -> str:
    """The one name that stands for a key here, given any tool's name for it. Left and right are not told apart."""
    if len(name) == 1:
        return {" ": "space", "\n": "enter", "\t": "tab"}.get(name, name.lower())
    plain = re.sub(r"^key\.|_[lr]$|[_ ]", "", name.strip().lower()) or name.strip()
    plain = re.sub(r"^(ctrl|alt|option|shift|win)(left|right)$", r"\1", plain)
    return _RENAMED.get(plain, re.sub(r"^kp(?=\d$)", "num", plain))


def require_known_keys(names: list[str], error: type[Exception] = ValueError) -> None:
    for name in names:
        if len(name) > 1 and name not in NAMED_KEYS:
            raise error(f"There is no key {name!r}. {suggest(name, ('enter', 'tab', 'esc', *NAMED_KEYS))}")
