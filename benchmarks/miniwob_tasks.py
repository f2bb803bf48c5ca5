"""MiniWoB++ pages as a desktop, and scripted demonstrations. Only this file looks at the DOM."""

import json
import re
from importlib.metadata import distribution

import memw_nb as mw

SIZE, SCALE = (160, 210), 3


def text(selector, label):
    return f"[...document.querySelectorAll('{selector}')].find(e => e.textContent.trim() === {json.dumps(label)})"


def css(selector, index=0):
    return f"document.querySelectorAll('{selector}')[{index}]"


def quoted(instruction):
    return re.findall(r'"(.*?)"', instruction)


def between(instruction, start, end):
    return instruction.removeprefix(start).partition(end)[0]


def ticks(instruction):
    names = between(instruction, "Select ", " and click").split(", ")
    return [f"{text('#area label', name)}.querySelector('input')" for name in names if name != "nothing"]


def typing(fields, values):
    return [line for field, value in zip(fields, values, strict=True) for line in (field, mw.Type(value))]


def movie(instruction):
    values = re.match(r"Search for (.*) movies directed by (.*) from year (.*)\.", instruction).groups()
    inputs, row = "[...document.querySelectorAll('#area input')]", "e.closest('p, tr, .row, .field, .ui-entry')"
    fields = [f"{inputs}.find(e => /{label}/.test({row}.textContent))" for label in ("Genre", "Director", "Year|Date")]
    return [*typing(fields, values), css("#area :is(.final, button, .ui-submit)")]


def email(instruction, *then):
    return [text("#main .email-sender", between(instruction, "Find the email by ", " and ")), *then]


def forward(instruction):
    name = instruction.rpartition(" to ")[2].rstrip(".")
    return email(instruction, css(".email-forward"), css(".forward-sender"), mw.Type(name), css("#send-forward"))


def reply(instruction):
    return email(
        instruction, css(".email-reply"), css("#reply-text"), mw.Type(quoted(instruction)[0]), css("#send-reply")
    )


def dialog_button(instruction):
    label = quoted(instruction)[0]
    return [css(".ui-dialog-titlebar-close") if label == "x" else text(".ui-dialog-buttonset button", label)]


def choice(instruction):
    option = text("[popover] div", between(instruction, "Select ", " from the list"))
    return [css("select"), option, css("#area button")]


SUBMIT = css("#subbtn")
SCRIPTS = {
    "click-test": lambda _: [SUBMIT],
    "click-test-2": lambda _: [SUBMIT],
    "click-button": lambda said: [text("#area button", quoted(said)[0])],
    "click-button-sequence": lambda _: [SUBMIT, css("#subbtn2")],
    "click-link": lambda said: [text(".alink", quoted(said)[0])],
    "click-dialog": lambda _: [css(".ui-dialog-titlebar-close")],
    "click-dialog-2": dialog_button,
    "click-tab": lambda said: [text("#area a", between(said, "Click on ", "."))],
    "click-collapsible": lambda _: [css("#area h3"), SUBMIT],
    "click-option": lambda said: [*ticks(said), SUBMIT],
    "click-checkboxes": lambda said: [*ticks(said), SUBMIT],
    "choose-list": choice,
    "focus-text": lambda _: [css("#area input")],
    "focus-text-2": lambda said: [css("#area input", int(re.search(r"\d", said)[0]) - 1)],
    "enter-text": lambda said: [*typing([css("#tt")], quoted(said)), SUBMIT],
    "enter-text-dynamic": lambda said: [*typing([css("#tt")], quoted(said)), SUBMIT],
    "enter-password": lambda said: [*typing([css("#password"), css("#verify")], quoted(said) * 2), SUBMIT],
    "login-user": lambda said: [*typing([css("#username"), css("#password")], quoted(said)), SUBMIT],
    "login-user-popup": lambda said: [*typing([css("#username"), css("#password")], quoted(said)), SUBMIT],
    "multi-orderings": movie,
}
UNTUNED = {
    "click-checkboxes-large": SCRIPTS["click-checkboxes"],
    "click-widget": lambda said: [css(f'#area [data-type="{quoted(said)[0]}"]')],
    "multi-layouts": movie,
    "email-inbox-delete": lambda said: email(said, css("#email .trash")),
    "email-inbox-forward": forward,
    "email-inbox-reply": reply,
}
"""No design has been changed for the sake of these. Keep it so: they tell what to expect of a new task."""


def begin(desk, task, seed):
    """Start an episode, and give its instruction."""
    desk.open(distribution("miniwob").locate_file(f"miniwob/html/miniwob/{task}.html"))
    return desk.evaluate(
        "document.getElementById('reward-display').style.display = 'none';"  # beside the task, it can be scrolled to
        f"core.EPISODE_MAX_TIME = 600000; Math.seedrandom('{seed}'); core.startEpisodeReal(); scrollTo(0, 0);"
        "document.getElementById('query').textContent.replace(/\\s+/g, ' ').trim()"
    )


def has_won(desk):
    return desk.evaluate("WOB_DONE_GLOBAL && WOB_RAW_REWARD_GLOBAL === 1")


def click_on(desk, element):
    """As a person would: on its text if it has any, and on a part that nothing covers."""
    x, y = desk.evaluate(
        f"""(() => {{
            const e = {element}, range = document.createRange();
            range.selectNodeContents(e.lastChild ?? e);
            const box = (["H3", "DIV"].includes(e.tagName) ? range : e).getBoundingClientRect();
            const shares = [0.5, 0.25, 0.75, 0.1, 0.9];
            const spots = shares.flatMap(u => shares.map(v => [box.x + u * box.width, box.y + v * box.height]));
            return spots.find(spot => e.contains(document.elementFromPoint(...spot))) ?? spots[0];
        }})()"""
    )
    return mw.Click(x * SCALE, y * SCALE)


def demonstrate(desk, task, instruction):
    with mw.record(desk, instruction) as recording:
        for line in (SCRIPTS | UNTUNED)[task](instruction):
            action = click_on(desk, line) if isinstance(line, str) else line
            if isinstance(action, mw.Click) and action.y >= SIZE[1] * SCALE:  # the scripts do not scroll
                break
            recording.do(action)
            if desk.evaluate("!!document.getElementById('popup-cancel')"):
                recording.do(click_on(desk, css("#popup-cancel")))
                recording.do(click_on(desk, line))
    return recording.session
