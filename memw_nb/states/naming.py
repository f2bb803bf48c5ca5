"""Naming a state by the text that sets it apart."""

from collections import Counter, defaultdict

from memw_nb.perception.phrases import DATA_WEIGHT
from memw_nb.perception.text import is_shortcut, split_words
from memw_nb.perception.tokens import Token
from memw_nb.states.groups import Group

MAX_LENGTH = 32


def name_groups(groups: list[Group]) -> list[str]:
    texts = [_texts(group) for group in groups]
    merits: dict[str, list[float]] = defaultdict(list)
    for own in texts:
        for text, merit in own.items():
            merits[text].append(merit)
    taken = {group.name for group in groups if group.name}
    names = []
    for group, own in zip(groups, texts, strict=True):
        # A menu's entry is on every page, but stands out on one: only where it stands out as much is it a rival.
        rivals = {text: sum(merit >= 0.6 * own[text] for merit in merits[text]) for text in own}
        ranked = sorted(own, key=lambda text: -own[text] / rivals[text] ** 0.8) or ["blank screen"]
        options = [
            ranked[0],
            *(f"{ranked[0]}: {text}" for text in ranked[1:4] if len(merits[text]) < len(merits[ranked[0]])),
        ]
        options += [f"{ranked[0]} {number}" for number in range(2, len(groups) + 2)]
        names.append(group.name or next(option for option in options if option not in taken))
        taken.add(names[-1])
    return names


def _texts(group: Group) -> dict[str, float]:
    """The texts on most of a group's screens, with how well each would do as a name."""
    counts: Counter[str] = Counter()
    merit: dict[str, float] = {}
    for screen in group.sample[:12]:
        phrases, seen = screen.phrases, set()
        for rank, (token, weight) in enumerate(zip(phrases.tokens, phrases.weights, strict=True)):
            if weight > DATA_WEIGHT and not is_shortcut(token.text) and len(text := _tidy(token.text)) > 1:
                seen.add(text)
                merit[text] = max(merit.get(text, 0), _merit(token, screen.dialog is not None) / (1 + rank / 40))
        counts.update(sorted(seen))
    return {text: merit[text] for text, count in counts.items() if count > len(group.sample[:12]) / 2}


def _merit(token: Token, has_dialog: bool) -> float:
    flags = token.flags
    if flags & {"behind", "faint"}:
        return 0.2
    if "content" in flags and "alert" not in flags:
        return 1.2 if "heading" in flags else 0.2
    if "title" in flags:
        return 12 if has_dialog else 2
    if "alert" in flags or "heading" in flags:
        return 8
    return (2 if "highlighted" in flags else 1) * (0.5 if len(token.text) > MAX_LENGTH else 1)


def _tidy(text: str) -> str:
    words = [word for word in text.casefold().split() if not split_words(word)[1]]
    while len(words) > 1 and len(" ".join(words)) > MAX_LENGTH:
        words.pop()
    return " ".join(words)[:MAX_LENGTH].strip(" .:…*-：")
