"""Values in an address: the whole parts of its path, query and fragment. Its host is never one."""

import re
from urllib.parse import unquote, unquote_plus

from memw_nb.sessions.actions import Open

_PART = re.compile(r"(?<=[/=#])[^/?&=#]+(?![^/?&#]*=)")


def values_in(action: Open) -> list[str]:
    return [value for _, value in split_address(action) if value]


def split_address(action: Open) -> list[tuple[str, str]]:
    """The address in pieces, each as (written, decoded value). The value is empty for the text between values."""
    pieces, url, end = [], action.url, 0
    for part in _PART.finditer(url, len(action.origin or "")):
        decoded = (unquote_plus if "?" in url[: part.start()] else unquote)(part[0])
        pieces += [(url[end : part.start()], ""), (part[0], decoded)]
        end = part.end()
    return [*pieces, (url[end:], "")]
