"""A made-up task: a walk through a program, and a wording for it."""

from dataclasses import dataclass
from random import Random

from memw_nb.latent.generated.programs import EXITS, Control, Page, Program, datum, word
from memw_nb.latent.trajectories import CLICKS

KEYS = ["enter", "tab", "esc", "ctrl+a", "ctrl+s", "ctrl+o", "ctrl+n", "ctrl+f", "f2", "f5", "down", "ctrl+shift+s"]
IN_WORDING = ("quoted", "bare", "several", "ordinal")


@dataclass(eq=False)
class Argument:
    """What is typed or chosen."""

    source: str
    """"fixed", "param" or "secret"; or, in the wording, "quoted", "bare", a list of "several", or an "ordinal"."""
    name: str
    fixed: list[str]


@dataclass(eq=False)
class Goal:
    verb: str
    """"fill", "choose", "press" or "focus"."""
    stack: list[Page]
    """The pages that are open while it is due."""
    control: Control
    argument: Argument | None = None
    how: str = "click"
    """The kind of click, or the keys that take its place."""
    clears: bool = False
    enters: bool = False


class Task:
    def __init__(self, program: Program, chance: Random) -> None:
        self.program, self._chance = program, chance
        self._is_worded = chance.random() < (0.9 if program.is_bare else 0.2)
        self.goals: list[Goal] = []
        self.end = [program.home]
        visits = chance.choice([1, 1, 1, 2] if program.is_bare else [1, 2, 2, 3, 3, 4, 5, 6])
        for left in reversed(range(visits)):
            self._visit(is_last=not left)
        self.leaves_the_program = chance.random() < (0.6 if program.is_bare else 0.15)
        self.template = self._template()

    def _visit(self, is_last: bool) -> None:
        chance, page, before = self._chance, self.end[-1], len(self.goals)
        fields, zeal = page.having("field"), chance.choice([0.5, 0.9, 1] if self.program.is_bare else [0, 0.5, 0.9])
        if len(fields) > 1 and self._is_worded and chance.random() < 0.12:
            self.goals.append(Goal("focus", self.end, fields[0], self._argument(["ordinal"], [])))
        else:
            for control in page.controls:
                if chance.random() < zeal + 0.3 * (control.role == "table") and not any(
                    goal.control is control for goal in self.goals
                ):
                    self._use(control)
        if is_last and len(self.goals) > before and self.goals[-1].verb != "fill" and chance.random() < 0.3:
            return
        bar = self.program.bar if page.style == "page" and len(self.goals) == before else []
        control = chance.choice(page.having(*EXITS) + 2 * [item for item in bar if item.role == "nav"] + bar[-1:])
        how = chance.choice(KEYS) if chance.random() < 0.08 and control.role == "button" else "click"
        how = chance.choice(CLICKS) if chance.random() < 0.06 else how
        self.goals.append(Goal("press", self.end, control, how=how))
        self.end = self.program.follow(self.end, control)

    def _use(self, control: Control) -> None:
        chance, worded = self._chance, self._is_worded
        if control.role == "field":
            if chance.random() < 0.08:
                self.goals.append(Goal("focus", self.end, control))
                return
            sources = ["quoted", "quoted", "bare"] * 2 if worded else ["param"] * 4
            argument = self._argument([*sources, "fixed", "secret"], [datum(chance)])
            earlier = [goal.argument for goal in self.goals if goal.verb == "fill"]
            again = earlier[-1] if earlier and chance.random() < 0.15 else argument
            how = chance.choices(["click", "tab", "", "triple-click"], [10, 1, 1, 0.5])[0]
            clears = how == "click" and chance.random() < 0.25
            self.goals.append(Goal("fill", self.end, control, again, how, clears, chance.random() < 0.05))
        elif control.options:
            sources = ["quoted", "bare"] if worded else ["param"] * (3 if control.role == "table" else 1)
            sources += ["several"] * 3 if worded and control.role == "boxes" else []
            sources += [] if control.varies else ["fixed"] * (4 if control.role == "boxes" else 1)
            count = chance.randint(1, min(3, len(control.options))) if control.role == "boxes" else 1
            fixed = [control.options[i] for i in sorted(chance.sample(range(len(control.options)), count))]
            how = chance.choice(CLICKS) if control.role == "table" and chance.random() < 0.3 else "click"
            self.goals.append(Goal("choose", self.end, control, self._argument(sources, fixed), how))

    def _argument(self, sources: list[str], fixed: list[str]) -> Argument:
        return Argument(self._chance.choice(sources), word(self._chance) + word(self._chance), fixed)

    def _template(self) -> list[str | Argument]:
        """Programs have few verbs, so their tasks share words. A wording may also name a button that it uses."""
        chance, program = self._chance, self.program

        def filler(least: int, most: int) -> list[str]:
            pool = [*program.small_words, *program.verbs[:2], *(word(chance) for _ in range(6))]
            return chance.choices(pool, k=chance.randint(least, most))

        mentions: list[list[str | Argument]] = []
        for goal in self.goals:
            given = goal.argument
            if given and not any(given in mention for mention in mentions):
                is_said = given.source in IN_WORDING or (given.source == "secret" and self._is_worded)
                mentions += [[*filler(1, 3), given]] if is_said else []
            elif not given and goal.control.label and chance.random() < (0.5 if self._is_worded else 0.12):
                mentions.append([*filler(1, 2), chance.choice([goal.control.label, goal.control.label.lower()])])
        if chance.random() < 0.2:
            chance.shuffle(mentions)
        ending = filler(0, 3) if mentions else [word(chance), *filler(0, 4 * self._is_worded)]
        return [chance.choice(program.verbs), *(part for mention in mentions for part in mention), *ending]
