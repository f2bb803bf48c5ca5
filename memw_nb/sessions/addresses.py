"""Values in an address: the whole parts of its path, query and fragment. Its host is never one."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote, unquote_plus

from memw_nb.sessions.actions import Open
from memw_nb.sessions.editing import PLACEHOLDER

_PART = re.compile(r"(?<=[/=#])[^/?&=#]+(?![^/?&#]*=)")


def values_in(action: Open) -> list[str]:
    return [_decoded(part) for part in _PART.finditer(action.url, len(action.origin or ""))]


def with_values(action: Open, changes: Mapping[str, str]) -> Open:
    """The address with new values for old ones. A value stays one part, whatever it holds."""

    def changed(part: re.Match[str]) -> str:
        old = _decoded(part)
        if part.start() < len(action.origin or "") or changes.get(old, old) == old:
            return part[0]
        if (new := changes[old]) in (".", ".."):
            raise ValueError(f"{new!r} cannot stand in an address: it would lead to another page")
        return new if PLACEHOLDER.fullmatch(new) else quote(new, safe="")

    return Open(_PART.sub(changed, action.url))


def _decoded(part: re.Match[str]) -> str:
    return (unquote_plus if "?" in part.string[: part.start()] else unquote)(part[0])
