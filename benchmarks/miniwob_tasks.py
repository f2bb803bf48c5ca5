"""MiniWoB++ pages as a desktop, and scripted demonstrations. Only this file looks at the DOM."""

import json
import re
from importlib.metadata import distribution

import memw_nb as mw

SIZE, SCALE = (160, 210), 3
MOST_SCROLLS = 12


def every(selector):
    return f"[...document.querySelectorAll('{selector}')]"


def text(selector, label):
    return f"{every(selector)}.find(e => e.textContent.trim() === {json.dumps(label)})"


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


def inbox(instruction):
    if "reply to" in instruction or "forward that" in instruction:
        return reply(instruction) if "reply to" in instruction else forward(instruction)
    icon = ".star" if "star icon" in instruction else ".trash"
    return [f"{email(instruction)[0]}.closest('.email-thread').querySelector('{icon}')"]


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


def looking(selector, label, places):
    """Open one place after the other, until a text shows; then click it."""

    def script(desk):
        target = (
            f"[...document.querySelectorAll('{selector}')].find(e => e.textContent === {json.dumps(label)} && {SHOWS})"
        )
        for place in places:
            if not desk.evaluate(f"!!({target})") and desk.evaluate(f"!!({place})"):
                yield place
        yield target

    return [script]


def searching(instruction):
    page, place = divmod(int(re.search(r"the (\d)\w\w search", instruction)[1]) - 1, 3)
    pages = [text("#pagination a", ">")] * page
    return [
        *typing([css("#search-text")], quoted(instruction)[:1]),
        css("#search"),
        *pages,
        css(".search-title", place),
    ]


def completing(instruction):
    start, end = [*quoted(instruction), ""][:2]
    option = f"[...document.querySelectorAll('.ui-menu-item > *')].find(e => e.textContent.endsWith({json.dumps(end)}))"
    return [css("#tags"), mw.Type(start), mw.Wait(0.5), option, SUBMIT]


def selecting(instruction):
    def script(desk):  # a name may hold a comma
        names = desk.evaluate(f"{every('option')}.map(e => e.textContent.trim())")
        listed = f", {between(instruction, 'Select ', ' from the scroll list')}, "
        first, *others = sorted((name for name in names if f", {name}, " in listed), key=listed.index)
        return [text("option", first), *((text("option", name), "ctrl") for name in others)]

    return [script, css("#area button")]


def typed(expression):
    return lambda desk: [mw.Type(desk.evaluate(expression))]


def cell_after(instruction):
    key = between(instruction, "Enter the value of ", " into the text")
    return [css("#tt"), typed(f"{text('td', key)}.nextSibling.textContent"), SUBMIT]


def to_the_end(desk):
    while desk.evaluate(f"(e => e.scrollTop + e.clientHeight < e.scrollHeight - 1)({css('#text-area')})"):
        yield mw.Scroll(*spot_on(desk, css("#text-area"))[:2], 3)


def slid(index, number, shown):
    def script(desk):
        while gap := number - int(desk.evaluate(f"{css(shown)}.textContent")):
            yield mw.Key("right" if gap > 0 else "left")

    return [css(".ui-slider-handle", index), script]


def sliding(instruction):
    return [*slid(0, int(instruction.split()[1]), "#val"), SUBMIT]


def recased(instruction):
    return [*typing([css("#tt")], [quoted(instruction)[0].swapcase()]), SUBMIT]


def in_parts(keys):
    """A date or a time is typed from its first part on."""

    def script(desk):
        left, top, tall = desk.evaluate(f"(b => [b.x, b.y, b.height])({css('#tt')}.getBoundingClientRect())")
        yield mw.Click((left + 8) * SCALE, (top + tall / 2) * SCALE)

    return [script, mw.Type(keys), SUBMIT]


def places(instruction):
    return [int(place) - 1 for place in re.findall(r"(\d+)(?:st|nd|rd|th)\b", instruction)]


def two_of_three(instruction):
    radio, field = places(instruction)
    return [css("[type=radio]", radio), *typing([css("#area [type=text]", field)], quoted(instruction)), SUBMIT]


def through_menus(instruction):
    *parents, last = (text("#menu div", name) for name in instruction.removeprefix("Select ").split(">"))

    def script(desk):
        for parent in parents:
            yield from (mw.Hover(*spot_on(desk, parent)[:2]), mw.Wait(0.5))

    return [script, last]


def spinning(instruction):
    number = int(instruction.split()[1])
    return [*[css(".ui-spinner-up" if number > 0 else ".ui-spinner-down")] * abs(number), SUBMIT]


def nth_word(instruction):
    word = f"{css('#area p')}.textContent.split(' ')[{places(instruction)[0]}].replace('.', '')"
    return [css("#answer-input"), typed(word), SUBMIT]


def styling(instruction):
    word, style = between(instruction.partition("the text editor, ")[2], "give the text ", " "), instruction.split()

    def selection(desk):
        box = desk.evaluate(
            f"""(node => {{ const range = document.createRange(), at = node.data.indexOf({json.dumps(word)});
            range.setStart(node, at); range.setEnd(node, at + {len(word)});
            return range.getBoundingClientRect().toJSON() }})({css(".ql-editor p")}.firstChild)"""
        )
        y = (box["y"] + box["height"] / 2) * SCALE
        yield mw.Drag(box["left"] * SCALE + 1, y, box["right"] * SCALE - 1, y)

    chosen = [css(".ql-editor p"), mw.Key("ctrl+a")] if "everything" in instruction else [selection]
    name = style[style.index("color" if "color" in style else "style") + 1].strip(".")
    if name in COLOURS:
        return [*chosen, css(".ql-picker-label"), css(f'.ql-picker-item[data-value="{COLOURS[name]}"]'), SUBMIT]
    return [*chosen, css(f".ql-{name.removesuffix('s').replace('lined', 'line')}"), SUBMIT]


def menu_item(instruction):
    def script(desk):
        icon = "document.querySelector('#query .ui-icon').classList[1]"
        name = [*quoted(instruction), None][1] or desk.evaluate(
            f"document.querySelector('#menu .' + {icon}).parentElement.textContent"
        )
        if not desk.evaluate(f"(e => {SHOWS})({text('#menu div', name)})"):
            yield from (mw.Hover(*spot_on(desk, text("#menu div", "Playback"))[:2]), mw.Wait(0.5))
        yield text("#menu div", name)

    return [css("#open-menu"), script]


def ordering(instruction):
    if found := re.match(r"Order (\d+) items that are (.*)", instruction):
        dishes = [css(f'.food-item img[alt="{found[2]}"]')] * int(found[1])
    else:
        dishes = [text(".item-name", name.strip()) for name in instruction.partition(": ")[2].split(",")]
    return [*(f"{dish}.closest('.food-item').querySelector('.add')" for dish in dishes), css("#submit-order button")]


def posts(instruction):
    user = json.dumps(re.search(r"@[^\s,]+", instruction)[0])
    return f"{every('.media')}.filter(e => e.querySelector('.username').textContent === {user})"


def reacting(instruction):
    post, name = f"{posts(instruction)}[0]", quoted(instruction)[0]
    if name in ("Reply", "Retweet", "Like"):
        return [f"{post}.querySelector('.{name.lower()}')"]
    item = f"[...{post}.querySelectorAll('li')].find(e => e.textContent.startsWith({json.dumps(name)}))"
    return [f"{post}.querySelector('.more')", item]


def reacting_to_some(instruction):
    count, icon = int(between(instruction.partition(" on ")[2], "", " ")), quoted(instruction)[0].lower()
    return [*(f"{posts(instruction)}[{i}].querySelector('.{icon}')" for i in range(count)), css("#submitRow button")]


def removing(instruction):
    def script(desk):
        ending = instruction.rpartition(" ")[2] if "ending with" in instruction else ""
        names = desk.evaluate("currentFiles")
        yield mw.Type(f"rm {next(name for name in names if (name.endswith(ending) if ending else '.' not in name))}")

    return [css("#terminal"), mw.Type("ls"), mw.Key("enter"), script, mw.Key("enter")]


def three_sliders(instruction):
    numbers = re.findall(r"\d+", instruction)
    return [*(line for i, n in enumerate(numbers) for line in slid(i, int(n), f"#val-{i + 1}")), SUBMIT]


SUBMIT, SHOWS = css("#subbtn"), "e.offsetParent !== null"
CLOSED_FOLDER = f"[...document.querySelectorAll('.expandable > .folder')].find(e => {SHOWS})"
COPYING = [css("#to-copy"), mw.Key("ctrl+a"), mw.Key("ctrl+c"), css("#answer-input"), mw.Key("ctrl+v"), SUBMIT]
LAST_WORD = css("#text-area") + ".value.trim().split(/\\s/).pop().replace('.', '')"
COLOURS = {"red": "#e60000", "orange": "#ff9900", "yellow": "#ffff00", "green": "#008a00", "blue": "#0066cc"}
COLOURS["purple"] = "#9933ff"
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
    "click-checkboxes-large": lambda said: [*ticks(said), SUBMIT],
    "click-widget": lambda said: [css(f'#area [data-type="{quoted(said)[0]}"]')],
    "multi-layouts": movie,
    "email-inbox-delete": lambda said: email(said, css("#email .trash")),
    "email-inbox-forward": forward,
    "email-inbox-reply": reply,
    "email-inbox": inbox,
    "email-inbox-star-reply": inbox,
    "click-tab-2": lambda said: looking(".alink", quoted(said)[0], [css("#area li a", i) for i in (1, 2)]),
    "click-collapsible-2": lambda said: looking(".alink", quoted(said)[0], [css("#area h3", i) for i in range(3)]),
    "copy-paste": lambda _: COPYING,
    "read-table": cell_after,
    "search-engine": searching,
    "enter-text-2": recased,
    "enter-date": lambda said: in_parts(said.split()[1].replace("/", "")),
    "use-autocomplete": completing,
    "navigate-tree": lambda said: looking("#tree span", quoted(said)[0], [CLOSED_FOLDER] * 8),
    "click-scroll-list": selecting,
    "scroll-text": lambda _: [to_the_end, css("#answer-input"), typed(LAST_WORD), SUBMIT],
    "use-slider": sliding,
}
"""Each gives the lines for an instruction: an element to click, one with the keys to hold, an action, or a function
of the desktop that gives more lines when its turn comes."""
FURTHER = {
    "enter-time": lambda said: in_parts("".join(said.split()[1:3]).replace(":", "").zfill(6)),
    "form-sequence": lambda said: [*sliding(said)[:-1], css("[type=checkbox]", places(said)[0]), SUBMIT],
    "form-sequence-2": two_of_three,
    "click-menu": through_menus,
    "use-spinner": spinning,
    "find-word": nth_word,
    "text-editor": styling,
}
"""More that are worked on, but kept out of the forty's figure."""
UNTUNED = {
    "choose-date-easy": lambda said: [css("#datepicker"), text("td a", str(int(said.split("/")[1]))), SUBMIT],
    "click-menu-2": menu_item,
    "order-food": ordering,
    "social-media": reacting,
    "social-media-some": reacting_to_some,
    "terminal": removing,
    "use-slider-2": three_sliders,
}
"""Kept out of the forty's figure. The learner was revised with their failures in view, so a new task will do worse."""


def begin(desk, task, seed):
    """Start an episode, and give its instruction."""
    desk.open(distribution("miniwob").locate_file(f"miniwob/html/miniwob/{task}.html"))
    return desk.evaluate(
        "document.getElementById('reward-display').style.display = 'none';"  # beside the task, it can be scrolled to
        "const end = core.endEpisode; core.endEpisode = (...given) => { window.reward ??= given[0]; end(...given) };"
        f"core.EPISODE_MAX_TIME = 600000; Math.seedrandom('{seed}'); core.startEpisodeReal(); scrollTo(0, 0);"
        "document.getElementById('query').textContent.replace(/\\s+/g, ' ').trim()"
    )


def has_won(desk):
    """By the first episode's reward: one more click starts another."""
    return desk.evaluate("window.reward === 1")


def spot_on(desk, element):
    """Where a person would click: on its text if it has any, and on a part that nothing covers.

    If it is out of view: the middle of what scrolls it, and which way it lies from there.
    """
    x, y, way = desk.evaluate(
        f"""(() => {{
            const e = {element}, range = document.createRange();
            range.selectNodeContents(e.lastChild ?? e);
            const box = (["H3", "DIV"].includes(e.tagName) ? range : e).getBoundingClientRect();
            const shares = [0.5, 0.25, 0.75, 0.1, 0.9];
            const spots = shares.flatMap(u => shares.map(v => [box.x + u * box.width, box.y + v * box.height]));
            let pane = e.parentElement;
            const scrolls = p => p.scrollHeight > p.clientHeight + 1 && getComputedStyle(p).overflowY != "visible";
            while (pane && !scrolls(pane)) pane = pane.parentElement;
            const view = pane?.getBoundingClientRect() ?? {{x: 0, width: innerWidth, top: 0, bottom: innerHeight}};
            const top = Math.max(view.top, 0), bottom = Math.min(view.bottom, innerHeight), middle = spots[0][1];
            const way = middle > bottom - 3 ? 1 : middle < top + 3 ? -1 : 0;
            if (way) return [view.x + view.width / 2, (top + bottom) / 2, way];
            return [...spots.find(spot => e.contains(document.elementFromPoint(...spot))) ?? spots[0], 0];
        }})()"""
    )
    scale = desk.evaluate("devicePixelRatio")
    return x * scale, y * scale, way


def actions(desk, lines):
    for line in lines:
        if callable(line):
            yield from actions(desk, line(desk))
        elif isinstance(line, str | tuple):
            element, keys = (line, None) if isinstance(line, str) else line
            for _ in range(MOST_SCROLLS):
                if not (spot := spot_on(desk, element))[2]:
                    yield mw.Click(*spot[:2], keys=keys)
                    break
                yield mw.Scroll(*spot)
        else:
            yield line
        if desk.evaluate("!!document.getElementById('popup-cancel')"):
            yield from actions(desk, [css("#popup-cancel"), line])


def demonstrate(desk, task, instruction):
    with mw.record(desk, instruction) as recording:
        for action in actions(desk, (SCRIPTS | FURTHER | UNTUNED)[task](instruction)):
            recording.do(action)
    return recording.session
