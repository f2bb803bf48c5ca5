"""A control that may be the missing one under another name. It is only ever suggested."""

from collections.abc import Iterable

from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.meaning import nearest
from memw_nb.perception.text import same_label
from memw_nb.perception.tokens import Token
from memw_nb.routines.observation import Observation
from memw_nb.routines.place import Move
from memw_nb.routines.vocabulary import says
from memw_nb.sessions.actions import Click


def renamed(move: Move | None, seen: Observation, destructive: Iterable[str]) -> Token | None:
    """Of the controls that are new on a step's own screen, the one that is nearest in meaning to its target."""
    example = move.act.example if move else None
    if not (move and example and isinstance(example.action, Click) and (own := example.control) and own.text):
        return None
    if move.act.target.parameter or move.act.target.row_key or example.mentioned(own.text):
        return None  # a value has no synonym
    new = {
        token.text: token
        for token in open_to_clicks(seen.screen)
        if token.kind == own.kind and token.text and not token.flags & {"data", "value", "disabled", "heading"}
        if not any(same_label(token.text, old.text) for old in example.before.tokens)
        if not says(token.text, destructive) or says(own.text, destructive)
    }
    is_home = new and seen.shares(example.before) >= 0.5
    return new[found] if is_home and (found := nearest(own.text, list(new))) else None
