"""What `explore` sends to the page. Anything with an entry for each frame travels as bytes."""

from typing import Any

import numpy as np

from memw_nb.display import jpeg
from memw_nb.perception.targets import action_in_words
from memw_nb.states.chart import chart, links
from memw_nb.states.colours import COLOURINGS, NOISE, Shade, colouring, state_shades
from memw_nb.states.sheets import reasons
from memw_nb.states.sources import walk_names
from memw_nb.states.states import States


def require_current(states: States) -> None:
    states._source.require_current()


def positions(states: States, chosen: Any) -> list[int]:
    return states._require_positions(chosen)


def session_id(states: States, session: Any) -> str:
    return states._walk(session).id


def overview(states: States) -> dict[str, Any]:
    source, shades = states._source, zip(states, state_shades(states), strict=True)
    return {
        "labels": np.array(states.labels, "<i4").tobytes(),
        "states": [_entry(shade) | {"program": state.program, "screen": state.screen} for state, shade in shades],
        "noise": NOISE,
        "links": links(states),
        "sessions": [(walk.id, name) for walk, name in zip(source.walks, walk_names(source.walks), strict=True)],
        "colourings": COLOURINGS,
        "edits": len(states._history),
        "named": sum(source.names[i] is not None for i in source.order),
        "saved": source.memory is not None and source.memory.path is not None,
        "hasMemory": source.memory is not None,
        "files": source.files if any(source.files) else [],
        "refined": states._is_refined,
    }


def colours(states: States, by: str) -> dict[str, Any]:
    codes, shades = colouring(states, by)
    return {"by": by, "codes": codes.astype("<i4").tobytes(), "shades": list(map(_entry, shades))}


def _entry(shade: Shade) -> dict[str, Any]:
    return {"name": shade.name, "colour": shade.colour, "count": shade.frames, "anchor": shade.anchor}


def picture(states: States, position: int, width: int, is_whole: bool) -> bytes:
    screen = states._source.screens[states._source.order[position]]
    return jpeg(screen.frame.image if is_whole else screen.window_image(), width)


def path(states: States, session: str) -> list[dict[str, Any]]:
    screens = states._source.screens
    return [
        {"frame": position, "action": action_in_words(move.action, screens[screen]) if move.action else ""}
        for position, (screen, move) in zip(states.path(session), states._walk(session).stops, strict=True)
    ]


def graph(states: States) -> dict[str, Any]:
    shown, cells, size, arrows = chart(states)
    nodes = [
        {"label": state.label, "cell": cell, "frame": int(states._first[states._position[state.example]])}
        for state, cell in zip(shown, cells, strict=True)
    ]
    return {"nodes": nodes, "size": size, "arrows": [arrow._asdict() for arrow in arrows]}


def frame(states: States, position: int) -> dict[str, Any]:
    neighbours = [
        {"frame": other, "score": match.score, "same": match.same, "reasons": reasons(match)}
        for other, match in states.neighbours(position).items()
    ]
    screen = states._source.screens[states._source.order[position]]
    tokens = [
        {"kind": t.kind, "text": t.text, "box": list(map(int, t.box)), "data": "data" in t.flags, "full": repr(t)}
        for t in screen.tokens
    ]
    return {"size": screen.frame.size, "tokens": tokens, "neighbours": neighbours}
