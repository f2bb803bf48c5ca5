"""Two stores under any order of calls, against a dictionary each."""

import itertools
from dataclasses import dataclass, replace

import tiny
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from tiny import tiny_screens  # noqa: F401

import memw_nb as mw
from memw_nb.memory.steps import select

SESSIONS, LONGEST = 3, 3
sides, picks = st.integers(0, 1), st.integers(0, 20)


@dataclass(frozen=True)
class Row:
    screen: int
    trusted: bool
    value: float = 0.5
    archived: bool = False
    origin: tuple | None = None


class TwoStores(RuleBasedStateMachine):
    """A model maps (session, position) to a Row. Sessions overlap, so that steps share images."""

    def __init__(self, folder):
        super().__init__()
        self.memories = [tiny.memory(folder), tiny.memory()]
        self.models, self.deleted = [{}, {}], [set(), set()]

    def teardown(self):
        for memory in self.memories:
            memory.close()

    def pick(self, side, number):
        """A step's place and id."""
        place = list(self.models[side])[number % len(self.models[side])]
        return place, self.memories[side]._store.one("SELECT id FROM steps WHERE session = ? AND position = ?", *place)

    @initialize()
    def start(self):
        self.add(0, 0, 2, True)
        self.add(1, 1, 2, True)

    @rule(side=sides, number=st.integers(0, SESSIONS - 1), length=st.integers(1, LONGEST), trusted=st.booleans())
    def add(self, side, number, length, trusted):
        model, name = self.models[side], f"session {number}"
        length = max([length, *(position + 1 for session, position in model if session == name)])
        self.memories[side].add(tiny.session(2 * number, length, id=name), trusted=trusted)
        for place in ((name, position) for position in range(length) if (name, position) not in self.deleted[side]):
            row = model.get(place, Row(2 * number + place[1], False))
            model[place] = replace(row, trusted=row.trusted or trusted)

    @rule(side=sides, number=picks)
    def repeat(self, side, number):
        if model := self.models[side]:
            place, step = self.pick(side, number)
            new = tiny.follow(self.memories[side], step, tiny.session(model[place].screen, 1).steps[0])
            session = self.memories[side]._store.one("SELECT session FROM steps WHERE id = ?", new)
            model[session, 0] = Row(model[place].screen, True, origin=place)

    @rule(side=sides, number=picks, value=st.sampled_from([0.2, 0.9]), trusted=st.booleans())
    def update(self, side, number, value, trusted):
        if model := self.models[side]:
            place, step = self.pick(side, number)
            self.memories[side].edit(step, value=value)
            self.memories[side].approve(step, trusted)
            model[place] = replace(model[place], value=value, trusted=trusted)

    @rule(side=sides, number=picks)
    def archive_or_restore(self, side, number):
        if model := self.models[side]:
            place, step = self.pick(side, number)
            (self.memories[side].restore if model[place].archived else self.memories[side].archive)(step)
            model[place] = replace(model[place], archived=not model[place].archived)

    @rule(side=sides, number=picks)
    def delete(self, side, number):
        if model := self.models[side]:
            place, step = self.pick(side, number)
            self.memories[side].delete(step)
            for other, row in list(model.items()):
                if other == place or row.origin in self.deleted[side]:
                    self.deleted[side].add(other)
                    del model[other]

    @rule(side=sides)
    def merge(self, side):
        model, size = self.models[side], len(self.models[side])
        for place, row in self.models[1 - side].items():
            if place not in model and place not in self.deleted[side] and (not row.origin or row.origin in model):
                model[place] = replace(row, trusted=False)
        assert self.memories[side].merge(self.memories[1 - side]) == len(model) - size

    @rule()
    def reopen(self):
        self.memories[0].close()
        self.memories = [tiny.memory(self.memories[0].path), self.memories[1].copy()]

    @invariant()
    def agrees(self):
        for memory, model in zip(self.memories, self.models, strict=True):
            steps = select(memory._store)
            places = {step.id: (step.session, step.position) for step in steps}
            assert model == {
                places[s.id]: Row(int(s.action.text[5:9]), s.trusted, s.value, s.archived, places.get(s.origin))
                for s in steps
            }
            active = {place: row.screen for place, row in model.items() if not row.archived}
            assert len(memory) == len(active)
            hits = memory.recall(tiny.frame(2), k=50)
            assert {(hit.session, hit.position) for hit in hits} <= set(active)
            assert {mw.Frame(hit.step.before.image) for hit in hits} == set(map(tiny.frame, active.values()))
            assert {session.id for session in memory.sessions} == {session for session, _ in model}
        used = {tiny.frame(row.screen + after).key for row in self.models[0].values() for after in (0, 1)}
        assert {file.stem for file in self.memories[0].path.glob("images/*/*")} == used


def test_stores_follow_their_models(tmp_path):
    folders = (tmp_path / str(number) for number in itertools.count())
    quick = settings(
        max_examples=20,
        stateful_step_count=20,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: TwoStores(next(folders)), settings=quick)
