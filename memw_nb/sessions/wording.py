"""Which names, labels and words of a task stand for a secret."""

import re

_SECRET_WORDS = r"pass(?:word|wd|code|phrase)|secret|token|api.?key|pin|pwd?|密码"
_SECRET_LABEL = re.compile(
    r"""pass\ ?(word|wort|wd|code|phrase) | secret(?!a[ir]) | api\ ?key | mot\ de\ passe | contraseña | senha | kennwort
    | пароль | 密码 | 密钥 | 令牌 | パスワード
    # These count only as the noun that the label is about: not in "Token name" or "Key account".
    | (token | \b(pin|pwd?|otp|cv[vc]|(access|auth|licen[cs]e|private|ssh)?key))
      (\ ?(code|number|value|here|again|confirm\w*|optional|required|\d+))* (\ (for|from|of)\ .*)? $""",
    re.VERBOSE,
)
_ORDINARY_KEY = re.compile(r"\b(sort|primary|foreign|row|record|lookup|issue|project|tax|posting|hot|shortcut) key\b")
_NAMED = re.compile(
    rf"""(?i)(?<![a-z])({_SECRET_WORDS})(?:\s*[:=：]\s*|\s+(?:is\s+|to\s+)?)(?:"([^"]+)"|'([^']+)'|([^\s"']*[^\s"'.,;]))"""
)
_QUOTED = re.compile(r"""(["“「]|(?<!\w)')(.+?)(["”」]|'(?!\w))""")


def sounds_secret(name: str) -> bool:
    """Whether a parameter's name or a field's label says so: "api_token" and "PIN:", but not "max_tokens"."""
    parts = re.split(r"[()]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return any(_SECRET_LABEL.search(_ORDINARY_KEY.sub("", " ".join(re.findall(r"[^\W_]+", part)))) for part in parts)


def named_secrets(task: str) -> dict[str, str]:
    """The secrets that a task spells out, by name: what follows "password" or the like, unless a plain word."""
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
