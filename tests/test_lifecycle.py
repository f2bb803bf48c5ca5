"""Rules, forgetting and the audit, on a memory that a real agent has filled."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

import memw_nb as mw

TYPED = "<b>q3</b>"
SETTINGS = ["Settings", "Include tax in totals", "Apply"]


@pytest.fixture(scope="module")
def shown(session_sandbox):
    def record(task, start, script, **look):
        session_sandbox.reset(start=start, accessibility=False, **look)
        with mw.record(session_sandbox, task) as recording:
            for line in script:
                recording.click(line) if isinstance(line, str) else recording.do(line)
        return recording.session

    return {
        "settings": record("settings", "dashboard", SETTINGS),
        "poison": record("settings", "dashboard", ["Settings", "Back up every night", "Apply"]),
        "export": record("export", "reports", ["Export", "Path", mw.Type("q3"), "Cancel"]),
        "bad login": record("log in", "login", ["Log in"]),
    }


@pytest.fixture(scope="module")
def practised(shown, session_sandbox):
    """Steps 1 to 3 are the demonstration, and 4 to 12 three runs."""
    memory = mw.Memory()
    memory.add(shown["settings"])
    for _ in range(3):
        session_sandbox.reset(start="dashboard")
        assert mw.Agent(memory, session_sandbox).run("settings").status == "done"
    return memory


@pytest.fixture
def memory(practised):
    return practised.copy()


def again(session, task=None, success=None):
    return mw.Session(task or session.task, session.steps, success=success)


def rule_for(memory, label):
    (rule,) = (rule for rule in mw.rules(memory, archived=True) if label in rule.action)
    return rule


def age(memory, days):
    with memory._store.writing() as db:
        db.execute("UPDATE sessions SET created = created - ?", (days * 86_400,))
        db.execute("UPDATE steps SET used = used - ?", (days * 86_400,))


def test_repeats_merge_into_readable_rules_and_still_count(memory, monkeypatch):
    monkeypatch.setattr("memw_nb.states.discovery.reduce", None)
    found = mw.consolidate(memory)
    assert len(found) == 3 and found.redundant == list(range(4, 10)) and len(memory) == 6
    rule = rule_for(memory, "*Settings*")
    assert re.fullmatch(
        r"in \*.+\*, clicking the \w+ \*Settings\* \((top )?left\) leads to \*\w+\* in \d\.\d s; 4 of 4", str(rule)
    )
    assert rule.evidence == [1, 4, 7, 10]
    assert mw.consolidate(memory).table().equals(found.table()) and mw.rules(memory).table().equals(found.table())
    memory.restore(found.redundant)
    assert len(memory) == 12


def test_a_preview_changes_nothing(memory):
    before = memory._store.revision
    preview = mw.consolidate(memory, preview=True)
    assert len(mw.forget(memory, keep=0, preview=True)) == 9
    assert memory._store.revision == before and len(mw.rules(memory)) == 0
    with pytest.raises(mw.MemwError, match="only a preview"):
        preview[0].pin()
    done = mw.consolidate(memory)
    assert (repr(preview), preview.redundant) == (repr(done), done.redundant)


def test_a_moved_control_stays_one_rule_and_both_places_are_kept(memory, sandbox):
    mw.consolidate(memory)
    old = rule_for(memory, "*Settings*")
    memory.restore([4])
    memory.pin([4])
    for _ in range(2):
        sandbox.reset(start="dashboard", release=3)
        assert mw.Agent(memory, sandbox).run("settings").status == "done"
        mw.consolidate(memory)
    new = rule_for(memory, "*Settings*")
    assert new.id == old.id and new.region != old.region and len(new.evidence) == 6
    assert [step for step in new.evidence if step in memory.table().index] == [1, 4, 10, 16]


def test_counter_evidence_weakens_a_rule(memory, shown):
    mw.consolidate(memory)
    strong = rule_for(memory, "*Settings*")
    first = shown["settings"].steps[0]
    memory.add(mw.Session("other", [mw.Step(first.before, first.action, shown["export"].steps[0].after)]))
    mw.consolidate(memory)
    weak = rule_for(memory, "*Settings*")
    assert str(weak).endswith("4 of 5") and weak.against == [13] and weak.strength < strong.strength


def test_rules_hold_no_text_and_lose_what_is_redacted_or_deleted(shown):
    memory = mw.Memory()
    steps = [replace(s, action=mw.Type(TYPED)) if s.action == mw.Type("q3") else s for s in shown["export"].steps]
    memory.add([mw.Session("export", steps), mw.Session("export", steps)])
    found = mw.consolidate(memory)
    assert len(memory) == 8, "demonstrations are never redundant"
    assert TYPED in repr(found) and TYPED not in found._repr_html_() + rule_for(memory, "typing")._repr_html_()
    stored = [
        cell for table in ("rules", "evidence") for row in memory._store.rows(f"SELECT * FROM {table}") for cell in row
    ]
    assert stored and not any(isinstance(cell, str) for cell in stored)
    memory.mark_secret(TYPED, "code")
    assert TYPED not in repr(mw.rules(memory))
    memory.delete(rule_for(memory, "typing {code}").evidence)
    assert len(mw.rules(memory)) == 3


def test_a_rule_is_pinned_archived_restored_and_deleted(memory):
    mw.consolidate(memory)
    rule = rule_for(memory, "Apply")
    rule.archive()
    assert len(mw.consolidate(memory)) == len(mw.rules(memory)) == 2 and rule_for(memory, "Apply").archived
    rule.restore()
    rule.pin()
    assert len(mw.rules(memory)) == 3 and list(mw.forget(memory, keep=0).index) == [10, 11]
    rule.delete()
    assert len(mw.rules(memory)) == 2
    with pytest.raises(mw.MemwError, match="no longer"):
        rule.pin()


def test_the_stale_go_and_come_back_but_the_only_route_stays(memory, shown):
    memory.add(shown["export"])
    assert mw.forget(memory, older_than=30).empty
    age(memory, 40)
    memory.pin([5])
    gone = mw.forget(memory, older_than=timedelta(days=30))
    assert set(gone.reason) == {"not used for 40 days"}
    assert list(memory.table().index) == [1, 2, 3, 5, 13, 14, 15, 16]
    memory.restore(gone)
    assert len(memory) == 16


def test_a_demonstration_goes_whole_or_not_at_all(memory, shown):
    memory.add(shown["poison"])
    memory.verdict([14], False)
    assert list(mw.forget(memory, below=0.3, preview=True).index) == [13, 14, 15]
    assert set(mw.forget(memory, keep=8, preview=True).kind) == {"run"}
    assert len(mw.forget(memory, keep=5, preview=True)) == 12
    memory.pin([13])
    assert mw.forget(memory, below=0.3).empty


def test_a_newcomer_does_not_push_out_the_route_that_has_worked(memory, shown):
    memory.add(shown["poison"])
    assert set(mw.forget(memory, keep=0, preview=True).index) >= {13, 14, 15}
    memory.verdict([2], False)
    assert 2 not in mw.forget(memory, keep=0).index


def test_a_refuted_demonstration_is_not_joined_where_a_sound_one_is_stuck(memory, shown, sandbox):
    memory.add(shown["poison"])
    memory.verdict([14], False)
    sandbox.reset(start="dashboard", relabel={"Apply": "Accept"})
    assert mw.Agent(memory, sandbox).run("settings").status == "stuck"
    assert [label for label, ticked in sandbox.truth()["checkboxes"].items() if ticked] == [SETTINGS[1]]


def test_a_route_keeps_its_corrections(memory, sandbox):
    sandbox.reset(start="dashboard", relabel={"Apply": "Accept"})
    run = mw.Agent(memory, sandbox).run("settings")
    run.correct(mw.Click(*run.screen.find("Accept").point))
    mw.consolidate(memory)
    mw.forget(memory, older_than=0, below=1, keep=0)
    assert list(memory.table().kind) == [*["demonstration"] * 3, "correction"]
    sandbox.reset(start="dashboard", relabel={"Apply": "Accept"})
    assert mw.Agent(memory, sandbox).run("settings").status == "done"


def test_the_only_way_to_a_named_state_stays(memory, shown):
    memory.add([again(shown["export"], "settings")])
    assert 13 in mw.forget(memory, keep=0, preview=True).index
    states = mw.discover(memory)
    states.rename(states.identify(shown["export"].steps[0].after), "saving")
    assert 13 not in mw.forget(memory, keep=0).index


@pytest.mark.parametrize(
    "given", [{}, {"older_than": -1}, {"older_than": "30d"}, {"below": 2}, {"below": float("nan")}, {"keep": 1.5}]
)
def test_forget_refuses_bad_input(memory, given):
    with pytest.raises(ValueError, match=next(iter(given), "Say what")):
        mw.forget(memory, **given)
    assert len(memory) == 12


def test_an_empty_memory_and_a_wrong_argument():
    memory = mw.Memory()
    assert mw.consolidate(memory).table().empty and mw.forget(memory, keep=0).empty and mw.audit(memory).empty
    with pytest.raises(TypeError, match="not a str"):
        mw.audit("my-memory")


def test_the_audit_finds_contradictions_and_suspects(memory, shown):
    assert mw.audit(memory).empty
    memory.add([shown["poison"], again(shown["settings"]), shown["bad login"]])
    poison, login = mw.audit(memory).itertuples()
    assert poison.steps == [13, 14, 15] and "lacks clicking the checkbox *Include tax in totals*" in poison.reason
    assert login.steps == [19] and "ends on" in login.reason
    memory.verdict([17], False)
    assert "fails in use" in mw.audit(memory).reason[1]
    memory.add(again(shown["settings"], success=False))
    clashes = mw.audit(memory).query("kind == 'contradiction'")
    assert clashes.blamed.tolist() == [[22]] and "6 of 7" in clashes.reason[0]  # not steps 20 and 21
    assert [len(rule.against) for rule in mw.consolidate(memory, preview=True) if 1 in rule.evidence] == [0]
    memory.dismiss(clashes)
    assert "contradiction" not in set(mw.audit(memory).kind)
    assert len(mw.audit(memory, dismissed=True).query("kind == 'contradiction'")) == 1
    memory.verdict([22], False)
    assert mw.audit(memory).query("kind == 'contradiction'").blamed.tolist() == [[22]]


def test_compacting_drops_the_pictures_of_old_repeats_and_keeps_their_evidence(memory):
    dated = memory.sessions[1].steps[0].before.image
    dated.putpixel((0, 0), (1, 2, 3))
    with memory._store.writing() as db:
        db.execute("UPDATE steps SET before = ? WHERE id = 4", (memory._store.keep(dated := mw.Frame(dated)),))
    rules = mw.consolidate(memory).table()
    assert memory.compact() == 0
    age(memory, 31)
    memory.pin(5)
    assert memory.compact() == 5 and memory.table(compacted=True, archived=None).index.tolist() == [4, 6, 7, 8, 9]
    assert dated.key not in memory._store._images and memory.sessions[1].steps[0].before.image
    assert mw.rules(memory).table().equals(rules)
