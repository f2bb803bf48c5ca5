"""Pages of controls in random styles, among things that look like controls, for a classifier to learn from."""

import colorsys
import random
from urllib.parse import quote

import truth
from records import records
from sites import DRAWN

import memw_nb as mw

PAGES = 200
VERBS = ["OK", "Save", "Go", "Cancel", "Add item", "Delete", "Next", "Apply filter", "Sign in", "Export all", "Reply"]
GLYPHS = "★✎⚙✖✔⌂☰⋯▶◀▲✚♻⚑✉☎◐▤⊕⊖⊗⊞❶☻♦⬇↻⇄"


def colour(rng, light, saturation=0.15):
    parts = colorsys.hls_to_rgb(rng.random(), light, saturation * rng.random())
    return "#" + "".join(f"{round(255 * part):02x}" for part in parts)


def style(rng):
    pick, between, dark = rng.choice, rng.randint, rng.random() < 0.35

    def shade(least, most, saturation=0.15):
        light = rng.uniform(least, most)
        return colour(rng, 0.12 + 0.85 * (1 - light) if dark else light, saturation)

    paper, ink, accent = shade(pick([1, 0.88]), 1), shade(0, 0.3), shade(0.3, 0.5, 0.9)
    rule = f"1px solid {shade(pick([0.4, 0.8]), 0.93)}"
    edge = f"{pick([1, 1, 1, 2])}px solid {pick([shade(0.4, 0.88), shade(0.7, 0.9), '#111' if dark else '#767676'])}"
    shape = f"border-radius: {pick([0, 0, 2, 4, 6, 10])}px; font: inherit; padding: {pick([1, between(1, 13)])}px"
    side = pick([13, 14, 16, between(13, 26)])
    optional = [
        f"input:not([type]), select, textarea {{ {shape} {between(2, 16)}px; color: {ink};"
        f"border: {pick([edge, edge, edge, rule, 0])}; background: {pick([paper, 'field', 'field', shade(0.9, 1)])} }}",
        f"button {{ {shape} {between(5, 24)}px; border: {pick([edge, rule])}; color: {pick([ink, ink, accent])};"
        f"background: {shade(0.85, 1)} }} .a {{ background: {accent}; color: {paper}; border-color: {accent} }}",
        f":disabled {{ opacity: {rng.uniform(0.35, 0.6)} }}"
        f" input:not([type]):disabled {{ background: {shade(0.8, 0.9)} }}",
        f"[type] {{ width: {side}px; height: {side}px; vertical-align: middle }}",
    ]
    mark = pick([f"color: {ink}", f"color: {accent}", f"color: {paper}; background: {accent}; border-color: {accent}"])
    ticks = f"""
        [type] {{ appearance: none; width: {side}px; height: {side}px; border: {edge}; background: {shade(0.9, 1)};
            border-radius: {between(0, 5)}px; text-align: center; font: {side - between(0, 4)}px/{side - 3}px sans }}
        [type=radio] {{ border-radius: 50% }} [type]:disabled {{ opacity: 0.5 }} [type]:checked {{ {mark} }}
        :checked::after {{ content: "{pick("✓✔")}" }} [type=radio]:checked::after {{ content: "•" }}"""
    return f"""{"".join(rules for rules in optional if rng.random() < 0.75)} {ticks * (rng.random() < 0.55)}
        body {{ font: {between(11, 17)}px {pick(["DejaVu Sans", "Liberation Sans", "serif", "monospace"])};
            color: {ink}; background: {paper}; color-scheme: {"dark" if dark else "light"};
            accent-color: {pick([accent, "auto"])}; columns: {pick([2, 3, 3, 4])}; margin: 20px }}
        body > div {{ margin-bottom: {between(0, 18)}px; break-inside: avoid; overflow: hidden; padding: 1px }}
        table {{ border-collapse: {pick(["collapse", "collapse", "separate"])} }} img {{ vertical-align: middle }}
        td, th, .row, .tab {{ {pick(["border", "border", "border-bottom"])}: {rule}; padding: {between(0, 9)}px 6px;
            text-align: {pick(["left", "left", "center", "right"])} }} .row + .row {{ border-top: 0 }}
        th, .banner, {pick(["tr", "p"])}:nth-child(odd), .row:nth-child(2) {{ background: {shade(0.8, 0.97, 1)} }}
        .list {{ width: {between(130, 300)}px }} .row:nth-child(4) {{ background: {accent}; color: {paper} }}
        .tab {{ display: inline-block; margin-right: -1px; padding: 7px 14px; border: {rule} }}
        .banner {{ padding: 9px }} .card {{ border: {rule}; padding: {between(3, 30)}px }}
        .band {{ background: {pick([accent, shade(0.7, 0.95, 1)])}; padding: 8px }}"""


def page(rng):
    pick, between, rows = rng.choice, rng.randint, records(str(rng.random()))

    def some(part, most, joint=""):
        return joint.join(part() for _ in range(between(1, most)))

    def off():
        return " disabled" * (rng.random() < 0.12)

    def word():
        return str(pick(rows)[pick(["name", "item", "code", "price", "email", "stock", "due", "bin"])])

    def icon():
        ink, other = colour(rng, rng.uniform(0.2, 0.7), 1), colour(rng, rng.random(), 1)
        strokes = "M" + " ".join(f"{between(1, 17)} {between(1, 17)}" for _ in range(between(3, 6)))
        shape = pick(["<circle cx='9' cy='9' r='8'", "<path d='M3 1h8l4 4v12h-12z'", "<path d='M1 3h6l2 2h8v11h-16z'",
                      "<path d='M11 2h-9v14h14v-9'", "<path d='M4 5h10v12h-10zM2 3h14'"])  # fmt: skip
        drawing = (
            f"{shape} stroke='{ink}' fill='{pick(['none', ink])}'/><path d='{strokes}' stroke='{other}' fill='none'/>"
        )
        drawing = pick([drawing, f"<text y='15' font-size='18' fill='{ink}'>{pick(GLYPHS)}</text>"])
        picture = quote(f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 18 18'>{drawing}</svg>")
        return f"<img width={between(12, 28)} src='data:image/svg+xml,{picture}'>"

    def tick():
        return f"<input type={pick(['checkbox', 'checkbox', 'radio'])}{' checked' * (rng.random() < 0.4)}{off()}>"

    def button():
        return f"<button class={pick('ab')}{off()}>{pick([icon(), *[''] * 5])} {pick(VERBS)}</button> "

    def field():
        size, text = f"style='width: {pick([between(45, 200), between(150, 560)])}px; max-width: 85%'{off()}", word()
        inputs = [f'<input {size} {pick(["value", "value", "placeholder", "name"])}="{text}">'] * 4
        return pick([*inputs, *[f"<select {size}><option>{text}</select>"] * 2, f"<textarea {size}>{text}</textarea>"])

    def table():
        columns = [pick([word] * 6 + [tick, icon, button]) for _ in range(between(2, 5))]
        body = some(lambda: "<tr>" + "".join(f"<td>{column()}" for column in columns), 7)
        return f"<table><tr>{''.join(f'<th>{pick(VERBS)}' for _ in columns)}{body}</table>"

    def form():
        return some(lambda: f"{pick(VERBS)}{pick([' ', ': ', '<br>'])}{field()} {pick(['', '', button()])}", 3, "<br>")

    def boxed(name, content):
        return f"<div class={name}>{content}</div>"

    blocks = [
        *[form, form, table, lambda: some(button, 3), lambda: some(lambda: f"{tick()} {word()}", 3, "<br>")] * 2,
        lambda: boxed(pick(["card", "banner", "band"]), pick([word, form, lambda: some(word, 3, "<br>")])()),
        lambda: boxed("list", some(lambda: boxed("row", f"{pick(['', icon()])} {word()}"), 6)),
        lambda: boxed("tab", word()) + some(lambda: boxed("tab", pick(VERBS)), 3),
        lambda: some(lambda: pick([icon(), icon(), f"<button>{icon()}</button>"]), 8, " "),
    ]
    return f"<!doctype html><style>{style(rng)}</style>" + "".join(f"<div>{pick(blocks)()}</div>" for _ in range(30))


def shots(_):
    rng = random.Random(0)
    for scale in (1, 1.25):
        with mw.BrowserDesktop(scale=scale) as desk:
            for _ in range(PAGES // 2):
                desk.open("data:text/html;charset=utf-8," + quote(page(rng)))
                drawn = desk.evaluate(f"({DRAWN})('table')")
                yield f"generated, at {scale}", desk.screenshot(), truth.of_page(desk.tree(), drawn)
