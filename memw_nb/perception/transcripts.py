"""The close look at one line: every spelling that its ink allows, with its odds. Ink runs from 0 (paper) to 1."""

import re
from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from memw_nb.perception.ocr import MAX_WIDTH, MODEL_HEIGHT, STRIDE, odds_of, recogniser, spans

LOOKS = ((24, 1.2), (20, 1.6), (28, 1.0), (24, 1.6))
"""The height of a capital as the model is shown it, and a widening. Each look has its own slips."""
AGREED = 0.95
"""If the first two looks are this sure, the others are spared."""
SMALLEST = 7
"""No legible capital has fewer rows, so a lower line (a dash, an "=") is not enlarged further."""
STROKE = 0.45
"""Ink above this is a stroke; below it, the blur between two letters."""
UNSEEN = 0.02
"""The odds left for a spelling that no look gave. A spelling that the ink contradicts sinks to about as much."""
LIKELY, ODD = 8, 1 / 8
"""The factors for a character that its ink bears out, and for one that is out of place, as an O among digits."""
SPACE, SPACE_WEIGHT, NARROW_WEIGHT = 0.3, 6.0, 1.5
"""A gap wider than this share of a capital's height adds to the log odds of a space. A narrow neighbour takes away."""
WIDE_GAP = 0.55
"""No font leaves this much between two characters of full width, though the model reads a date and a time as one."""
HEAVIER = 1.045
"""Sans-serif fonts draw "I" 6 to 12% heavier than the stems of small letters, and "l" within 2% of them."""
TALLER = 0.6
"""Others draw "l" taller than the capitals. Less than this part of a pixel may be blur."""
ROUND = 0.82
"""Width over height: a zero stays below this, and the O of most proportional fonts above."""
BY_HEIGHT = "cosvwxzCOSVWXZ"
"""Letters whose two cases differ in size alone."""
STEMS = {"i": 1, "n": 2, "h": 2, "m": 3}
"""Small letters whose lower half is nothing but upright stems, and how many."""
FLAT_CAPITALS = "BDEFHKLMNPRT"
"""Round ones overshoot, and would make a poor ruler."""
NARROW = ".,:;'ilI|!()[]"
_REGULAR = re.compile(r"(\w')?([a-z']+|([A-Z][a-z']+)+|[A-Z']+s?)|[^\dO]*\d+([a-z]*|[A-NP-Z]{1,3})|\d+[xT]\d+|[\da-f]+")
"""A word in one case or capitalised; a number with a prefix or a unit; a size; a time; hexadecimal."""
_CASELESS = re.compile(r"[cosvwxzp]+|[COSVWXZ]+|P")
_FOREIGN = re.compile("[^\0-\u017f–—…€“”•✓ȘșȚț]")
_WORD_END = re.compile(r"[^\w']|_")
_PLAIN = str.maketrans("−’‘，：；（）！？％", "-'',:;()!?%", " ")


class _Guess(NamedTuple):
    odds: float
    xs: np.ndarray
    """Each character's column in the ink."""
    spaces: np.ndarray
    """The model's odds of a space between each character and the next."""


def transcripts(ink: np.ndarray, looks: int = len(LOOKS)) -> dict[str, float]:
    """What one line of bare ink may say, likeliest first, with odds that sum to less than 1."""
    seen = [_look(ink, *look) for look in LOOKS[: min(2, looks)]]
    found = _weigh(ink, seen)
    if looks > 2 and max(found.values()) < AGREED:
        found = _weigh(ink, seen + [_look(ink, *look) for look in LOOKS[2:looks]])
    return found


def guide_lines(ink: np.ndarray) -> tuple[int, int]:
    """The top row of the tall letters, and the first row under the baseline."""
    _, tops, widths, heights, _ = cv2.connectedComponentsWithStats((ink > 0.3 * ink.max()).view(np.uint8))[2][1:].T
    letters = heights > heights.max() // 2
    top, bottoms = int(tops[letters].min()), (tops + heights)[letters]
    drop = -np.diff(ink.sum(1), prepend=0, append=0)
    steepest = max(range(top + heights.max() // 2 + 1, bottoms.max() + 1), key=lambda row: drop[row])
    whole = (4 * widths > heights)[letters]  # the stem of a "!" ends early
    return top, int(min([steepest, *bottoms[whole & (drop[bottoms] > drop[steepest] / 2)]]))


def _look(ink: np.ndarray, capital: int, widening: float) -> dict[str, _Guess]:
    """The likely spellings without their spaces, by a beam search over the model's steps."""
    top, base = guide_lines(ink)
    scale, margin = min(capital / max(base - top, SMALLEST), (MODEL_HEIGHT - 4) / len(ink)), 12
    wide, tall = int(np.clip(ink.shape[1] * scale * widening, 1, MAX_WIDTH)), max(1, round(len(ink) * scale))
    above = int(np.clip((MODEL_HEIGHT - (top + base) * scale) / 2 - 1, 1, MODEL_HEIGHT - 1 - tall))
    source = cv2.resize(ink, (wide, tall), interpolation=cv2.INTER_AREA) if scale < 1 else ink
    sx, sy = wide / source.shape[1], tall / len(source)
    move = np.array([[sx, 0, margin + (sx - 1) / 2], [0, sy, above + (sy - 1) / 2]])
    size = -(-(wide + 2 * margin) // STRIDE) * STRIDE, MODEL_HEIGHT
    line = cv2.warpAffine(source, move, size, flags=cv2.INTER_CUBIC)
    alphabet, steps = recogniser()[1], odds_of(255 - 255 * line.clip(0, 1))
    beams: dict[tuple[str, str], tuple[float, tuple[int, ...]]] = {("", ""): (1.0, ())}
    for i, step in enumerate(steps):
        likeliest, beams = nlargest(16, beams.items(), key=lambda beam: beam[1]), {}
        for index in np.flatnonzero(step >= min(0.002, step.max())):
            char = alphabet[index].translate(_PLAIN)
            for (text, last), (odds, at) in likeliest:
                new = "" if char == last else char
                odds, (known, known_at) = odds * float(step[index]), beams.get((text + new, char), (0.0, ()))
                beams[text + new, char] = known + odds, known_at if known > odds else at + (i,) * len(new)
    guesses: dict[str, _Guess] = {}
    for (text, _), (odds, at) in nlargest(32, beams.items(), key=lambda beam: beam[1]):
        xs = ((np.array(at) + 0.5) * STRIDE - margin) * ink.shape[1] / wide
        guess = guesses.get(text) or _Guess(0, xs, np.array([steps[a : b + 1, -1].max() for a, b in pairwise(at)]))
        guesses[text] = guess._replace(odds=guess.odds + odds)
    return guesses


def _weigh(ink: np.ndarray, looks: list[dict[str, _Guess]]) -> dict[str, float]:
    """A spelling counts as far as all looks agree on it, and the ink bears it out."""
    floor = UNSEEN / 2  # so that one look alone cannot rule a spelling out
    odds = {text: [look[text].odds if text in look else 0 for look in looks] for seen in looks for text in seen}
    agreed = {text: float(np.exp(np.log(np.add(each, floor)).mean())) - floor for text, each in odds.items()}
    votes: defaultdict[str, float] = defaultdict(float)
    for text in nlargest(8, agreed, key=agreed.__getitem__):
        guesses = [look[text] for look in looks if text in look]
        line = _Line(ink, text, np.mean([g.xs for g in guesses], 0), np.mean([g.spaces for g in guesses], 0))
        variants = [(agreed[text] * (1 if line.explains_ink() else UNSEEN), "")]
        for options in line.options():
            variants = nlargest(6, [(p * q, start + char) for p, start in variants for char, q in options.items()])
        for p, variant in variants:
            votes[variant] += p
    total = sum(votes.values()) + UNSEEN
    return {text: votes[text] / total for text in sorted(votes, key=votes.__getitem__, reverse=True)}


class _Line:
    """A spelling laid over its ink, to check what the model is weak at: spaces, small marks and look-alikes."""

    def __init__(self, ink: np.ndarray, text: str, xs: np.ndarray, spaces: np.ndarray) -> None:
        self.ink, self.text, self.xs = ink, text, xs
        top, self.base = guide_lines(ink)
        self.size = max(self.base - top, SMALLEST)
        blobs, padded = spans(ink.max(0) > STROKE), np.pad(ink, ((0, 0), (1, 1)))
        alone, column = _standing_alone(text, xs / self.size, blobs / self.size), padded.max(0)
        self.glyphs = {i: padded[:, blobs[blob, 0] : blobs[blob, 1] + 2] for i, blob in alone.items()}
        """The ink of each character that touches no other, with a column to spare on either side."""
        gaps = np.zeros(len(spaces))
        for (_, start), (end, _) in pairwise(blobs if len(gaps) else []):
            if not xs[0] - self.size < (start + end) / 2 < xs[-1] + self.size / 2:
                continue
            i = np.abs(xs[1:] + xs[:-1] - start - end).argmin()
            gaps[i] = max(gaps[i], np.clip(1 - column[start : end + 2] / 0.8, 0, 1).sum() / self.size)
        narrow = np.array([char in NARROW for char in text], int)
        full = np.array([char.isalnum() and char not in "1ilI" for char in text], bool)
        evidence = SPACE_WEIGHT * (gaps.clip(0, 1) - SPACE) - NARROW_WEIGHT * (narrow[1:] + narrow[:-1])
        evidence += SPACE_WEIGHT * (full[1:] & full[:-1] & (gaps > WIDE_GAP)) / 2
        self.spaces = 1 / (1 + np.exp(-1.5 * (np.log((spaces + 0.002) / (1.002 - spaces)) + evidence)))
        self.spaced = "".join(char + " " * int(p > 0.5) for char, p in zip(text, [*self.spaces, 0], strict=False))

    def explains_ink(self) -> bool:
        """Whether every blob has a character of its own, so that no sign, dot or doubled digit was dropped."""
        in_parts = [char in '"%…«»“”ыЫ' or _is_cjk(char) for char in self.text]
        places, reach = iter(np.repeat(self.xs, np.where(in_parts, 4, 1))), 0.4 * self.size
        column = self.ink.max(0)
        blobs = [(start, end) for start, end in spans(column > STROKE / 2) if column[start:end].max() > STROKE]
        return all(any(start - reach <= x <= end + reach for x in places) for start, end in blobs)

    def options(self) -> Iterator[dict[str, float]]:
        """For each character and each gap in turn, what may stand there, with a factor for the spelling's odds."""
        for i, at in enumerate(at for at, char in enumerate(self.spaced) if char != " "):
            before = _WORD_END.split(self.spaced[:at])[-1]
            yield self._character(i, before, _WORD_END.split(self.spaced[at + 1 :])[0])
            if i < len(self.spaces) and (p := float(self.spaces[i])) > UNSEEN:
                yield {" ": p, "": 1 - p} if p < 1 - UNSEEN else {" ": 1}

    def _character(self, i: int, before: str, after: str) -> dict[str, float]:
        """What the i-th character may be. `before` and `after` are the rest of its word."""
        char, glyph = self.text[i], self.glyphs.get(i)
        if char in BY_HEIGHT + "pP" and _CASELESS.fullmatch(self.text):  # no neighbour's height tells the case
            return _either(char, char.swapcase())
        if char in "āēīōū" and self.size < 13:  # two dots blur into a bar
            return _either("äëïöü"["āēīōū".index(char)], char)
        if char in "Ss" and not before and after.isdigit():  # the model misses the thin stroke of a "$"
            if re.match(r"[\d,]+\.\d\d", self.text[i + 1 :]):
                return {"$": 1, char: ODD}
            if glyph is not None and glyph[self.base :, 1:-1].max(initial=0) > STROKE / 2:
                return _either("$", char)
        if char in "–—一ー" and ("-" in self.text[max(0, i - 1) : i + 2] or (i == 0 and after.isdigit())):
            return {"-": 1}
        if _FOREIGN.findall(self.text) == [char]:  # "0" as "日", "=" as "二", "8" as "β"
            unlikely = min(self.ink.shape) < 10 if _is_cjk(char) else char.isalpha() and before + after
            return {char: UNSEEN if unlikely else ODD}
        if i == 0 and char.isdigit() and self._starts_with_dash():
            return _either("-" + char, char)
        if char in "O0" and before + after:
            return self._ring(i, before + after) or _by_word(char, "O0".replace(char, ""), before, after)
        if glyph is None:
            return {char: 1}
        if char in "Il1i|" and _is_bar(glyph):
            return self._bar(i, before, after)
        if char in "äëïöüÄËÏÖÜ" and _accents(glyph) == 2:
            return {char: LIKELY}
        if char.isascii() and char.isalpha() and char not in "ij" and _accents(glyph):
            return {char: UNSEEN}
        if char in BY_HEIGHT + "uU" and (case := self._by_height(i)):
            return {char: 1} if case == char else {char: 2 * UNSEEN, case: 2 * UNSEEN}
        hangs = _extent(glyph)[1] - self.base
        if char in ".," and len(self.text) > 1 and (hangs > 0.5) != (char == ","):
            return {char: ODD}
        return {"x" if char == "×" and hangs > -0.3 else char: 1}

    def _starts_with_dash(self) -> bool:
        """A minus sign that touches its digit is no blob of its own, so nothing else would miss it."""
        rows = np.flatnonzero(self.ink[:, : 1 + self.size // 3].max(1) > STROKE / 2)
        thin = 0 < len(rows) <= 1 + self.size // 6
        return thin and self.base - 0.7 * self.size < rows[0] <= rows[-1] < len(self.ink) - 2

    def _by_height(self, i: int) -> str:
        """The letter in the case that its height shows, if the line has tall letters to measure it by."""
        rulers = FLAT_CAPITALS + "bdhk123456789"
        tall = [self.base - _extent(glyph)[0] for j, glyph in self.glyphs.items() if self.text[j] in rulers]
        share = (self.base - _extent(self.glyphs[i])[0]) / np.median(tall) if tall else np.nan
        return self.text[i].upper() if share > 0.95 else self.text[i].lower() if share < 0.8 else ""

    def _ring(self, i: int, word: str) -> dict[str, float]:
        """O or 0, if a mark inside it or its width tells; else empty."""
        char, glyph = self.text[i], self.glyphs.get(i)
        if glyph is None or self.size <= SMALLEST:
            return {}
        if _is_marked(glyph):
            return {char: LIKELY if char == "0" else ODD}
        zeros_are_marked = any(self.text[j] == "0" and _is_marked(other) for j, other in self.glyphs.items())
        is_hollow = zeros_are_marked and not _is_marked(glyph, STROKE / 4)
        is_round = np.ptp(_extent(glyph, across=True)) > ROUND * np.ptp(_extent(glyph))
        if char == "O":
            return {char: LIKELY} if is_hollow or is_round else {}
        return _either("O", "0", ODD) if is_hollow or (is_round and not word.isdigit()) else {}

    def _bar(self, i: int, before: str, after: str) -> dict[str, float]:
        """I, l or |: by its height, by its weight, or by its word."""
        char, glyph = self.text[i], self.glyphs[i]
        top, bottom = _extent(glyph)
        if bottom > self.base + 1:
            return {"|": 1} if not before + after else {char: UNSEEN}
        if char in "1i" and self.size < 10 and not (char == "i" and not before and after[:1] in ("l", "I")):
            return {char: 1}  # a flag or a dot this small may be lost
        others = [(self.text[j], other) for j, other in self.glyphs.items() if j != i]
        capitals = [_extent(other)[0] for c, other in others if c in FLAT_CAPITALS]
        ascenders = [_extent(other)[0] for c, other in others if c in "bdhkl"]
        if capitals and top < min(capitals) - TALLER:
            return {"l": 1}
        if (char == "l" and before.islower() and (before + after).islower()) or (char == "i" and before[-1:].islower()):
            return {char: 1}
        lower = ascenders and top > min(ascenders) + TALLER
        weight = self._weight(glyph, others)
        if lower or HEAVIER < weight < 1.2:
            fits = _is_regular(before + "I" + after) and not before[-1:].islower()
            return {"I": 1} if fits or (lower and capitals) else _either("I", "l")
        if char == "I" and (i == 0 or self.spaces[i - 1] > 0.5) and after.islower() and after[0] != "i":
            return {char: LIKELY if weight else 4 * LIKELY}  # the model prefers "lan" to "Ian" far more than it should
        if char in "1i|" or not re.search(r"[^\dIl]", before + after):
            return _either("l", "I") if char == "l" else _either("I", "l" if char == "I" else char)
        return _by_word(char, "Il".replace(char, ""), before, after)

    def _weight(self, bar: np.ndarray, others: list[tuple[str, np.ndarray]]) -> float:
        """A bar's ink over that of the stems of the line's small letters, or of its other bars. 0 if it has none."""
        # The rows under the arches, and over the serifs.
        band = slice(max(0, self.base - round(0.45 * self.size)), max(1, self.base - 1))
        clear = [(c, glyph) for c, glyph in others if _stands_clear(glyph[band])]
        stems = [glyph[band].sum() / STEMS[c] for c, glyph in clear if c in STEMS]
        bars = [glyph[band].sum() for c, glyph in clear if c in "Il" and _is_bar(glyph)]
        if self.size <= SMALLEST + 1 or not _stands_clear(bar[band]) or not (stems or bars):
            return 0
        return float(bar[band].sum() / (np.median(stems) if stems else min(bars)))


def _by_word(char: str, twin: str, before: str, after: str) -> dict[str, float]:
    """A look-alike that its ink does not settle is believed only in a word of a regular form."""
    own, other = (_is_regular(before + each + after) for each in (char, twin))
    if not own:
        return _either(twin, char, ODD) if other else _either(char, twin, ODD)
    is_open = char == "0" or (char == "I" and before[-1:].islower())
    return _either(char, twin, ODD) if other and is_open else {char: 1}


def _is_regular(word: str) -> bool:
    return bool(_REGULAR.fullmatch("".join(c if c.isascii() else "A" if c.isupper() else "z" for c in word)))


def _standing_alone(text: str, xs: np.ndarray, blobs: np.ndarray) -> dict[int, int]:
    """Share out the characters among the blobs, in order, by place and width. Give those that got a blob each."""
    widths = [0.2 if char in NARROW else 1.0 if char in "mwMW@%" else 0.65 for char in text]
    ends, counts = np.arange(len(text) + 1)[:, None], np.arange(len(text) + 1)
    starts, sums, places = (ends - counts).clip(0), np.cumsum([0, *widths]), np.cumsum([0, *xs])
    wide, middle = sums[ends] - sums[starts], (places[ends] - places[starts]) / counts.clip(1)
    cost, choices = np.where(counts == 0, 0, np.inf), []
    for left, right in blobs:
        misfit = np.where(counts == 0, 1, np.abs(wide - (right - left)) + np.abs(middle - (left + right) / 2))
        totals = np.where(counts <= ends, cost[starts] + misfit, np.inf)
        cost = totals.min(1)
        choices.append(totals.argmin(1))
    alone: dict[int, int] = {}
    end = len(text)
    for blob in reversed(range(len(blobs))):
        count = int(choices[blob][end])
        end -= count
        alone |= {end: blob} if count == 1 else {}
    return alone


def _either(likelier: str, other: str, odds: float = 1) -> dict[str, float]:
    return {likelier: 0.6 * odds, other: 0.4 * odds}


def _is_cjk(char: str) -> bool:
    return char >= "\u2e80"


def _extent(glyph: np.ndarray, across: bool = False) -> tuple[float, float]:
    """A glyph's top and bottom, or its left and right, to a part of a pixel."""
    rows = ((glyph.max(0) if across else glyph[:, 1:-1].max(1)) / (0.8 * glyph[:, 1:-1].max())).clip(0, 1)
    first, last = np.flatnonzero(rows > STROKE)[[0, -1]]
    return first + 1 - rows[max(0, first - 1) : first + 1].sum(), last + rows[last : last + 2].sum()


def _is_bar(glyph: np.ndarray) -> bool:
    """Whether a glyph is one plain upright stroke, with no serif, flag or dot."""
    inked = np.flatnonzero(glyph[:, 1:-1].max(1) > STROKE)
    rows = glyph[inked[0] : inked[-1] + 1, 1:-1].sum(1)
    slim = len(rows) >= max(SMALLEST, (glyph.shape[1] - 2) / 0.3)
    return bool(slim and rows.max() <= 1.15 * np.median(rows) and rows[1:-1].min() > 0.8 * rows.max())


def _stands_clear(glyph: np.ndarray) -> bool:
    return bool(glyph[:, [0, -1]].max() < STROKE)


def _accents(glyph: np.ndarray) -> int:
    """How many separate marks stand over a letter."""
    parts = spans(glyph[:, 1:-1].max(1) > STROKE / 2)
    accent = glyph[slice(*parts[0]), 1:-1]
    if len(parts) < 2 or np.ptp(parts[0]) >= np.ptp(parts[1]) or accent.max() <= STROKE:
        return 0
    return len(spans(accent.sum(0) > accent.sum(0).max() / 2))


def _is_marked(glyph: np.ndarray, least: float = STROKE) -> bool:
    """Whether a ring has a dot or a slash inside, as the zero of most fixed-width fonts has."""
    top, bottom = _extent(glyph)
    third, width = (bottom - top) / 3, glyph.shape[1]
    middle = glyph[round(top + third) : round(bottom - third) + 1, (width - 1) // 2 : width // 2 + 1]
    return bool(middle.mean(1).max(initial=0) > least * glyph.max())
