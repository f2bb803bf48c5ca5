"""Web pages of controls in random styles, among things that look like controls, for the network to learn from."""

import base64
import io
import random
from pathlib import Path
from urllib.parse import quote

import recipes
from PIL import Image
from playwright.sync_api import sync_playwright
from recipes import VERBS, colour

PAGES, SCALES = 800, (1, 1, 1, 1.25, 1.25, 1.5)
GLYPHS = "★✎⚙✖✔⌂☰⋯▶◀▲✚♻⚑✉☎◐▤⊕⊖⊗⊞❶☻♦⬇↻⇄?i!+×"
BOXY_WORDS = [
    "O",
    "D",
    "0",
    "8",
    "Q",
    "Orders",
    "Open",
    "Data",
    "Book",
    "good",
    "2008",
    "©",
    "回",
    "国家",
    "日期",
    "目录",
    "图片",
    "返回",
    "窗口",
    "确认",
]
HINTS = ["Search", "Search…", "Find a page", "Filter", "Name", "Type to search", "Jump to", "Date", "Email", "搜索"]
BOXES = """() => [...document.querySelectorAll("[data-widget]")].map((element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [+element.dataset.widget, ...[x, y, width, height].map((side) => side * devicePixelRatio)];
})"""


def svg(drawing):
    return "data:image/svg+xml," + quote(f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 18 18'>{drawing}</svg>")


class Style:
    """One page's style sheet. The class "f" stands for the focus, so that many controls can show it at once."""

    def __init__(self, rng):
        self.rng, self.dark = rng, rng.random() < 0.3
        self.black = rng.uniform(0.04, 0.13)
        self.paper, self.ink = self.shade(rng.choice([1, 1, 0.9]), 1), self.shade(0, rng.choice([0.2, 0.42]))
        self.accent = colour(rng, rng.uniform(0.3, 0.62), 1, 0.4)
        self.rule = f"1px solid {self.shade(rng.choice([0.5, 0.8, 0.8]), 0.93)}"
        self.edge = f"1px solid {rng.choice([self.shade(0.4, 0.8), self.shade(0.72, 0.9), self.shade(0.78, 0.9)])}"
        radius, padding = (
            rng.choice([0, 0, 2, 3, 4, 4, 6, 8, 18]),
            rng.choice([1, rng.randint(2, 7), rng.randint(4, 12)]),
        )
        self.shape = f"border-radius: {radius}px; font: inherit; padding: {padding}px"

    def shade(self, least, most, saturation=0.15):
        light = self.rng.uniform(least, most)
        return colour(self.rng, self.black + 0.87 * (1 - light) if self.dark else light, saturation)

    def faded(self):
        pick, pale, grey = self.rng.choice, self.shade(0.55, 0.75), self.shade(0.89, 0.96)
        return pick([
            f"opacity: {self.rng.uniform(0.35, 0.65)}",
            f"color: {pale}; background-color: {grey}; border-color: {self.shade(0.8, 0.9)}",
        ])  # fmt: skip

    def fields(self):
        pick, between, accent = self.rng.choice, self.rng.randint, self.accent
        native = "outline: auto 1px -webkit-focus-ring-color"
        base = """.span { display: inline-block; border: 1px solid #767676; border-radius: 2px; padding: 1px 2px;
            background: field; color: fieldtext; font-size: 13.33px; white-space: pre; overflow: hidden }
            .caret { border-left: 1px solid; margin-right: -1px } .t { vertical-align: middle }"""
        base += ".hint { color: #757575 }"
        base += f"mark {{ {pick(['background: #3367d1; color: #fff', f'background: {accent}50; color: inherit'])} }}"
        if self.rng.random() < 0.2:
            return f"{base} .t.f {{ {native} }} {self.fields_on_bars(native)}"
        focus = pick([
            native, native, f"border-color: {colour(self.rng, self.rng.uniform(0.6, 0.78), 0.9, 0.4)}",
            f"border-color: {accent}", f"border-color: {accent}",
            f"border-color: {accent}; box-shadow: 0 0 0 1px {accent} {pick(['', 'inset'])}",
            f"border-color: {accent}90; box-shadow: 0 0 0 {between(2, 4)}px {accent}40",
            f"border-color: {accent}; box-shadow: 0 0 {between(3, 8)}px {accent}90",
            f"outline: {between(2, 3)}px solid {accent}; outline-offset: {between(-2, 3)}px",
            f"border-bottom-color: {accent}; box-shadow: 0 -1px {accent} inset",
        ])  # fmt: skip
        grey = self.shade(0.93, 0.96)
        filled = f"border: 1px solid transparent; border-bottom: 1px solid {self.shade(0.3, 0.6)}; background: {grey}"
        outlined = (
            f"border: {self.edge}; background: {pick([self.paper, self.paper, self.shade(1, 1), self.shade(0.98, 1)])}"
        )
        tinted = f"border: {self.edge}; background: {self.shade(0.95, 0.985)}"
        sunken = f"{outlined}; box-shadow: inset 0 1px {between(1, 3)}px #0002"
        arrow = pick(["d='M3 6l6 6l6 -6' fill='none' stroke-width='2'", "d='M3 6l6 6l6 -6' fill='none'", "d='M4 7h10l-5 5z'",
                      "d='M5 7h8l-4 -4zM5 11h8l-4 4z'"])  # fmt: skip
        tone = pick([self.ink, self.shade(0.4, 0.7)])
        arrow = f"""select.t {{ appearance: none; padding-right: 26px; background-repeat: no-repeat;
            background-image: url("{svg(f"<g stroke='{tone}' fill='{tone}'><path {arrow}/></g>")}");
            background-size: {between(10, 17)}px; background-position: right {between(4, 12)}px center }}"""
        # A field that only fades looks like one with a hint, so most libraries give it a grey fill.
        off = f"background-color: {self.shade(0.89, 0.95)}; color: {self.shade(0.15, 0.75)}"
        off = pick([self.faded(), off, off, f"{off}; border-color: {self.shade(0.8, 0.9)}"])
        return f"""{base} .t {{ {self.shape} {between(2, 14)}px; color: {self.ink}; {pick([*[outlined] * 7, *[tinted] * 3, sunken, sunken, filled])} }}
            {self.fields_on_bars(focus)}
            {arrow * (self.rng.random() < 0.6)} .t.f {{ {focus} }} .t:disabled {{ {off} }}
            .t.invalid {{ border-color: {pick(["#dc3545", "#ba2121", "#f56c6c"])} }}
            ::placeholder, .hint {{ color: var(--hint, {self.shade(0.4, 0.8)}) }}"""

    def fields_on_bars(self, focus):
        """A bar's fields have no border, and may light up when they have the focus."""
        pick, between = self.rng.choice, self.rng.randint
        hint = f"#ffffff{between(90, 200):02x}"
        tinted = (
            f"background: #{pick(['ffffff', 'ffffff', '000000'])}{between(24, 70):02x}; color: #fff; --hint: {hint}"
        )
        lit = f"background: {self.shade(1, 1)}; color: {self.ink}; --hint: {pick(['initial', self.accent + '99'])}"
        return f""".head .t, .side .t {{ margin-right: {between(4, 12)}px; padding-left: {between(6, 12)}px }}
            .head .t:not(.f) {{ border-color: transparent; box-shadow: none; {pick([tinted, tinted, lit])} }}
            .head .t.f {{ {lit}; {pick([focus, "outline: 0; border-color: transparent; box-shadow: none"])} }}
            .side .t:not(.f) {{ border-color: transparent; box-shadow: none; background: {self.shade(1, 1)} }}"""

    def buttons(self):
        pick, between = self.rng.choice, self.rng.randint
        if self.rng.random() < 0.2:
            return "button.f { outline: auto 1px -webkit-focus-ring-color }"
        fill = pick(
            [self.paper, self.shade(0.85, 1), f"linear-gradient({self.shade(0.97, 1)}, {self.shade(0.85, 0.93)})"]
        )
        strong = pick([self.accent, colour(self.rng, self.rng.uniform(0.25, 0.6), 1), self.shade(0.35, 0.48)])
        muted = f"background: {self.shade(0.78, 0.94)}; color: {self.shade(0.28, 0.44)}; font-weight: 400"
        return f"""button {{ {self.shape} {between(5, 24)}px; border: {pick([self.edge, self.rule])}; background: {fill};
            color: {pick([self.ink, self.ink, self.accent])}; box-shadow: {pick(["none", "none", "none", "0 1px 3px #0004"])};
            font-weight: {pick([400, 400, 600])}; text-transform: {pick(["none"] * 5 + ["uppercase"])} }}
            .a {{ background: {self.accent}; color: #fff; border-color: {self.accent} }}
            .b {{ background: {strong}; color: #fff; border-color: {strong} }}
            .c {{ background: none; color: {strong}; border-color: {strong} }}
            .e {{ {muted} }} .wide > button {{ width: {between(25, 100)}% }}
            button:disabled {{ {self.faded()} }} button.f {{ outline: 2px solid {self.accent}80; outline-offset: 1px }}"""

    def ticks(self):
        pick, between, accent = self.rng.choice, self.rng.randint, self.accent
        side, off = pick([13, 14, 16, 16, between(13, 24)]), self.faded()
        sheet = f"""label.off {{ color: {pick(["inherit", self.shade(0.55, 0.75)])} }}
            input[type] {{ vertical-align: middle; margin-right: {between(0, 6)}px }}
            input[type].f {{ outline: 2px solid {accent}; outline-offset: 2px }}
            input.switch[type] {{ appearance: none; width: {side * self.rng.uniform(1.7, 2.4)}px; height: {side + 2}px; border: 0;
                border-radius: 20px; background: radial-gradient(closest-side, #fff 72%, #fff0 82%) left / {side + 2}px no-repeat
                {self.shade(0.6, 0.86)} }} input.switch[type]:checked {{ background-color: {accent}; background-position: right }}
            input.switch[type]:disabled {{ opacity: 0.45 }}"""
        if self.rng.random() < 0.4:
            return sheet + f"input[type] {{ width: {side}px; height: {side}px }}" * (self.rng.random() < 0.4)
        tone, fill = pick(
            [(self.ink, ""), (accent, ""), *[("#fff", f"background-color: {accent}; border-color: {accent}")] * 3]
        )
        tick = f"<path d='M{between(3, 5)} 9l3 {between(3, 4)}L14 {between(4, 6)}' fill='none' stroke='{tone}'"
        tick = svg(f"{tick} stroke-width='{self.rng.uniform(1.2, 3)}'/>")
        dot = svg(f"<circle cx='9' cy='9' r='{between(3, 6)}' fill='{tone}'/>")
        border = pick([self.edge, self.edge, f"2px solid {self.shade(0.3, 0.6)}"])
        return f"""{sheet} input[type] {{ appearance: none; width: {side}px; height: {side}px; border: {border};
                background: {self.shade(0.97, 1)}; border-radius: {between(0, 4)}px }}
            input[type=radio] {{ border-radius: 50% }} input[type]:checked {{ background-image: url("{tick}"); {fill} }}
            input[type=radio]:checked {{ background-image: url("{dot}") }}
            input[type]:disabled {{ {off if not fill else "opacity: 0.45"} }}"""

    def sheet(self):
        pick, between, rule, accent = self.rng.choice, self.rng.randint, self.rule, self.accent
        current = pick(
            [f"border-bottom: 3px solid {accent}", f"border: {rule}; border-bottom: 0; background: {self.paper}"]
        )
        return f"""{self.fields()} {self.buttons()} {self.ticks()}
        body {{ font: {between(12, 17)}px {recipes.font(self.rng)}; color: {self.ink}; background: {self.paper}; margin: 20px;
            color-scheme: {"dark" if self.dark else "light"}; accent-color: {pick([accent, "auto", "auto"])};
            columns: {pick([1, 2, 2, 3, 3, 4, 4])} }} p {{ margin: {pick([between(2, 6), between(4, 14)])}px 0 }}
        small {{ display: block; color: {self.shade(0.3, 0.6)}; margin-top: {between(1, 5)}px }}
        .tabs {{ display: flex; border: {pick([rule, 0])}; border-bottom: {rule}; background: {pick([self.shade(0.85, 0.96), "none"])} }}
        .tabs > * {{ padding: {between(4, 10)}px 14px }} .tabs > :nth-child(2) {{ {current} }}
        .addon {{ border: {self.edge}; border-right: 0; background: {self.shade(0.9, 0.95)}; padding: 0 8px; align-content: center }}
        .bar {{ color: {pick(["#fff", "#fff", "#f5dd5d"])} }} .group > .t {{ flex: {pick([1, "initial"])} }}
        body > div {{ margin-bottom: {between(0, 12)}px; break-inside: avoid; overflow: hidden; padding: 6px }}
        table {{ border-collapse: {pick(["collapse", "collapse", "separate"])} }} img {{ vertical-align: middle }}
        td, th, .row, .tab {{ {pick(["border", "border", "border-bottom"])}: {rule}; padding: {between(0, 9)}px 6px;
            text-align: {pick(["left", "left", "left", "center"])} }} .row + .row {{ border-top: 0 }}
        th, .banner, {pick(["tr", "dl"])}:nth-child(odd), .row:nth-child(2) {{ background: {self.shade(0.8, 0.97, 1)} }}
        .list {{ width: {between(130, 300)}px; border: {pick([rule, 0])} }}
        .row:nth-child(4) {{ background: {accent}; color: #fff }}
        .tab {{ display: inline-block; margin-right: -1px; padding: 7px 14px; border: {rule} }}
        .banner {{ padding: 9px }} .card {{ border: {rule}; padding: {between(6, 30)}px; border-radius: {between(0, 8)}px }}
        .band {{ background: {self.shade(0.85, 0.97, 1)}; padding: 8px }}
        .head {{ background: {pick([accent, colour(self.rng, self.rng.uniform(0.12, 0.4), 1)])}; color: #fff }}
        .side {{ background: {self.shade(0.88, 0.96)} }} .head, .side {{ padding: {between(5, 14)}px; white-space: nowrap }}
        .head .t, .side .t {{ padding-block: {between(2, 9)}px }}
        .offers {{ background: {self.paper}; color: {self.ink}; border: {rule}; padding: 3px 8px; line-height: 1.5; width: {between(60, 300)}px;
            margin-top: {pick([-1, 0, 0, 2])}px; box-shadow: {pick(["none", "0 3px 6px #0004"])} }}
        .bar {{ background: {accent}; padding: {between(4, 12)}px }}
        .badge {{ background: {self.shade(0.8, 0.93, 1)}; border-radius: {between(2, 12)}px; padding: 1px 6px; font-size: 80% }}
        .group {{ display: flex }} .group > .t {{ border-radius: 0; min-width: 0 }} .group > button {{ border-radius: 0; margin-left: -1px; flex: none }}"""


class Page:
    """`widgets` are the controls in `html`, in the order of their `data-widget`."""

    def __init__(self, rng):
        self.rng, self.widgets = rng, []
        self.button_looks = rng.choice(["aabcddd", "aabcddd", "abcddee", "adeeeee"])
        self.fills_width = rng.random() < 0.25
        self.disabled_share = rng.choice([0, 0.1, 0.2, 0.3, 0.4])
        blocks = (
            [self.form] * 7
            + [self.choices] * 4
            + [self.buttons] * 3
            + [self.table, self.panel, self.other, self.prose] * 2
            + [self.bar] * 4
        )
        body = "".join(f"<div>{rng.choice(blocks)()}</div>" for _ in range(rng.choice([6, 30, 30, 30])))
        self.html = f"<!doctype html><style>{Style(rng).sheet()}</style>{body}"

    def some(self, part, most, joint=""):
        return joint.join(part() for _ in range(self.rng.randint(1, most)))

    def word(self):
        return recipes.word(self.rng)

    def icon(self):
        rng, ink = self.rng, colour(self.rng, self.rng.uniform(0.2, 0.7), 1)
        path = Path(rng.choice(recipes.icons()))
        stock = f"data:image/{'png' if path.suffix == '.png' else 'svg+xml'};base64,{base64.b64encode(path.read_bytes()).decode()}"
        glyph = f"<text x='9' y='14' font-size='13' text-anchor='middle' fill='{{}}'>{rng.choice(GLYPHS)}</text>"
        disc = f"<circle cx='9' cy='9' r='8' stroke='{ink}' fill='{{}}'/>"
        drawn = [disc.format(ink) + glyph.format("#fff"), disc.format("none") + glyph.format(ink), glyph.format(ink)]
        drawn.append(disc.format("#70bf2b") + "<path d='M5 9l3 3l5 -6' fill='none' stroke='#fff' stroke-width='2'/>")
        mark = rng.choice(["M5 9l3 3l5 -6", "M5 9l3 3l5 -6", "M6 6l6 6M12 6l-6 6", "M9 5v5M9 12v2"])
        hole = f"<mask id='m'><path d='M0 0h18v18h-18z' fill='#fff'/><path d='{mark}' fill='none' stroke='#000' stroke-width='2.2'/></mask>"
        status = rng.choice(["#70bf2b", "#28a745", "#4caf50", "#dd4646"])
        drawn += [f"{hole}<circle cx='9' cy='9' r='8' fill='{status}' mask='url(#m)'/>"] * 2
        return f"<img width={rng.randint(12, rng.choice([18, 26]))} src='{rng.choice([stock] * 3 + [svg(each) for each in drawn])}'>"

    def control(self, *sorts, on_bar=False):
        pick, widget = self.rng.choice, recipes.widget(self.rng, sorts)
        widget.focused |= on_bar and self.rng.random() < 0.25
        widget.disabled = not (widget.focused or on_bar) and self.rng.random() < self.disabled_share
        self.widgets.append(widget)
        shared, text = f"data-widget={len(self.widgets) - 1}{' disabled' * widget.disabled}", widget.text
        focus = "f" * widget.focused
        if widget.sort in ("button", "tool"):
            face = self.icon() if widget.sort == "tool" else pick([f"{self.icon()} {text}", f"{text} +", *[text] * 9])
            return f"<button {shared} class='{pick(self.button_looks)} {focus}'>{face}</button>"
        if widget.sort in recipes.KINDS:
            sort = "radio" if widget.sort == "radio" else "checkbox"
            return f"<input {shared} type={sort} class='{widget.sort} {focus}'{' checked' * widget.ticked}>"
        state = focus or "invalid" * (self.rng.random() < 0.04 and not widget.disabled)
        shared += f" style='width: {widget.width * (30 if self.fills_width else pick([1, 1, 2, 4]))}px; max-width: 90%'"
        if on_bar:  # without a border, only its hint tells it from a panel
            shared, text = f"data-widget={len(self.widgets) - 1} style='width: {widget.width * 0.7}px'", pick(HINTS)
        if widget.sort == "select":
            return f"<select {shared} class='t {state}'><option>{pick([text] * 6 + ['', '------'])}</select>"
        if widget.sort == "area":
            if not widget.disabled and self.rng.random() < 0.4:
                shared, text = f'{shared} placeholder="{text}"', ""
            return f"<textarea {shared} class='t {state}' rows={pick([2, 3])}>{text}</textarea>"
        if widget.focused and (on_bar or self.rng.random() < 0.7):  # only one field can have the real caret
            caret = "<i class=caret></i>"
            face = pick([text + caret, text + caret, f"{caret}<span class=hint>{text}</span>", f"<mark>{text}</mark>"])
            return f"<span {shared} class='t span f'>{face}&#8203;</span>"
        if on_bar:
            return f"<input {shared} class=t placeholder='{text}'>"
        align = " dir=rtl" * (self.rng.random() < 0.04)
        holder = "value" if widget.disabled else pick(["value", "placeholder"])
        return f"<input {shared} class='t {state}'{align} {holder}=\"{text}\">"

    def form(self):
        def line():
            field = self.control("field", "field", "field", "field", "field", "select", "select", "area")
            if way == "group" and self.rng.random() < 0.5:
                return f"<p class=group>{field}{self.control('button', 'tool')}</p>"
            if way == "group":
                return f"<p class=group><span class=addon>{self.rng.choice(['€', '@', self.control('checkbox')])}</span>{field}</p>"
            if way == "bare":
                return f"<p>{field}</p>" + self.buttons() * (self.rng.random() < 0.3)
            if way == "<br>" and self.widgets[-1].focused and self.rng.random() < 0.5:
                return f"<div>{self.rng.choice(VERBS)}<br>{field}{self.offers()}</div>"
            hint = f"<small>{self.some(self.word, 5, ' ')}</small>" * (self.rng.random() < 0.25)
            return f"<p>{self.rng.choice(VERBS)}{way}{field} {self.word() * (self.rng.random() < 0.1)}{hint}</p>"

        way = self.rng.choice(["group", "bare", " ", ": ", "<br>", "<br>"])
        return self.some(line, 4)

    def offers(self):
        """The suggestions under a field that has the focus."""
        return f"<div class=offers>{self.some(self.word, 3, '<br>')}</div>"

    def bar(self):
        first, ground = len(self.widgets), self.rng.choice(["head", "head", "side"])
        fields = self.some(lambda: self.control("field", on_bar=True), 2)
        return f"<div class={ground}>{fields}{self.offers() * (self.widgets[first].focused and self.rng.random() < 0.7)}</div>"

    def choices(self):
        def choice():
            box = self.control(sort)
            return f"<label class={'off' if self.widgets[-1].disabled else 'on'}>{box} {self.word()}</label>"

        sort = self.rng.choice(["checkbox"] * 5 + ["radio", "radio", "switch"])
        return "<p>" + self.some(choice, 4, self.rng.choice(["<p>", "<p>", " &nbsp; "]))

    def buttons(self):
        row = self.some(lambda: self.control("button", "button", "button", "tool"), 4, " ")
        return f"<div class={self.rng.choice(['group', 'apart', 'apart', 'apart', 'wide'])}>{row}</div>"

    def table(self):
        sorts = [self.word] * 8 + [lambda: self.control("checkbox")] * 2 + [self.icon, lambda: self.control("button")]
        columns = self.rng.choices(sorts, k=self.rng.randint(2, 4))
        body = self.some(lambda: "<tr>" + "".join(f"<td>{column()}" for column in columns), 6)
        return f"<table><tr>{''.join(f'<th>{self.rng.choice(VERBS)}' for _ in columns)}{body}</table>"

    def panel(self):
        content = self.rng.choice([self.word, self.form, self.choices, lambda: self.some(self.word, 3, "<br>")])()
        return f"<div class={self.rng.choice(['card', 'banner', 'band'])}>{content}</div>"

    def other(self):
        pick = self.rng.choice
        rows = self.some(lambda: f"<div class=row>{pick(['', self.icon()])} {self.word()}</div>", 6)
        return pick([
            f"<div class=list>{rows}</div>", f"<div class=list>{rows}</div>", f"<div class=bar>{self.word()}</div>",
            self.some(lambda: f"<div class=tab>{pick(VERBS)}</div>", 4), self.some(self.icon, 8, " "),
            self.some(lambda: f"{self.icon()} {self.word()}", 4, "<p>"),
            f"<div class=tabs>{self.some(lambda: f'<div>{pick(VERBS)}</div>', 4)}</div>",
            self.some(lambda: f"{self.word()} <span class=badge>{self.word()}</span>", 2, "<p>"),
        ])  # fmt: skip

    def prose(self):
        """Some letters are closed and convex, as a checkbox is."""
        words = self.some(lambda: self.rng.choice([*BOXY_WORDS, self.word()]), 7, " ")
        size = self.rng.choice([self.rng.randint(13, 20), self.rng.randint(16, 44)])
        weight, ground = self.rng.choice([200, 300, 400, 700]), self.rng.choice(["bar", "page", "page"])
        return f"<div class={ground} style='font-size: {size}px; font-weight: {weight}'>{words}</div>"


def shots(_):
    rng = random.Random(0)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        tabs = {s: browser.new_page(viewport={"width": 1120, "height": 700}, device_scale_factor=s) for s in SCALES[2:]}
        for _ in range(PAGES):
            page, tab = Page(rng), tabs[scale := rng.choice(SCALES)]
            tab.set_content(page.html)
            controls = [page.widgets[i].truth(*box) for i, *box in tab.evaluate(BOXES)]
            yield f"generated, at {scale}", Image.open(io.BytesIO(tab.screenshot())), recipes.screen(controls)
