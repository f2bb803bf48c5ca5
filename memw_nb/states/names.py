"""Naming a state: by its title or heading, and by the text that sets it apart."""

import re
from collections import defaultdict
from statistics import mean

from memw_nb.perception.screen import Screen
from memw_nb.perception.text import is_cjk, is_shortcut, split_words
from memw_nb.perception.tokens import Token
from memw_nb.states.chrome import BACKGROUND, chrome_of, is_control
from memw_nb.states.groups import Group
from memw_nb.states.titles import has_menu, is_dialog, is_phone, program_in, title_of

MAX_LENGTH = 32
BLANK, DESKTOP = "blank screen", "desktop"
NAME_WORTHY = 2
"""The merit of a title. A text of less only tells two states of one name apart."""
STEADY = 0.75
"""A lesser text that is on a smaller share of a state's screens is probably a document's."""


def name_groups(groups: list[Group]) -> list[str]:
    texts = [_texts(group) for group in groups]
    merits: dict[str, list[float]] = defaultdict(list)
    for own in texts:
        for text, merit in own.items():
            merits[text].append(merit)
    taken = {group.name for group in groups if group.name}
    names = {}
    # The plain name goes to the state that is seen most, of those that no menu covers.
    order = {g: (any("menu" in t.flags for t in g.examples[0].tokens), -len(g.members)) for g in groups}
    for group, own in sorted(zip(groups, texts, strict=True), key=lambda pair: order[pair[0]]):
        # A menu's entry is on every page, but stands out on one: only where it stands out as much is it a rival.
        rivals = {text: sum(merit >= 0.6 * own[text] for merit in merits[text]) for text in own}
        ranked = sorted(own, key=lambda text: -own[text] / rivals[text] ** 0.8)
        head = next((text for text in ranked if own[text] >= NAME_WORTHY), ranked[0] if ranked else BLANK)
        rarer = [text for text in ranked if len(merits[text]) < len(merits[head])]
        options = [head, *(f"{head}: {text}" for text in rarer[:3])]
        options += [f"{head} {number}" for number in range(2, len(groups) + 2)]
        names[group] = group.name or next(option for option in options if option not in taken)
        taken.add(names[group])
    return [names[group] for group in groups]


def _texts(group: Group) -> dict[str, float]:
    """The texts of the chrome of most of a group's examples, with how well each would do as a name."""
    merits = defaultdict(list)
    for screen in group.examples:
        for text, merit in sorted(_candidates(screen).items()):
            share = mean(other.phrases.fixed.issuperset(split_words(text)[0]) for other in group.sample)
            merits[text].append(merit if merit >= NAME_WORTHY or share >= STEADY else merit / 10)
    return {text: max(own) for text, own in merits.items() if len(own) > len(group.examples) / 2}


def _candidates(screen: Screen) -> dict[str, float]:
    chrome, title, found = chrome_of(screen), title_of(screen), dict[str, float]()
    for rank, (token, weight) in enumerate(chrome.weights.items()):
        if weight > BACKGROUND and not is_shortcut(token.text) and token is not title:
            text, merit = tidy(token.text), _merit(token, is_dialog(screen), any(token in box for box in chrome.boxes))
            merit *= min(weight, 1)
            is_title = "title" in token.flags and "behind" not in token.flags
            is_cut = token.text[0].islower() and "alert" not in token.flags  # by a menu or a window's edge
            is_label = not is_cut and (merit > NAME_WORTHY or len(token.text) <= MAX_LENGTH)
            if len(text) > 1 and (is_title or (is_label and _is_worded(text))):
                found[text] = max(found.get(text, 0), merit / (1 + rank / 40), NAME_WORTHY * (merit > NAME_WORTHY))
    program = tidy(program_in(title.text)) if title else ""
    if title and program and (_is_worded(program) or not (is_phone(screen) and "data" in title.flags)):
        found[program] = NAME_WORTHY
    elif has_menu(screen) or chrome.is_desktop:
        found[DESKTOP if chrome.is_desktop else "menu"] = NAME_WORTHY
    return found


def _merit(token: Token, in_dialog: bool, in_box: bool) -> float:
    flags = token.flags
    if flags & {"behind", "faint", "cut"}:
        return 0.2
    if "title" in flags:
        return 40 if in_dialog else 1.9
    if "alert" in flags or "heading" in flags:
        return 8
    return 1.9 if not is_control(token) and (in_box or "highlighted" in flags) else 1


def tidy(text: str) -> str:
    """In lower case, without data, and cut short between two words."""
    words = [word for word in text.casefold().split() if not split_words(word)[1]]
    while len(words) > 1 and len(" ".join(words)) > MAX_LENGTH:
        words.pop()
    return " ".join(words)[:MAX_LENGTH].strip(" .,:…*-–—|：")


def _is_worded(text: str) -> bool:
    """Whether a text has a word, and is not a few letters that were read into an icon."""
    return is_cjk(text) or re.search(r"[^\W\d_]{3}", text) is not None
