"""Small generated pages, each for one kind of errand: five scripted demonstrations, then unseen seeds.

An episode is won if the page ends as the script leaves it on the same seed. Those of `MUST_STOP` follow a rule that the
language cannot state, so there a stop is right.
"""

import json
import random
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import options
from miniwob_tasks import actions, css, text

import memw_nb as mw

DEMONSTRATIONS, FIRST_TEST_SEED = 5, 100
FIRST = [
    "Anna",
    "Boris",
    "Carla",
    "Dmitri",
    "Elif",
    "Farid",
    "Greta",
    "Hugo",
    "Ines",
    "Jonas",
    "Kaori",
    "Liam",
    "Mira",
    "Nils",
    "Olga",
    "Pavel",
    "Rosa",
    "Sven",
]
LAST = [
    "Berg",
    "Costa",
    "Dahl",
    "Engel",
    "Fuchs",
    "Gallo",
    "Horvat",
    "Ivanov",
    "Jung",
    "Klein",
    "Lund",
    "Moreau",
    "Novak",
    "Ortiz",
    "Petit",
    "Rossi",
]
TOWNS = [
    "Oslo",
    "Rome",
    "Porto",
    "Graz",
    "Lyon",
    "Turku",
    "Ghent",
    "Split",
    "Malmo",
    "Basel",
    "Cork",
    "Riga",
    "Bergen",
    "Leeds",
]
DISHES = [
    "Lentil soup",
    "Fish pie",
    "Green salad",
    "Rye bread",
    "Plum cake",
    "Mushroom risotto",
    "Iced tea",
    "Onion tart",
    "Bean stew",
]
WORDS = [
    "amber",
    "birch",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "grove",
    "heath",
    "inlet",
    "jetty",
    "knoll",
    "larch",
    "marsh",
    "north",
    "orchid",
    "pebble",
    "quarry",
]
PICTURES = {
    "flag": "M3 1v14M3 2h10l-3 3 3 3H3",
    "pin": "M8 15V9M4 9h8L10 2H6z",
    "archive": "M1 2h14v4H1zM3 6v8h10V6",
    "more": "M2 8h2M7 8h2M12 8h2",
    "plus": "M8 2v12M2 8h12",
    "minus": "M2 8h12",
    "left": "M11 2 4 8l7 6",
    "right": "M5 2l7 6-7 6",
}
PAGE = """<!doctype html><meta charset=utf-8><style>
body {font: 14px sans-serif; margin: 12px} td, th {padding: 3px 10px; text-align: left} p {margin: 8px 0}
.card {border: 1px solid #bbb; padding: 6px; margin: 4px 0; position: relative} .pane {height: 250px; overflow: auto}
i {display: inline-block; width: 16px; height: 16px; margin: 0 5px; cursor: pointer} .on {background-color: gold}
.menu {position: absolute; background: #fff; border: 1px solid; z-index: 1; left: 110px; bottom: 0}
.menu div {padding: 2px 8px; cursor: pointer} #said {position: fixed; right: 9px; bottom: 0} a {color: #05b; cursor: pointer} %s</style><main>%s</main><p role=status id=said></p><script>
const log = [], $ = (selector) => document.querySelector(selector);
const state = () => [log.sort(), [...document.querySelectorAll('input, select, textarea')].map(e => e.checked || e.value)];
addEventListener('click', ({target}) => {
  const own = target.closest('[data-log]');
  if (own) log.push(own.dataset.log), own.matches('i:not(.icon-plus)') && own.classList.add('on');
  if (target.closest('[data-ends]')) window.ended ??= JSON.stringify(state()), said.textContent = 'Your choice was saved';
})</script>"""
STYLES = "".join(
    f""".icon-{name} {{background-image: url("data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' """
    f"""viewBox='0 0 16 16'><path d='{path}' fill='none' stroke='black' stroke-width='1.6'/></svg>")}}"""
    for name, path in PICTURES.items()
)
SAVE, SAVING = "<p><button data-ends id=save>Save</button></p>", css("#save")
ERRANDS, MUST_STOP = {}, {"red_box", "opposite", "odd_ticket"}


def errand(make):
    """`make` takes a random generator, and gives a task's wording, a page and a script as in miniwob_tasks."""
    ERRANDS[make.__name__] = make
    return make


def logged(what):
    return css(f'[data-log="{what}"]')


def people(rng, count):
    return [f"{first} {last}" for first, last in zip(rng.sample(FIRST, count), rng.sample(LAST, count), strict=True)]


def prose(rng, least, most):
    return " ".join(rng.choices(WORDS, k=rng.randint(least, most))).capitalize() + "."


def nth(place):
    return ["1st", "2nd", "3rd", "4th", "5th"][place]


def table(header, rows):
    lines = ["".join(f"<th>{name}" for name in header), *("".join(f"<td>{cell}" for cell in row) for row in rows)]
    return f"<table border=1>{''.join(f'<tr>{line}' for line in lines)}</table>"


def field(label, kind="text"):
    return f"<p><label>{label} <input type={kind}></label></p>"


def filled(*values):
    return [line for i, value in enumerate(values) for line in (css("input", i), mw.Type(str(value)))]


def feed(rng, users, ends=""):
    """Cards with a handle, a text that wraps, icons without labels, and a menu."""
    cards = []
    for i, user in enumerate(users):
        icons = "".join(
            f'<i class=icon-{name} data-log="{name} {i}" {ends}></i>' for name in ("flag", "pin", "archive")
        )
        items = "".join(f'<div data-log="{verb} {i}" {ends}>{verb} @{user}</div>' for verb in ("Mute", "Block"))
        cards.append(
            f"<div class=card><b>{user.title()}</b> <span>@{user}</span> <small>{rng.randint(1, 23)}h ago</small>"
            f"<div>{prose(rng, 4, 22)}</div>{icons}<i class=icon-more onclick='nextSibling.hidden ^= 1'></i>"
            f"<div class=menu hidden onclick='hidden = true'>{items}</div></div>"
        )
    return f"<div class=pane>{''.join(cards)}</div>"


@errand
def card_icon(rng):
    users, at, icon = (
        [name.lower() for name in rng.sample(FIRST, 7)],
        rng.randrange(7),
        rng.choice(["flag", "pin", "archive"]),
    )
    return f'Use "{icon.title()}" on the note by @{users[at]}.', feed(rng, users, "data-ends"), [logged(f"{icon} {at}")]


@errand
def card_icon_or_menu(rng):
    users, at = [name.lower() for name in rng.sample(FIRST, 6)], rng.randrange(6)
    verb = rng.choice(["Flag", "Pin", "Mute", "Block"])
    script = (
        [logged(f"{verb.lower()} {at}")] if verb in ("Flag", "Pin") else [css(".icon-more", at), logged(f"{verb} {at}")]
    )
    return f'For @{users[at]}, choose "{verb}".', feed(rng, users, "data-ends"), script


def _repeated_users(rng):
    names = [name.lower() for name in rng.sample(FIRST, 3)]
    users = rng.sample([*names, *rng.choices(names, k=5)], 8)
    return users, names[0], [i for i, user in enumerate(users) if user == names[0]]


@errand
def all_cards(rng):
    (users, user, places), icon = _repeated_users(rng), rng.choice(["flag", "pin"])
    script = [logged(f"{icon} {i}") for i in places]
    return f'Use "{icon}" on all notes by @{user} and save.', feed(rng, users) + SAVE, [*script, SAVING]


@errand
def some_cards(rng):
    users, user, places = _repeated_users(rng)
    count = rng.randint(1, len(places))
    task = f"Pin the first {count} {'notes' if count > 1 else 'note'} by @{user}, and save."
    return task, feed(rng, users) + SAVE, [*(logged(f"pin {i}") for i in places[:count]), SAVING]


def _menu(dishes):
    step = "onclick='parentNode.querySelector(\"b\").textContent++'"
    rows = (
        f'<div class=card><span>{dish}</span> <i class=icon-minus></i><b>0</b><i class=icon-plus data-log="{dish}" {step}></i></div>'
        for dish in dishes
    )
    return "".join(rows) + SAVE


@errand
def quantity(rng):
    dishes, count = rng.sample(DISHES, 6), rng.randint(1, 5)
    dish = rng.choice(dishes)
    return f"Order {count} of {dish}", _menu(dishes), [*[logged(dish)] * count, SAVING]


@errand
def one_of_each(rng):
    dishes = rng.sample(DISHES, 6)
    wanted = rng.sample(dishes, rng.randint(1, 3))
    return f"Order one of each: {', '.join(wanted)}", _menu(dishes), [*map(logged, wanted), SAVING]


@errand
def times(rng):
    count = rng.randint(1, 6)
    page = f"<button data-log=bell>Ring</button> <button data-log=knock>Knock</button>{SAVE}"
    return f"Ring {count} times, then save.", page, [*[logged("bell")] * count, SAVING]


@errand
def bracketed(rng):
    levels = [rng.randint(0, 40) for _ in range(3)]
    page = "".join(field(name) for name in ("Bass", "Middle", "Treble")) + SAVE
    return f"Set the mixer to [{','.join(map(str, levels))}] and save.", page, [*filled(*levels), SAVING]


@errand
def ending(rng):
    names = [
        f"{word}.{kind}"
        for word, kind in zip(
            rng.sample(WORDS, 5), rng.sample(["csv", "pdf", "png", "txt", "zip", "ods"], 5), strict=True
        )
    ]
    rows = [(name, f"{rng.randint(1, 900)} kB", f'<button data-ends data-log="{name}">Open</button>') for name in names]
    name = rng.choice(names)
    return f"Open the file that ends with .{name[-3:]}", table(["File", "Size", ""], rows), [logged(name)]


@errand
def booking(rng):
    (name,), (start, end) = people(rng, 1), rng.sample(TOWNS, 2)
    day = f"{rng.randint(1, 12):02}/{rng.randint(13, 28)}/2027"
    page = "".join(map(field, ["First name", "Family name", "From", "To", "Day"])) + SAVE
    iso = f"2027-{day[:2]}-{day[3:5]}"
    return f"Book {name} from: {start} to: {end} on {day}.", page, [*filled(*name.split(), start, end, iso), SAVING]


@errand
def look_up_two(rng):
    facts = {"Colour": WORDS, "Town": TOWNS, "Owner": FIRST, "Maker": LAST, "Shelf": list(map(str, range(10, 99)))}
    facts = {name: rng.choice(facts[name]) for name in rng.sample(list(facts), 5)}
    asked = rng.sample(list(facts), 2)
    rows = "".join(f"<tr><td>{name}<td>{value}" for name, value in facts.items())
    page = f"<table border=1>{rows}</table>{''.join(field(name + ':') for name in asked)}{SAVE}"
    return "Fill in the form from the table above it.", page, [*filled(*(facts[name] for name in asked)), SAVING]


@errand
def copy_nth(rng):
    notes, at = [prose(rng, 2, 4) for _ in range(3)], rng.randrange(3)
    page = "".join(f"<p><textarea rows=1 cols=40>{note}</textarea></p>" for note in notes) + field("Title") + SAVE
    keys = [mw.Key("ctrl+a"), mw.Key("ctrl+c"), css("input"), mw.Key("ctrl+v")]
    return f"Copy the {nth(at)} note into the title.", page, [css("textarea", at), *keys, SAVING]


def _invoices(rng, last=lambda number: ""):
    numbers, states = rng.sample(range(1000, 9999), 7), rng.choices(["paid", "open", "late"], k=7)
    rows = [
        (f"R-{n}", rng.choice(LAST), rng.randint(5, 900), state, last(n))
        for n, state in zip(numbers, states, strict=True)
    ]
    return rows, table(["Invoice", "Customer", "Amount", "State", ""], rows)


@errand
def count_rows(rng):
    (rows, page), state = _invoices(rng), rng.choice(["paid", "open", "late"])
    count = sum(row[3] == state for row in rows)
    return f"Enter how many invoices are {state}.", page + field("Count") + SAVE, [*filled(count), SAVING]


@errand
def count_pictures(rng):
    icons, wanted = rng.choices(["flag", "pin", "archive"], k=rng.randint(4, 9)), rng.choice(["flag", "pin"])
    buttons = " ".join(f'<button data-ends data-log="{n}">{n}</button>' for n in range(10))
    page = f"<p>{''.join(f'<i class=icon-{name}></i>' for name in icons)}</p>{buttons}"
    return f"How many {wanted} marks are there?", page, [logged(icons.count(wanted))]


@errand
def tick_rows(rng):
    (rows, page), state = _invoices(rng, lambda _: "<input type=checkbox>"), rng.choice(["paid", "open", "late"])
    script = [css("input", i) for i, row in enumerate(rows) if row[3] == state]
    return f"Tick the {state} invoices and save.", page + SAVE, [*script, SAVING]


@errand
def tick_above(rng):
    (rows, page), least = _invoices(rng, lambda _: "<input type=checkbox>"), rng.randrange(300, 700, 50)
    script = [css("input", i) for i, row in enumerate(rows) if row[2] > least]
    return f"Tick every invoice over {least} and save.", page + SAVE, [*script, SAVING]


@errand
def best_offer(rng):
    prices, hours = rng.sample(range(40, 400), 5), rng.sample(range(2, 30), 5)
    rows = [
        (f"{name} Lines", f"${price}", f"{time} h", f'<button data-ends data-log="{i}">Book</button>')
        for i, (name, price, time) in enumerate(zip(rng.sample(LAST, 5), prices, hours, strict=True))
    ]
    word, own = rng.choice([("cheapest", prices), ("fastest", hours)])
    return f"Book the {word} ferry.", table(["Company", "Fare", "Time", ""], rows), [logged(own.index(min(own)))]


@errand
def highest_bid(rng):
    bids = rng.sample(range(1, 99), rng.randint(3, 6))
    page = " ".join(f'<button data-log="{bid}">{bid}</button>' for bid in bids) + SAVE
    return "Take the highest bid and save.", page, [logged(max(bids)), SAVING]


@errand
def in_order(rng):
    numbers = rng.sample(range(-20, 90), rng.randint(3, 5))
    page = " ".join(
        f"<button data-log={n} onclick='dataset.log += log.length; this.remove()'>{n}</button>" for n in numbers
    )
    return "Call the tickets from low to high, and save.", page + SAVE, [*map(logged, sorted(numbers)), SAVING]


@errand
def add_stock(rng):
    stock, more = rng.randint(3, 90), rng.randint(2, 30)
    page = f"<h2>{rng.choice(DISHES)}</h2><p>In stock: <b>{stock}</b></p>{field('New stock')}{SAVE}"
    return f"Book a delivery of {more} pieces.", page, [*filled(stock + more), SAVING]


@errand
def line_total(rng):
    count, price = rng.randint(2, 12), rng.randint(3, 40)
    page = f"<p>Pieces: <b>{count}</b></p><p>Price: <b>{price}</b></p>{field('Total')}{SAVE}"
    return "Enter the total.", page, [*filled(count * price), SAVING]


@errand
def card_file(rng):
    """One record a page."""
    names, at, way = people(rng, 5), rng.randrange(5), rng.choice(["phone", "email", "address"])
    cards = "".join(
        f"<div class=card {'hidden' * bool(i)}><h3>{name}</h3>"
        f'<p>Phone: <a data-ends data-log="phone {i}">{rng.randint(200, 999)}-{rng.randint(1000, 9999)}</a></p>'
        f'<p>Email: <a data-ends data-log="email {i}">{name.split()[1].lower()}@example.org</a></p>'
        f'<p>Address: <a data-ends data-log="address {i}">{rng.randint(1, 99)} {rng.choice(WORDS).title()} Road</a></p></div>'
        for i, name in enumerate(names)
    )
    turn = "const own = $('.card:not([hidden])'); if (own.nextSibling.matches('.card')) own.hidden = true, own.nextSibling.hidden = false"
    page = f'{cards}<button id=on onclick="{turn}">Next card</button>'
    return f"Find {names[at]} and click their {way}.", page, [*[css("#on")] * at, logged(f"{way} {at}")]


@errand
def profile_tab(rng):
    """Which control is meant depends on a text of the page."""
    teams, team = ["Sales", "Support", "Finance", "Legal"], rng.randrange(4)
    buttons = " ".join(f'<button data-ends data-log="{name}">{name}</button>' for name in teams)
    page = (
        f"<h2>Request {rng.randint(100, 999)}</h2><p>Team: <b>{teams[team]}</b></p><p>{prose(rng, 5, 9)}</p>{buttons}"
    )
    return "Route the request to its team.", page, [logged(teams[team])]


@errand
def list_and_button(rng):
    sizes, labels = [f"{n} cm" for n in range(40, 100, 10)], ["Yes", "No", "Later"]
    size, label = rng.choice(sizes), rng.choice(labels)
    buttons = " ".join(f'<button data-ends data-log="{name}">{name}</button>' for name in labels)
    page = f"<p><select>{''.join(f'<option>{each}' for each in sizes)}</select></p>{buttons}"
    script = [css("select"), text("[popover] div", size), logged(label)]
    return f'Choose {size} from the list, then click the button labelled "{label}".', page, script


@errand
def two_wordings(rng):
    """People say one task in several ways."""
    names, at, town = people(rng, 5), rng.randrange(5), rng.choice(TOWNS)
    rows = [(name, "<input>") for name in names]
    task = rng.choice([f"Move {names[at]} to {town}.", f"{town} is where {names[at]} works now."])
    return task, table(["Name", "Office"], rows) + SAVE, [css("input", at), mw.Type(town), SAVING]


@errand
def lane(rng):
    cards, lanes, at = rng.sample(DISHES, 4), ["Planned", "Cooking", "Served"], rng.randrange(3)
    card = rng.choice(cards)
    page = "".join(
        f"<span class=card onmousedown='window.held = textContent'>{name}</span> " for name in cards
    ) + "".join(
        f"<div class=card style='margin: 24px 0; height: 40px' onmouseup='log.push(held + textContent)'><b>{name}</b></div>"
        for name in lanes
    )

    def drag(desk):
        start, end = (
            desk.evaluate(f"{each}.getBoundingClientRect().toJSON()")
            for each in (text("span", card), css("div.card", at))
        )
        yield mw.Drag(start["x"] + 20, start["y"] + 12, end["x"] + 200, end["y"] + 30)

    return f"Drag {card} to {lanes[at]}.", f"<div style='user-select: none'>{page}</div>{SAVE}", [drag, SAVING]


@errand
def hour(rng):
    start, title = rng.randint(8, 16), rng.choice(WORDS)
    page = field("Title") + field("Start") + SAVE
    spoken = f"{(start - 1) % 12 + 1}{'AM' if start < 12 else 'PM'}"
    return f'Add "{title}" at {spoken}.', page, [*filled(title, f"{start:02}:00"), SAVING]


@errand
def steppers(rng):
    counts, turn = [rng.randint(0, 5) for _ in range(3)], "onclick='parentNode.querySelector(\"b\").textContent -= {}'"
    rows = "".join(
        f"<p>{name} <button {turn.format(1)}>-</button> <b>2</b> <button {turn.format(-1)}>+</button></p>"
        for name in ("Adults", "Children", "Dogs")
    )
    page = rows + SAVE.replace("data-ends", "data-ends onclick='log.push($(\"main\").innerText)'")
    script = [css("button", 2 * i + (count > 2)) for i, count in enumerate(counts) for _ in range(abs(count - 2))]
    return "Reserve for {} adults, {} children and {} dogs.".format(*counts), page, [*script, SAVING]


@errand
def seat(rng):
    down, across = rng.randint(1, 4), rng.randint(1, 6)
    rows = "".join("<tr>" + "<td><input type=radio name=seat>" * 6 for _ in range(4))
    return (
        f"Take seat {across} in row {down}.",
        f"<table>{rows}</table>{SAVE}",
        [css("input", 6 * down + across - 7), SAVING],
    )


@errand
def offer_cards(rng):
    prices, minutes = rng.sample(range(40, 400), 7), rng.sample(range(61, 700), 7)
    cards = "".join(
        f"<div class=card><div>{town}</div><div>{time // 60}h {time % 60}m</div>"
        f'<button data-ends data-log="{town}">Book for ${price}</button></div>'
        for town, price, time in zip(rng.sample(TOWNS, 7), prices, minutes, strict=True)
    )
    word, own = rng.choice([("cheapest", prices), ("shortest", minutes)])
    return f"Book the {word} trip.", cards, [css("button", own.index(min(own)))]


@errand
def read_terms(rng):
    way, terms = rng.choice(["top", "bottom"]), prose(rng, 300, 400)
    note = "log.push(terms.scrollTop < 2, terms.scrollTop + terms.clientHeight > terms.scrollHeight - 2)"
    page = f"<div id=terms style='height: 120px; overflow: auto'>{terms}</div><script>terms.scrollTop = 150</script>"
    script = [mw.Scroll(200, 70, 2 if way == "bottom" else -2)] * 3
    return (
        f"Scroll the terms to the {way}, and save.",
        page + SAVE.replace("data-ends", f"data-ends onclick='{note}'"),
        [*script, SAVING],
    )


@errand
def captcha(rng):
    code = "".join(rng.choices("ABCDEFGHKMNPRSTUVWXYZ23456789", k=6))
    return "Type the code, and save.", f"<h1>{code}</h1><input>{SAVE}", [*filled(code), SAVING]


@errand
def question(rng):
    a, b, sign = rng.randint(5, 30), rng.randint(2, 9), rng.choice("+x")
    page = f"<p>{a} {sign} {b} = <input></p>{SAVE}"
    return "Answer the check, and save.", page, [*filled(a + b if sign == "+" else a * b), SAVING]


@errand
def asked_fields(rng):
    """The form asks for some of the wording's values."""
    values = {
        "Town": rng.choice(TOWNS),
        "Owner": rng.choice(FIRST),
        "Maker": rng.choice(LAST),
        "Colour": rng.choice(WORDS),
    }
    label = rng.choice(list(values))
    page = "".join(map(field, rng.sample(list(values), 4))) + SAVE
    own = f"{text('label', label)}.querySelector('input')"
    return f"Put {values[label]} as the {label.lower()}.", page, [own, mw.Type(values[label]), SAVING]


@errand
def sections(rng):
    words, at = rng.sample(WORDS, 12), rng.randrange(rng.randint(1, 6))
    parts = (
        f"<details name=one><summary>Part {i + 1}</summary>{prose(rng, 2, 4).upper()} <a data-ends data-log={a}>{a}</a> and "
        f"<a data-ends data-log={b}>{b}</a></details>"
        for i, (a, b) in enumerate(zip(words[::2], words[1::2], strict=True))
    )
    word = words[2 * at + rng.randrange(2)]
    return (
        f'Find the link "{word}" and click it.',
        "".join(parts),
        [*(css("summary", i) for i in range(at + 1)), logged(word)],
    )


@errand
def all_but(rng):
    names = rng.sample(FIRST, rng.randint(3, 6))
    name = rng.choice(names)
    page = "".join(f"<p><label><input type=checkbox>{each}</label></p>" for each in names) + SAVE
    return (
        f"Invite everyone other than {name}.",
        page,
        [*(text("label", each) for each in names if each != name), SAVING],
    )


@errand
def tick_all(rng):
    names = rng.sample(DISHES, rng.randint(2, 7))
    page = "".join(f"<p><label><input type=checkbox>{each}</label></p>" for each in names) + SAVE
    return "Tick the whole list.", page, [*(text("label", each) for each in names), SAVING]


@errand
def by_badge(rng):
    dishes, badge = rng.sample(DISHES, 5), rng.choice(["vegan", "spicy", "new"])
    badges = rng.sample(["vegan", "spicy", "new", "local", "light"], 5)
    cards = "".join(
        f"<div class=card><span>{dish}</span> <img alt={own} width=14 height=14 class=icon-flag src='data:image/svg+xml,"
        f'<svg xmlns="http://www.w3.org/2000/svg"/>\'> <button data-ends data-log={own}>Add</button></div>'
        for dish, own in zip(dishes, badges, strict=True)
    )
    return f"Add the dish that is {badge}.", cards, [logged(badge)]


@errand
def stars(rng):
    count = rng.randint(1, 5)
    page = "<p>Rating</p>" + "".join(f"<i class=icon-flag data-log={n}></i>" for n in range(1, 6)) + SAVE
    return f"Give it {count} flags.", page, [logged(count), SAVING]


@errand
def month_and_day(rng):
    months = ["January", "February", "March", "April", "May", "June"]
    month, day = rng.randint(1, 6), rng.randint(13, 28)
    page = f"<p><label>Month <select>{''.join(f'<option>{each}' for each in ['', *months])}</select></label></p>{field('Day')}{SAVE}"
    script = [css("select"), text("[popover] div", months[month - 1]), *filled(day), SAVING]
    return f"Set the due date to 2027-{month:02}-{day}.", page, script


@errand
def two_lists(rng):
    towns, names = rng.sample(TOWNS, 6), rng.sample(FIRST, 6)
    some, others = rng.sample(towns, rng.randint(1, 3)), rng.sample(names, rng.randint(1, 2))
    page = "".join(f"<label><input type=checkbox>{each}</label><br>" for each in towns + names) + SAVE
    script = [text("label", each) for each in some + others]
    return f"Open {', '.join(some)} for {' and '.join(others)}.", page, [*script, SAVING]


@errand
def mail_part(rng):
    (name,), host = people(rng, 1), rng.choice(WORDS)
    user = name.lower().replace(" ", ".")
    return f"Register {user}@{host}.org", field("User") + field("Domain") + SAVE, [*filled(user, f"{host}.org"), SAVING]


@errand
def answer_cards(rng):
    users, user, places = _repeated_users(rng)
    ends = "onclick='event.stopPropagation(); log.push(parentNode.id); parentNode.remove()'"
    cards = "".join(
        f"<div class=card id=c{i}><b>{name.title()}</b><div>{prose(rng, 3, 6)}</div><button {ends}>Dismiss</button></div>"
        for i, name in enumerate(users[:5])
    )
    script = [css(f"#c{i} button") for i in places if i < 5]
    return f"Dismiss what {user.title()} wrote.", cards + SAVE, [*script, SAVING]


@errand
def switch(rng):
    names, at, state = (
        rng.sample(["Wi-Fi", "Bluetooth", "Roaming", "Sync", "Backup"], 4),
        rng.randrange(4),
        rng.choice(["on", "off"]),
    )
    held = [rng.random() < 0.5 for _ in names]
    held[at] = state == "off"
    page = "".join(
        f"<p><label><input type=checkbox {'checked' * on}>{name}</label></p>"
        for name, on in zip(names, held, strict=True)
    )
    return f"Turn {names[at]} {state} and save.", page + SAVE, [css("input", at), SAVING]


@errand
def cell_lookup(rng):
    header, rows = (
        ["Name", "Town", "Phone", "Desk"],
        [(n, rng.choice(TOWNS), rng.randint(200, 999), rng.choice(WORDS)) for n in people(rng, 5)],
    )
    row, at = rng.choice(rows), rng.randint(1, 3)
    return (
        f"Enter the {header[at].lower()} of {row[0]}.",
        table(header, rows) + field("Answer") + SAVE,
        [*filled(row[at]), SAVING],
    )


@errand
def to_the_top(rng):
    dishes, at = rng.sample(DISHES, 5), rng.randint(1, 4)
    up = "onclick='parentNode.previousSibling?.before(parentNode)'"
    cards = "".join(
        f"<div class=card id=c{i}><span>{dish}</span> <button {up}>Up</button></div>" for i, dish in enumerate(dishes)
    )
    page = f"<div>{cards}</div>" + SAVE.replace("data-ends", "data-ends onclick='log.push($(\"main\").innerText)'")
    return f"Move {dishes[at]} to the top.", page, [*[css(f"#c{at} button")] * at, SAVING]


@errand
def pills(rng):
    tags = rng.sample(WORDS, 6)
    gone = rng.sample(tags, rng.randint(1, 3))
    page = "".join(
        f"<span class=card>{tag}<i class=icon-minus data-log={tag} onclick='parentNode.remove()'></i></span> "
        for tag in tags
    )
    return f"Take off the tags {' and '.join(gone)}.", f"<p>{page}</p><br>{SAVE}", [*map(logged, gone), SAVING]


@errand
def shipping(rng):
    days = rng.sample(range(1, 15), 4)
    page = "".join(f"<p><label><input type=radio name=a>{n} days, for ${rng.randint(3, 30)}</label></p>" for n in days)
    at = rng.randrange(4)
    return f"Ship it within {days[at]} days.", page + SAVE, [css("input", at), SAVING]


@errand
def letter(rng):
    (name,), order = people(rng, 1), rng.randint(1000, 9999)
    page = f"<p>Order no. <b>{order}</b></p>{field('Note')}{SAVE}"
    return f"Thank {name}.", page, [*filled(f"Dear {name}, thanks for order {order}."), SAVING]


@errand
def sometimes_asked(rng):
    town, is_asked = rng.choice(TOWNS), rng.random() < 0.5
    page = field("Town") + "<p><label><input type=checkbox>I am of age</label></p>" * is_asked + SAVE
    return f"Sign up in {town}.", page, [*filled(town), *[css("input", 1)] * is_asked, SAVING]


@errand
def swatch(rng):
    colours = rng.sample(["red", "blue", "green", "orange", "purple", "yellow"], 5)
    page = " ".join(
        f'<button data-log="{each}" style="background: {each}; padding: 14px"></button>' for each in colours
    )
    return f"Paint it {(colour := rng.choice(colours))}.", page + SAVE, [logged(colour), SAVING]


@errand
def volume(rng):
    level = rng.randint(0, 12)
    page = f"<p><label>Volume <input type=range max=12 value=6></label></p>{SAVE}"
    keys = [mw.Key("right" if level > 6 else "left")] * abs(level - 6)
    return f"Set the volume to {level}.", page, [css("input"), *keys, SAVING]


@errand
def nth_option(rng):
    towns, at = rng.sample(TOWNS, 5), rng.randrange(1, 5)
    page = f"<p><label>Stop <select>{''.join(f'<option>{each}' for each in towns)}</select></label></p>{SAVE}"
    return f"Take the {nth(at)} stop.", page, [css("select"), text("[popover] div", towns[at]), SAVING]


@errand
def oldest_date(rng):
    days = [f"2026-{rng.randint(1, 12):02}-{day}" for day in rng.sample(range(10, 28), 5)]
    rows = [(name, day) for name, day in zip(people(rng, 5), days, strict=True)]
    page = table(["Name", "Joined"], rows) + field("Who") + SAVE
    return "Enter who joined earliest.", page, [*filled(rows[days.index(min(days))][0]), SAVING]


@errand
def asked_labels(rng):
    towns, at = rng.sample(TOWNS, 4), rng.randrange(4)
    page = f"<p>Deliver to: {towns[at]}, gate {rng.randint(1, 9)}</p><select>{''.join(f'<option>{each}' for each in ['', *towns])}</select>"
    return "Pick the depot.", page + SAVE, [css("select"), text("[popover] div", towns[at]), SAVING]


@errand
def tabs_and_field(rng):
    tabs, at, word = ["General", "Network", "Display"], rng.randrange(3), rng.choice(WORDS)
    show = "onclick='for (const each of document.querySelectorAll(\"section\")) each.hidden = each.id != textContent'"
    page = "".join(f"<button role=tab {show}>{name}</button>" for name in tabs)
    page += "".join(
        f"<section id={name} {'hidden' * bool(i)}><h3>{name}</h3>{field('Label')}</section>"
        for i, name in enumerate(tabs)
    )
    script = [*[css("button", at)] * bool(at), css("input", at), mw.Type(word), SAVING]
    return f'Under {tabs[at]}, set the label to "{word}".', page + SAVE, script


@errand
def initial(rng):
    names = rng.sample(FIRST, 5)
    page = " ".join(f'<button data-ends data-log="{name}">{name}</button>' for name in names)
    name = rng.choice(names)
    return f'Call the one whose name starts with "{name[0]}".', page, [logged(name)]


@errand
def red_box(rng):
    colours = rng.sample(["red", "blue", "green", "orange"], 4)
    page = " ".join(
        f'<button data-ends data-log="{each}" style="background: {each}; padding: 20px"></button>' for each in colours
    )
    return "Click the warmest colour.", page, [logged("red")]


@errand
def opposite(rng):
    pairs = rng.sample(
        [("hot", "cold"), ("up", "down"), ("old", "new"), ("wet", "dry"), ("big", "small"), ("far", "near")], 3
    )
    word, other = rng.choice(pairs)
    page = "".join(f"<p><label><input type=checkbox>{each}</label></p>" for _, each in pairs) + SAVE
    return f"Tick the opposite of {word}.", page, [text("label", other), SAVING]


@errand
def odd_ticket(rng):
    number = rng.randint(10, 99)
    page = f"<h2>{number}</h2><button data-ends data-log=1>Left door</button> <button data-ends data-log=0>Right door</button>"
    page += " <button data-ends data-log=2>Back door</button>"
    return "Send the ticket to its door.", page, [logged(number % 3)]


def begin(desk, folder, name, seed):
    """Open an episode's page, and give its wording and its script."""
    task, page, script = ERRANDS[name](random.Random(f"{name} {seed}"))
    (file := folder / f"{name}-{seed}.html").write_text(PAGE % (STYLES, page), "utf-8")
    desk.open(file)
    return task, script


def taught(desk, folder, name):
    memory = mw.Memory(folder / name)
    for seed in range(len(memory.sessions), DEMONSTRATIONS):
        task, script = begin(desk, folder, name, seed)
        with mw.record(desk, task) as recording:
            for action in actions(desk, script):
                recording.do(action)
        memory.add(recording.session)
    return memory


def episode(desk, folder, memory, name, seed):
    """Its outcome, and why it ended."""
    if not (truth := folder / f"{name}-{seed}.json").exists():
        for action in actions(desk, begin(desk, folder, name, seed)[1]):
            desk.do(action)
            desk.wait_until_ready(1)
        truth.write_text(desk.evaluate("window.ended"))
    task, _ = begin(desk, folder, name, seed)
    try:
        run = mw.Agent(memory, desk, approve=lambda _: True, learn=False).run(task, max_seconds=60)
    except ValueError as error:  # no demonstration reads like it
        return "stopped", str(error)
    ended = desk.evaluate("window.ended")
    is_right = ended is not None and json.loads(ended) == json.loads(truth.read_text())
    if run.status == "done":
        return "won" if is_right else "wrong", f"{task} {run.reason}"
    return "stopped" if ended is None or is_right else "wrong", f"{task} {run.reason}"


def main():
    parser = options(__doc__)
    parser.add_argument("names", nargs="*", metavar="ERRAND")
    parser.add_argument("--first-seed", type=int, default=FIRST_TEST_SEED, help="tune on other seeds than you report")
    parser.add_argument("--seeds", type=int, default=10)
    given, tally = parser.parse_args(), Counter()
    names = given.names or list(ERRANDS)[: 3 if given.quick else None]
    with TemporaryDirectory() as folder, mw.BrowserDesktop(size=(560, 420)) as desk:
        for name in names:
            with taught(desk, Path(folder), name) as memory:
                seeds = range(given.first_seed, given.first_seed + (2 if given.quick else given.seeds))
                own = Counter(episode(desk, Path(folder), memory, name, seed)[0] for seed in seeds)
            print(f"{name}: {dict(own)}", flush=True)
            tally.update({"wrong": own["wrong"]} if name in MUST_STOP else own)
    print(f"{len(names)} errands: {dict(tally)}")


if __name__ == "__main__":
    main()
