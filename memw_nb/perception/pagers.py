"""The controls that turn a list's pages, and the count of records that the page states."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from memw_nb.perception.boxes import holds
from memw_nb.perception.glyphs import colour_flags
from memw_nb.perception.layers import top_layer
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token, face, in_lines
from memw_nb.perception.words import colours, read_whole, words_in
from memw_nb.sessions.tree import is_whole

WIDEST_GAP = 6
"""Between a pager's controls, in heights of a line."""
OTHER_COLOUR = 60
"""How far, of 255, the paper or the ink of the present page's number is from that of the others."""
_WAYS = {
    "first": r"[«≪⏮]|\|<|<<|first|erste|premi[eè]re|primera|首页",
    "last": r"[»≫⏭]|>\||>>|last|letzte|derni[eè]re|[uú]ltima|尾页|末页",
    "previous": r"[<‹←❮◀]|prev(ious)?|newer|zurück|vorherige|précédente?|anterior|назад|上一[页頁]|前へ",
    "next": r"[>›→❯▶]|next|older|weiter|nächste|suivante?|siguiente|próxima|далее|下一[页頁]|次へ",
    "more": r"(load|show) more( \w+)?|mehr laden|加载更多",
}
_COUNT = r"(\d{1,3}(?:[,.\s]\d{3})+|\d+)(?![\d+%]|[.,:/-]\d)"
_RANGE = re.compile(
    rf"(?<![\d.,/-])([1-9]\d*) ?(?:[-–—~]|[^\W\d]{{1,3}}) ?([1-9]\d*)( ?/ ?|\W*[^\W\d]\D{{0,16}}){_COUNT}"
)
_PAGE = re.compile(
    r"(?i)(?:^|page |seite |página |第 ?)(\d+) ?(?:/|[^\W\d]{2,3}) ?(\d+)(?: pages?| ?页)?(?: |$)(?!\w+ed\b)"
)
_RECORDS = re.compile(rf"(?i)^{_COUNT} (?:total )?(?:rows?|records?|results?|entries)\b(?! (?:per|selected|\w+ed)\b)")
_ANY_COUNT = re.compile(rf"(?:([^\W\d]\D{{0,14}}))?{_COUNT}(\D{{0,24}})")
_NO_COUNT = re.compile(r"(?i)pag|seite|页|select|show|^of\b|/|about|over|more|least|many|~|[$€£¥]")


@dataclass(frozen=True)
class Pager:
    """A control is None if it is missing or disabled, or if the page is at that end."""

    next: Token | None = None
    """An arrow, the following page's number, or a "load more"."""
    previous: Token | None = None
    first: Token | None = None
    page: int | None = None
    total: int | None = None
    """How many records the page says there are."""


def pager_of(scene: Scene) -> Pager | None:
    """The pager of the top layer. A page that only states a count of records gives one without controls."""
    lines = [_in_pieces(scene, line) for line in in_lines(_outside_records(scene))]
    runs = [_numbers(scene, line) for line in lines]
    if sum(len(run) > 1 for run in runs) > 2:  # a calendar
        return None
    found = [(len(run), i, pager) for i, run in enumerate(runs) if (pager := _pager_in(scene, lines[i], run))]
    found = found if len(found) <= 2 else [each for each in found if each[0] or each[2].page]  # an arrow on each card
    plain = [[t for t in line if t.kind == "text" and not t.flags & {"value", "link"}] for line in lines]
    texts = (text for line in plain for text in (*_phrases(line), *(token.text for token in line)))
    stated = _only(total for text in texts if (total := _stated(text)) is not None)
    if not found:
        return None if stated is None else Pager(total=stated)
    pager = max(found, key=lambda each: each[:2])[2]
    return pager if pager.total is not None else replace(pager, total=stated)


def _outside_records(scene: Scene) -> list[Token]:
    """The top layer's tokens outside tables. A last row that is filled unlike the one before may be a pager."""
    taken: set[Token] = set()
    for table in scene.layout.tables:
        filled = [[bool(cell.tokens) for cell in row] for row in table.rows[-2:]]
        rows = table.rows if table.header and filled[:1] == filled[-1:] else table.rows[:-1]
        taken |= {token for row in (table.header, *rows) for cell in row for token in cell.tokens}
    rest = (token for token in top_layer(scene) if token not in taken)
    return [token for token in rest if token.kind != "field" and not token.flags & {"menu", "notification"}]


def _in_pieces(scene: Scene, line: list[Token]) -> list[Token]:
    """A line with a token for each link: from pixels, several may be read as one text, and a digit as a picture."""
    if is_whole(scene.frame.tree):
        return line
    pieces: list[Token] = []
    for token in line:
        links = [word.isdecimal() or bool(_way(word)) for word in token.text.split()]
        if token.kind in ("icon", "checkbox") and not token.text and len(line) > 2:
            text = read_whole(scene.pixels, token).text
            pieces.append(replace(token, text=text if text.isdecimal() or not text.isalnum() else ""))
        elif 1 < len(links) < 2 * sum(links) and not _stated(token.text):
            pieces += words_in(scene.pixels, token)
        else:
            pieces.append(token)
    return pieces


def _way(text: str) -> str | None:
    """The key of `_WAYS` that a label means, or None. Its words count before the arrows beside them."""
    words = re.sub(r"(?i)\b(go to|the|page|seite|página)\b|[^\w\s]", "", text).strip()
    return next((way for way, said in _WAYS.items() if re.fullmatch(said, words or text.strip(), re.IGNORECASE)), None)


def _number(token: Token) -> int | None:
    match = re.fullmatch(r"(?i)(?:page )?([1-9]\d{0,5})", token.text)
    return int(match[1]) if match and "value" not in token.flags else None


def _are_near(scene: Scene, a: Token, b: Token) -> bool:
    return b.box[0] - a.box[2] <= WIDEST_GAP * scene.phrases.unit


def _numbers(scene: Scene, line: list[Token]) -> dict[int, Token]:
    """The longest run of rising numbers with no word between them, if it counts on by ones or is a lone 1."""
    runs: list[dict[int, Token]] = [{}]
    for before, token in zip([None, *line], line, strict=False):
        number, is_word = _number(token), token.kind != "icon" and any(map(str.isalnum, token.text))
        breaks = number <= max(runs[-1], default=0) if number else is_word
        if breaks or (before and not _are_near(scene, before, token)):
            runs.append({})
        runs[-1] |= {number: token} if number else {}
    runs = [run for run in runs if list(run) == [1] or any(b == a + 1 for a, b in pairwise(run))]
    runs = [run for run in runs if len(run) == 1 or any(_is_control(scene, token) for token in run.values())]
    return max(runs, key=len, default={})


def _is_control(scene: Scene, token: Token) -> bool:
    is_plain = token.kind == "text" and is_whole(scene.frame.tree) and "link" not in token.flags
    return not is_plain and "disabled" not in token.flags


def _present(scene: Scene, numbers: dict[int, Token]) -> int | None:
    """The present page's number: the one that is marked, or is no link, or has other colours than the rest."""
    marked = _only(number for number, token in numbers.items() if token.flags & {"current", "selected", "ticked"})
    marked = marked or _only(number for number, token in numbers.items() if not _is_control(scene, token))
    marked = marked or _only(n for n, token in numbers.items() if "highlighted" in token.flags or len(numbers) == 1)
    if marked or len(numbers) < 3 or not holds((0, 0, *scene.frame.size), next(iter(numbers.values())).point):
        return marked
    looks = {number: colours(scene.pixels, token) for number, token in numbers.items()}
    return _only(n for n in looks if all(abs(looks[n] - looks[m]).max() > OTHER_COLOUR for m in looks if m != n))


def _arrows(scene: Scene, line: list[Token], numbers: dict[int, Token], counts: bool) -> dict[str, Token]:
    """Controls by where they lead: by what they say, or else by their places round the numbers or beside a count."""
    named = {way: token for token in line if (way := _way(token.text))}
    for near, far in (("next", "last"), ("previous", "first")):  # a double arrow without a single one goes one page
        if far in named and near not in named and not any(map(str.isalpha, named[far].text)):
            named[near] = named.pop(far)
    pictures = [t for t in line if t.kind == "icon" or not any(map(str.isalnum, t.text))]
    pictures = [t for t in pictures if t not in numbers.values()]
    if numbers:
        start, end = line.index(numbers[min(numbers)]), line.index(numbers[max(numbers)])
        left, right = (_beside(scene, side, pictures) for side in (line[start::-1], line[end:]))
        placed = dict(zip(("previous", "first"), left, strict=False)) | dict(zip(("next",), right, strict=False))
        placed = placed if len(numbers) > 1 or (left and right) else {}
    else:
        ways = {2: ("previous", "next"), 4: ("first", "previous", "next", "last")}.get(len(pictures), ())
        placed = dict(zip(ways, pictures, strict=False)) if counts else {}
    return {way: token for way, token in placed.items() if token not in named.values()} | named


def _beside(scene: Scene, tokens: Sequence[Token], pictures: list[Token]) -> list[Token]:
    """The pictures that follow the first token closely."""
    found: list[Token] = []
    for a, b in pairwise(tokens):
        if b not in pictures or not (_are_near(scene, a, b) and _are_near(scene, b, a)):
            break
        found += [] if b.text in ("…", "...") else [b]
    return found


def _pager_in(scene: Scene, line: list[Token], numbers: dict[int, Token]) -> Pager | None:
    phrases = _phrases([token for token in line if len(numbers) < 2 or token not in numbers.values()])
    counts = _phrases([t for t in line if "value" not in t.flags and t not in numbers.values()])
    span = next(filter(None, map(_span, phrases)), None)
    said = next((match for text in phrases if not span and (match := _PAGE.search(text))), None)
    arrows = _arrows(scene, line, numbers, bool(span or said))
    has_records = scene.layout.tables or any(len(each.items) > 2 for each in scene.layout.lists)
    is_worded = any(_is_control(scene, token) or any(map(str.isalpha, token.text)) for token in arrows.values())
    if not (len(numbers) > 1 or (arrows and (numbers or span or said or (has_records and is_worded)))):
        return None
    page = _present(scene, numbers) or (int(said[1]) if said else None)
    if span and not page and (span[0] == 1 or span[1] < span[2]):
        page = (span[0] - 1) // (span[1] - span[0] + 1) + 1
    has_more = span[1] < span[2] if span else int(said[1]) < int(said[2]) if said else None
    has_more = True if page and page + 1 in numbers else has_more

    def usable(token: Token | None, is_due: bool | None) -> Token | None:
        """Pixels tell a disabled control only by its colour, which counts where the numbers say nothing."""
        if token is None or is_due is False:
            return None
        if is_whole(scene.frame.tree):
            return token if _is_control(scene, token) else None
        is_pale = "disabled" in token.flags or "faint" in colour_flags(scene.pixels, face(token), "")
        return token if is_due or not is_pale else None

    has_less = None if page is None else page > 1
    onward, back = (numbers.get(page + step) if page else None for step in (1, -1))
    ahead = arrows.get("next") or arrows.get("more")
    return Pager(
        usable(ahead if ahead and (_way(ahead.text) in ("next", "more") or not onward) else onward, has_more),
        usable(arrows.get("previous") or back, has_less),
        usable(numbers.get(1) or arrows.get("first"), has_less),
        page,
        span[2] if span else _only(n for text in counts if (n := _counted(text)) and n >= max(numbers, default=0)),
    )


def _phrases(line: list[Token]) -> list[str]:
    """A line's plain texts, joined where they stand as close as words do."""
    texts, phrases = [token for token in line if token.kind == "text" and not _way(token.text)], list[str]()
    for before, token in zip([None, *texts], texts, strict=False):
        reach = (token.box[3] - token.box[1]) * (3 if before and "value" in before.flags | token.flags else 1)
        is_joined = before is not None and token.box[0] - before.box[2] <= reach
        phrases.append(f"{phrases.pop()} {token.text}" if is_joined else token.text)
    return phrases


def _span(text: str) -> tuple[int, int, int] | None:
    """The three numbers of "11-20 of 45"."""
    match = _RANGE.search(text)
    if not match or re.search(r"(?i)about|over|more|least|~", match[3]):
        return None
    first, last, total = int(match[1]), int(match[2]), _integer(match[4])
    return (first, last, total) if first <= last <= total else None


def _stated(text: str) -> int | None:
    """A count that is one of records wherever it stands."""
    span, match = _span(text), _RECORDS.match(text)
    return span[2] if span else _integer(match[1]) if match else None


def _counted(text: str) -> int | None:
    """A count that is one of records if it stands in a pager: "Total 45", "45 products"."""
    match = _ANY_COUNT.fullmatch(text)
    return _integer(match[2]) if match and any(map(str.isalpha, text)) and not _NO_COUNT.search(text) else None


def _integer(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def _only(numbers: Iterable[int]) -> int | None:
    return distinct.pop() if len(distinct := set(numbers)) == 1 else None
