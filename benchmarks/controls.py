"""The kinds and states of controls from pixels alone, against the truth that `photograph --tables` kept, as F1.

The network learnt from generated screens only, so all these programs were left out of its training. Its design was
revised with the errors in view, in all but Calc and Node-RED. Those two are the test of a program never seen.
"""

import json
from collections import Counter
from functools import partial
from pathlib import Path

from harness import Results, options

import memw_nb as mw
from memw_nb.perception.boxes import area, centre, height, holds, inside, overlap, width

KINDS, STATES = ("button", "field", "checkbox"), ("ticked", "disabled", "focused", "choice", "radio")
DOCUMENT = 150
"""A tree calls an editor's pane a field. From this height in pixels, it is not meant to be one."""


def is_judged(box, flags, truth):
    """Trees leave out windows behind, the ticks in menus, and the fields in a desktop table's header."""
    headers = [c["box"] for table in truth["tables"] for c in table["cells"] if c["header"] and "area" in truth]
    hidden = any(overlap(box, menu) for menu in truth["menus"]) or any(holds(h, centre(box)) for h in headers)
    return not hidden and height(box) < DOCUMENT and "behind" not in flags and inside(box, truth.get("area", box), 2)


def fit(box, control):
    """How well a box stands for a control, from 0 to 1: mostly, their intersection over their union."""
    true = control["box"]
    if control["kind"] == "checkbox" and width(true) > 1.3 * height(true):  # a switch, or a box with its label
        square = (*true[:2], true[0] + 1.3 * height(true), true[3])
        is_square = 0.4 <= height(box) / height(true) <= 1.5 and width(box) < 1.3 * height(box)
        if holds(square, centre(box)) and is_square:
            return 1
    elif control["kind"] == "checkbox":
        return float(0.6 <= height(box) / height(true) <= 1.8 and width(box) < 1.3 * height(box))
    elif control["kind"] == "field" and control.get("has_buttons", True) and abs(box[0] - true[0]) <= 5:
        # The buttons of a spinner or a drop-down may be left out.
        true = (*true[:2], max(box[2], true[2] - 2.2 * height(true)) if box[2] < true[2] else true[2], true[3])
    return overlap(box, true) / (area(box) + area(true) - overlap(box, true))


def names(kind, flags):
    return {kind, *(state for state in STATES if state in flags)}


def outcomes(tokens, truth):
    """Yield each kind and state with its box, and whether it is "right", "false" or "missed"."""
    left = [c for c in truth["controls"] if c["kind"] in KINDS and is_judged(c["box"], c["flags"], truth)]
    for token in (t for t in tokens if t.kind in KINDS and is_judged(t.box, t.flags, truth)):
        here = (c for c in left if c["kind"] == token.kind and holds(c["box"], centre(token.box)))
        claimed, true = names(token.kind, token.flags), set()
        if control := next((c for c in here if fit(token.box, c) >= 0.5), None):
            left.remove(control)
            true = names(control["kind"], control["flags"])
        for outcome, own in (("right", claimed & true), ("false", claimed - true), ("missed", true - claimed)):
            yield from ((name, token.box, outcome) for name in own)
    yield from ((name, c["box"], "missed") for c in left for name in names(c["kind"], c["flags"]))


def score(folder, most):
    counts = Counter()
    for file in sorted(folder.glob("*.json"))[:most]:
        found = outcomes(mw.perceive(file.with_suffix(".png")).tokens, json.loads(file.read_text("utf-8")))
        counts.update(f"{name} {outcome}" for name, _, outcome in found)
    return counts


def summary(counts):
    figures = []
    for name in KINDS + STATES:
        right, false, missed = (counts[f"{name} {outcome}"] for outcome in ("right", "false", "missed"))
        if right + false + missed:
            figures.append(f"{name} {2 * right / (2 * right + false + missed):.2f} of {right + missed}")
    return ", ".join(figures)


def main():
    parser = options(__doc__)
    parser.add_argument("corpus", type=Path)
    given = parser.parse_args()
    results, totals = Results("controls", given.quick, given.resume), [Counter(), Counter()]
    for folder in sorted({file.parent for file in given.corpus.rglob("*.json")}):
        counts = Counter(results.once(folder.name, partial(score, folder, 1 if given.quick else None)))
        totals[folder.parent.name == "held-out"].update(counts)
        print(f"{folder.name}: {summary(counts)}", flush=True)
    print(f"F1: {summary(totals[0])}. Held out: {summary(totals[1])} (target 0.9 for ticked, disabled and focused)")


if __name__ == "__main__":
    main()
