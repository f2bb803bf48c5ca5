"""What in a task's wording may be a secret."""

import re

_SECRET_WORDS = r"pass(?:word|wd|code|phrase)|secret|token|api.?key|pin|pwd?|密码"
_SOUNDS_SECRET = re.compile(rf"(?i)pass(?:word|wd|code|phrase)|secret|api.?key|密码|(?:^|_)(?:{_SECRET_WORDS})$")
_NAMED = re.compile(
    rf"""(?i)(?<![a-z])({_SECRET_WORDS})(?:\s*[:=：]\s*|\s+(?:is\s+|to\s+)?)(?:"([^"]+)"|'([^']+)'|([^\s"']*[^\s"'.,;]))"""
)
_QUOTED = re.compile(r"""(["“「]|(?<!\w)')(.+?)(["”」]|'(?!\w))""")


def sounds_secret(name: str) -> bool:
    """Whether a parameter's name says that it is one: "api_token", but not "max_tokens"."""
    return _SOUNDS_SECRET.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)) is not None


def named_secrets(task: str) -> dict[str, str]:
    """What follows a word such as "password", by that word: anything quoted, and a word that is not only letters."""
    found = ((match[1], match[2] or match[3], match[4]) for match in _NAMED.finditer(task))
    values = (
        (name, quoted or bare) for name, quoted, bare in found if quoted or not (bare.isalpha() and bare[1:].islower())
    )
    return {re.sub(r"\W", "_", name.casefold()): value for name, value in values if not value.startswith("<secret:")}


def without_values(task: str) -> str:
    """The wording with "…" for whatever is quoted, or named as a secret."""
    for secret in named_secrets(task).values():
        task = task.replace(secret, "…")
    return _QUOTED.sub(r"\1…\3", task)
