"""A made-up program: pages of controls, and where each button leads."""

from dataclasses import dataclass, field
from random import Random

SYLLABLES = [c + v for c in ["", *"bdfgklmnprstvz", "ch", "st", "tr"] for v in ["a", "e", "i", "o", "u", "an", "er"]]
EXITS = ("button", "nav", "icon")


def word(chance: Random) -> str:
    return "".join(chance.choices(SYLLABLES, k=chance.choice([1, 2, 2, 3, 3]))).ljust(2, "k")


def phrase(chance: Random, least: int = 1, most: int = 2) -> str:
    return " ".join(word(chance) for _ in range(chance.randint(least, most))).capitalize()


def datum(chance: Random) -> str:
    number = chance.randrange(10 ** chance.randint(1, 5))
    return chance.choice([phrase(chance), word(chance), str(number), f"{word(chance)}{number}", f"{word(chance)}.txt"])


def labels(chance: Random, count: int) -> list[str]:
    """Distinct, and often much alike, as Save and Save as are."""
    found: dict[str, None] = {}
    stem, numbered = phrase(chance, 1, 1), chance.random() < 0.08
    while len(found) < count:
        like = chance.choice([stem, f"{stem} {word(chance)}"]) if chance.random() < 0.25 else phrase(chance)
        found[f"{stem} {len(found) + 1}" if numbered else like] = None
    return list(found)


@dataclass(eq=False)
class Control:
    role: str
    """"button", "nav", "icon", "field", "text"; or, with options, "boxes", "list", "table", "buttons", "prose"."""
    label: str = ""
    options: list[str] = field(default_factory=list)
    varies: bool = False
    """Whether its label or its options are others each time."""
    leads_to: "Page | str | None" = None
    """A page, "back" or "stay". It is settled when a task first uses it."""
    shape: bytes = b""
    """An icon's strokes. Of "buttons", the first is then an icon, although a task may call it by its name."""


@dataclass(eq=False)
class Page:
    style: str
    """"page", "dialog" or "menu"."""
    heading: str
    controls: list[Control]

    def having(self, *roles: str) -> list[Control]:
        return [control for control in self.controls if control.role in roles]


class Program:
    """A window with a title and a bar of pages or menus; or else a bare page, whose content may differ each time."""

    def __init__(self, chance: Random) -> None:
        self.chance, self.is_bare = chance, chance.random() < 0.4
        self.title, self.status, self.has_menus = phrase(chance), phrase(chance), chance.random() < 0.35
        self.shows_the_task = self.is_bare and chance.random() < 0.7
        self.is_scattered = self.is_bare and chance.random() < 0.5
        self.small_words = [word(chance)[:3] for _ in range(3)]
        self.verbs = [word(chance) for _ in range(6)]
        self.buttons = labels(chance, 4)
        self.bar = [] if self.is_bare else [Control("nav", name) for name in labels(chance, chance.randint(2, 6))]
        self.bar += [] if self.is_bare else [self._icon() for _ in range(chance.choice([1, 1, 3, 5]))]
        self.home = self.page("page")
        answers = [Control("button", name) for name in labels(chance, chance.randint(1, 3))]
        self.popup = Page("dialog", phrase(chance), [Control("text", phrase(chance, 3, 6)), *answers])
        self.popup_rate = chance.choice([0, 0.1, 0.1, 0.6])
        self.dismissal, self.popup_takes_focus = chance.choice(answers), chance.random() < 0.5

    def page(self, style: str) -> Page:
        chance = self.chance
        if style == "menu":
            return Page(style, "", [Control("button", name) for name in labels(chance, chance.randint(2, 8))])
        controls, named = [], chance.random() < (0.5 if self.is_bare else 0.95)
        for name in labels(chance, chance.choice([0, 0, 1, 1, 2, 3, 4])):
            controls.append(Control("field", name if named else ""))
        shares = {"boxes": 0.3, "list": 0.2, "table": 0.4 * (style == "page" and not self.is_bare)}
        shares |= {"buttons": 0.25 if self.is_bare else 0.05, "prose": 0.25 if self.is_bare else 0.03}
        for role in (role for role, share in shares.items() if chance.random() < share):
            options = labels(chance, chance.randint(5, 32) if role == "table" else chance.randint(2, 6))
            varies = role == "prose" or (self.is_bare and chance.random() < 0.7)
            drawn = chance.randbytes(128) if role == "buttons" and chance.random() < 0.4 else b""
            controls.append(Control(role, phrase(chance) if named else "", options, varies and not drawn, shape=drawn))
        for _ in range(chance.choice([0, 0, 1, 2, 4])):
            controls.append(Control("text", phrase(chance, 1, 4), varies=chance.random() < 0.2 + 0.6 * self.is_bare))
        chance.shuffle(controls)
        names = labels(chance, chance.choice([1, 1, 2, 2, 3]))
        names = list(dict.fromkeys(chance.choice(self.buttons) if chance.random() < 0.4 else name for name in names))
        controls += [Control("button", name, varies=self.is_bare and chance.random() < 0.03) for name in names]
        controls += [self._icon()] if chance.random() < 0.25 else []
        return Page(style, "" if self.is_bare and chance.random() < 0.7 else phrase(chance), controls)

    def follow(self, stack: list[Page], control: Control) -> list[Page]:
        """The pages that are open, from back to front, after a control is used."""
        if control.leads_to is None:
            control.leads_to = self._destination(stack[-1], control)
        goal, beneath = control.leads_to, [page for page in stack if page.style != "menu"]
        if isinstance(goal, Page):
            return [goal] if goal.style == "page" else [*(page for page in beneath if page is not goal), goal]
        return stack[:-1] if goal == "back" and len(stack) > 1 else stack

    def _destination(self, page: Page, control: Control) -> Page | str:
        ways = {
            "page": {"page": 3, "dialog": 3, "stay": 4},
            "dialog": {"back": 6, "dialog": 2, "page": 1, "stay": 1},
            "menu": {"dialog": 6, "back": 3, "page": 1},
        }[page.style]
        ways = {"menu" if self.has_menus else "page": 1} if control.role == "nav" else ways
        (way,) = self.chance.choices(list(ways), list(ways.values()))
        return way if way in ("back", "stay") else self.page(way)

    def _icon(self) -> Control:
        return Control("icon", shape=self.chance.randbytes(128))
