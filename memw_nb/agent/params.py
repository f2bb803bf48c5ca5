"""A run's parameters. Only `fill` ever gives out a secret's text."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from numbers import Number
from typing import Any
from urllib.parse import quote

from memw_nb import limits
from memw_nb.errors import MemwError, suggest
from memw_nb.sessions.actions import Action, Open, Type, placeholder, redacted
from memw_nb.sessions.edits import PLACEHOLDER, without_secret
from memw_nb.sessions.wording import sounds_secret

KEYRING_SERVICE = "memw_nb"


class Params:
    """`shown` holds each parameter's demonstrated value, and None for a secret."""

    def __init__(self, given: Mapping[str, Any] | None, shown: Mapping[str, str | None], open_ended: bool) -> None:
        if not isinstance(given, Mapping | None):
            raise TypeError('params is a dict of names and values, such as {"user": "ops"}')
        self._secrets: dict[str, str] = {}
        self.given: dict[str, str] = {}
        self.spoken: list[str] = []
        """The secrets that the task's wording held. The screen may show them before they are typed."""
        for name, value in (given or {}).items():
            # A policy of the user's own may read parameters that no demonstration has.
            if name not in shown and (not open_ended or get_close_matches(str(name), list(shown), cutoff=0.8)):
                raise ValueError(f"This task has no parameter {name!r}. {suggest(name, shown)}")
            if isinstance(value, bool) or not isinstance(value, str | Number | os.PathLike):
                raise TypeError(f"The parameter {name!r} must be text or a number, not {type(value).__name__}")
            if value != value:  # NaN, as an empty cell of a DataFrame gives
                raise ValueError(f"The parameter {name!r} is NaN. Give it a value, or leave it out for the one shown.")
            if why := limits.too_long(f"The parameter {name!r}", str(value), limits.TYPED_CHARACTERS):
                raise ValueError(why)
            secret = shown[name] is None if name in shown else sounds_secret(str(name))
            (self._secrets if secret else self.given)[name] = str(value)
        for name in (name for name, value in shown.items() if value is None):
            self._secret(name)
        self.public = {name: value for name, value in shown.items() if value is not None} | self.given
        self.public |= {name: placeholder(name) for name in self._secrets}

    def concealed(self, action: Action) -> Action:
        """The action as everything but the keyboard may see it."""
        if isinstance(action, Open):
            for name, secret in self._secrets.items():
                action = Open(without_secret(action.url, secret, name))
        if not isinstance(action, Type):
            return action
        if action.secret and action.name and action.text and action.text != placeholder(action.name):
            self._secrets[action.name] = action.text
        for name, secret in self._secrets.items():
            if action.text in (secret, placeholder(name)) and action.text:
                return Type(placeholder(name), name, secret=True)
        if action.secret:
            return redacted(action)
        text = action.text
        for name, secret in self._secrets.items():  # "ops\tsecret\n", typed in one go
            pieces = re.split(r"([\t\n])", text.replace(secret, placeholder(name)) if len(secret) >= 4 else text)
            text = "".join(placeholder(name) if piece == secret != "" else piece for piece in pieces)
        return replace(action, text=text)

    def fill(self, action: Action) -> tuple[Action, list[str]]:
        """The action for the keyboard, and the secrets in it."""
        if isinstance(action, Open):
            used = {placeholder(name): text for name, text in self._secrets.items() if placeholder(name) in action.url}
            url = PLACEHOLDER.sub(lambda found: quote(used.get(found[0], found[0]), safe=""), action.url)
            return Open(url), list(used.values())
        if not isinstance(action, Type):
            return action, []
        # Only what this run was given: a placeholder in an imported session must not reach into the keyring.
        names = [name for name in self._secrets if placeholder(name) in action.text]
        names = [action.name] if action.secret and action.name else names
        text = placeholder(action.name) if action.secret else action.text
        for name in names:
            text = text.replace(placeholder(name), self._secret(name))
        return (Type(text, names[0], secret=True) if names else action), [self._secrets[name] for name in names]

    def scrub(self, text: str) -> str:
        for name, secret in self._secrets.items():
            whole = re.escape(secret) if len(secret) >= 4 else rf"(?<![\w<:]){re.escape(secret)}(?![\w>])"
            text = placeholder(name).join(re.split(whole, text)) if secret else text
        return text

    def _secret(self, name: str) -> str:
        if name not in self._secrets:
            variable = "MEMW_SECRET_" + re.sub(r"\W", "_", name).upper()
            if (value := os.environ.get(variable) or _from_keyring(name)) is None:
                raise MemwError(
                    f"The secret {name!r} is missing. Pass params={{{name!r}: ...}}, set the environment variable "
                    f"{variable}, or store it with: keyring set {KEYRING_SERVICE} {name}"
                )
            self._secrets[name] = value
        return self._secrets[name]

    def __repr__(self) -> str:
        return f"Params({self.public})"


def _from_keyring(name: str) -> str | None:
    import keyring
    from keyring.errors import KeyringError

    try:
        return keyring.get_password(KEYRING_SERVICE, name)
    except KeyringError:  # there is none, or it is locked
        return None
