"""Pages of a back office, and a short way to demonstrate on them."""

from sites import memory_of, on

import memw_nb as mw

SCRIPT = (
    "<h2>Back office</h2><script>out = []; function did(x) { out.push(x); note.textContent = 'Changes saved' }</script>"
)
NAMES = [
    f"{wood} {thing}"
    for wood in ("Oak", "Elm", "Fir", "Ash", "Yew")
    for thing in ("desk", "bed", "box", "door", "tray", "lamp")
]


class Pixels:
    """A desktop without its tree and its requests."""

    def __init__(self, desk):
        self.screenshot, self.do = desk.screenshot, desk.do


def memory_of_text(text):
    memory = mw.Memory()
    memory.add(mw.Routine(text))
    return memory


def page(body):
    return f"{SCRIPT}<p id=note>Ready</p>{body}"


def table(names, verb="Archive"):
    rows = "".join(f"<tr><td>{name}<td>open<td><button onclick=\"did('{name}')\">{verb}</button>" for name in names)
    return page(f"<style>td, th {{ padding: 6px 16px }}</style><table><tr><th>Item<th>State<th>{rows}</table>")


def cards(names):
    card = "<div style='border: 1px solid #888; margin: 10px; padding: 8px; width: 300px'><b>{0}</b>"
    card += "<div>in stock</div><button onclick=\"did('{0}')\">Archive</button></div>"
    return page(f"<div>{''.join(map(card.format, names))}</div>")


def recorded(desk, task, *steps, **options):
    """A step is an action, the name of what to click, or a function of the recording."""
    with mw.record(desk, task, **options) as recording:
        for step in steps:
            step(recording) if callable(step) else recording.do(on(desk, step) if isinstance(step, str) else step)
    return recording


def shown(desk, task, *steps, **options):
    return memory_of(recorded(desk, task, *steps, **options))
