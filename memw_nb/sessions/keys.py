"""The names of keys. They are pyautogui's, which cannot be imported without a display."""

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


def require_known_keys(names: list[str]) -> None:
    for name in names:
        if len(name) > 1 and name not in NAMED_KEYS:
            raise ValueError(f"There is no key {name!r}. {suggest(name, ('enter', 'tab', 'esc', *NAMED_KEYS))}")
