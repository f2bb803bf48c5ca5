"""Tables and values from pixels alone, against the truth that `photograph --tables` kept beside each screenshot.

The held-out programs are untuned for cells only: exact reading was tuned on them too.
"""

import json
from collections import Counter
from functools import partial
from pathlib import Path

from harness import Results, options

import memw_nb as mw
from memw_nb.perception.boxes import centre, holds, width
from memw_nb.perception.text import same_value


def misplaced(screen, truth):
    """The cells with text that are not, whole and alone, in the right row and column of one table.

    A true row or column stands for the found one that has most of its cells; they must keep their order. So a found
    column of checkboxes or row numbers does no harm, and a split or merged one does.
    """
    cells = [cell for cell in truth["cells"] if cell["text"]]
    found = [
        (
            (t, r, c, bool(table.header) and r == 0),
            cell.box,
            [k.point for k in cell.tokens if k.kind in ("text", "button")],
        )
        for t, table in enumerate(screen.layout.tables)
        for r, row in enumerate([table.header, *table.rows] if table.header else table.rows)
        for c, cell in enumerate(row)
    ]
    owners, places = {}, []
    for i, cell in enumerate(cells):
        by_text = {place for place, _, points in found if any(holds(cell["box"], point) for point in points)}
        start = (cell["box"][0] + min(8, width(cell["box"]) / 2), centre(cell["box"])[1])  # a dash or a tick is no text
        places.append(by_text or {place for place, box, points in found if not points and holds(box, start)})
        for place in places[-1]:
            owners.setdefault(place, set()).add(i)
    sole = [next(iter(own)) if len(own) == 1 and len(owners[next(iter(own))]) == 1 else None for own in places]
    stands_for = [
        in_order([(cell[key], p and p[side]) for cell, p in zip(cells, sole, strict=True)])
        for key, side in (("row", 1), ("column", 2))
    ]
    table = Counter(place[0] for place in sole if place).most_common(1)
    return [
        cell
        for cell, place in zip(cells, sole, strict=True)
        if not table
        or place != (table[0][0], stands_for[0].get(cell["row"]), stands_for[1].get(cell["column"]), cell["header"])
    ]


def in_order(pairs):
    """For each true position, the found one that it most often has, if that comes after the last one's."""
    chosen, last = {}, -1
    for true in sorted({true for true, _ in pairs}):
        for found, _ in Counter(found for own, found in pairs if own == true and found is not None).most_common(1):
            if found > last:
                chosen[true] = last = found
    return chosen


def score(folder, most):
    counts = Counter()
    for file in sorted(folder.glob("*.json"))[:most]:
        truth, screen = json.loads(file.read_text("utf-8")), mw.perceive(file.with_suffix(".png"))
        counts["held_out"] = int(truth["held_out"])
        for table in truth["tables"]:
            counts["cells"] += sum(bool(cell["text"]) for cell in table["cells"])
            counts["misplaced"] += len(misplaced(screen, table))
        for value in truth["values"]:
            reading = screen.read(value["box"])
            exact = same_value(reading.text, value["text"])
            counts.update(values=1, exact=exact, honest=exact or not reading.sure, sure=exact and reading.sure)
    return counts


def summary(counts):
    if not counts["cells"] + counts["values"]:
        return "no screenshots"
    cells, values = max(counts["cells"], 1), max(counts["values"], 1)
    return (
        f"{1 - counts['misplaced'] / cells:.1%} of {counts['cells']} cells in place; of {counts['values']} values "
        f"{counts['honest'] / values:.2%} exact or doubtful, {counts['exact'] / values:.1%} exact, "
        f"{counts['sure'] / values:.1%} exact and sure"
    )


def main():
    parser = options(__doc__)
    parser.add_argument("corpus", type=Path)
    given = parser.parse_args()
    results, totals = Results("layout", given.quick, given.resume), [Counter(), Counter()]
    for folder in sorted({file.parent for file in given.corpus.rglob("*.json")}):
        counts = Counter(results.once(folder.name, partial(score, folder, 1 if given.quick else None)))
        totals[counts["held_out"]].update(counts)
        print(f"{folder.name}{' (held out)' * counts['held_out']}: {summary(counts)}", flush=True)
    print(f"Tuned on: {summary(totals[0])}. Held out: {summary(totals[1])} (targets 98%, 99.5%, 97%)")


if __name__ == "__main__":
    main()
