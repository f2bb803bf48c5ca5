"""A menu of the policies that have been written in the notebook's cells."""

import inspect
from collections.abc import Callable
from typing import Any

import ipywidgets as ipw
from IPython import get_ipython

from memw_nb.agent.agent import Agent
from memw_nb.agent.decider import as_policies, is_learned, name_of
from memw_nb.widgets.parts import on_input


class PolicyMenu(ipw.Dropdown):
    """Offers each function of one argument, and the newest latent policy, alone or ahead of the agent's first policy.

    It is made anew after every cell. `on_set` is called if that cell has given the agent another policy.
    """

    def __init__(self, agent: Agent, choose: Callable[[Any], None], on_set: Callable[[], None]) -> None:
        super().__init__(description="Policy", layout={"width": "198px", "flex": "none"})
        self._agent, self._on_set, self._shell, self._first = agent, on_set, get_ipython(), as_policies(agent.policy)
        self.refresh()
        on_input(self, "index", lambda: choose(self._offers[self.value]))
        if self._shell:
            self._shell.events.register("post_run_cell", self._after_cell)

    def refresh(self) -> None:
        self._known = self._agent.policy
        written, first, now = self._written(), self._first, as_policies(self._known)
        ahead = [[function, *first] for function in written if name_of(function) not in map(name_of, first)]
        offers = {_label(each): each for each in [first, *([function] for function in written), *ahead, now]}
        newest = {name_of(function): function for function in written}
        if (rewritten := [newest.get(name_of(each), each) if _is_written(each) else each for each in now]) != now:
            offers = {f"{_label(now)} (rewritten)": rewritten, **offers}
        self._offers, self.options, self.value = offers, list(offers), _label(now)

    def close(self) -> None:
        if shell := getattr(self, "_shell", None):
            shell.events.unregister("post_run_cell", self._after_cell)
            self._shell = None
        super().close()

    def _after_cell(self, _result: object) -> None:
        was_set = self._agent.policy is not self._known
        self.refresh()
        if was_set:
            self._on_set()

    def _written(self) -> list[Any]:
        names = list(self._shell.user_ns.items()) if self._shell else []
        learned = [value for name, value in names if is_learned(value) and not name.startswith("_")]
        functions = [value for name, value in reversed(names) if _is_written(value) and name == value.__name__]
        return functions + learned[-1:]


def _is_written(value: object) -> bool:
    if not inspect.isfunction(value) or value.__module__ != "__main__":
        return False
    return value.__code__.co_argcount - len(value.__defaults__ or ()) == 1


def _label(policies: list[Any]) -> str:
    return ", ".join(map(name_of, policies))
