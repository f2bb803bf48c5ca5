"""A menu of the policies that have been written in the notebook's cells."""

import inspect
from collections.abc import Callable
from typing import Any

import ipywidgets as ipw
from IPython import get_ipython

from memw_nb.agent.agent import Agent
from memw_nb.agent.decider import as_policies, is_learned, name_of
from memw_nb.widgets.panel import on_input


class PolicyMenu(ipw.Dropdown):
    """Offers each function of one argument, and the newest latent policy, alone or ahead of the agent's own."""

    def __init__(self, agent: Agent, choose: Callable[[Any], None]) -> None:
        super().__init__(description="Policy", layout={"width": "198px", "flex": "none"})
        self._agent, self._first = agent, as_policies(agent.policy)
        self.refresh()
        on_input(self, "index", lambda: choose(self._offers[self.value]))

    def refresh(self) -> None:
        names = list(shell.user_ns.items()) if (shell := get_ipython()) else []
        written = [value for name, value in reversed(names) if _is_written(value) and name == value.__name__]
        written += [value for name, value in names if is_learned(value) and not name.startswith("_")][-1:]
        first, now = self._first, as_policies(self._agent.policy)
        ahead = [[function, *first] for function in written if name_of(function) not in map(name_of, first)]
        offers = {_label(each): each for each in [first, *([function] for function in written), *ahead, now]}
        newest = {name_of(function): function for function in written}
        if (rewritten := [newest.get(name_of(each), each) if _is_written(each) else each for each in now]) != now:
            offers = {f"{_label(now)} (rewritten)": rewritten, **offers}
        self._offers, self.options, self.value = offers, tuple(offers), _label(now)


def _is_written(value: object) -> bool:
    if not inspect.isfunction(value) or value.__module__ != "__main__":
        return False
    return value.__code__.co_argcount - len(value.__defaults__ or ()) == 1


def _label(policies: list[Any]) -> str:
    return ", ".join(map(name_of, policies))
