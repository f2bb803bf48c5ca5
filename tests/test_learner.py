"""The learner and the interpreter, on made-up screens."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from stockroom import PARTS, Stockroom, demonstration

import memw_nb as mw
from memw_nb.agent.desktop import LiveDesktop
from memw_nb.routines.language.parser import value_of
from memw_nb.routines.library import known
from memw_nb.routines.queries.patterns import fits, matcher

TASK = 'Set the price of "{}" to "{}"'.format
ANY = TASK("Yew box", "5.00")
WRITTEN = """Stock {name}
click the button 'Edit' in the row of {name}   then 'Edit part' appears
set the checkbox 'In stock' to {stocked}
click the button 'Save'   saves, then a POST succeeds
"""


@pytest.fixture(autouse=True)
def no_patience(monkeypatch):
    """The stockroom answers at once, so what is not there now never comes."""
    monkeypatch.setattr(LiveDesktop, "wait_for", lambda self, test, seconds: bool(test()))


def memory_with(*things):
    memory = mw.Memory()
    for thing in things:
        memory.add(mw.Routine(thing) if isinstance(thing, str) else thing)
    return memory


@pytest.fixture(scope="module")
def shown():
    return memory_with(demonstration())


@pytest.fixture
def memory(shown):
    return shown.copy()


def run(memory, task, desk=None, **options):
    desk = desk or Stockroom(**options)
    return mw.Agent(memory, desk).run(task), desk


def paused_before(memory, task, words, **options):
    desk = Stockroom(**options)
    own = mw.Agent(memory, desk).start(task)
    while not str(own.propose()).startswith(words):
        assert own.step(), own.reason
    return own, desk


def edit(memory, old, new):
    text = str(mw.routine(memory, ANY))
    assert old in text
    memory.add(mw.Routine(text.replace(old, new, 1)))


def with_cost(memory):
    edit(memory, "click the button 'Save'", "set the field 'Cost' to '2.00'\n4  click the button 'Save'")


def test_a_demonstration_gives_a_program_without_its_record(shown):
    routine = mw.routine(shown, ANY)
    name, price = routine.params
    assert list(routine.table().action) == [
        f"click the button 'Edit' in the row of {{{name}}}",
        f"set the field 'Price' to {{{price}}}",
        "click the button 'Save'",
    ]
    assert list(routine.table().saves) == [False, False, True]
    assert "Elm bench" not in " ".join(routine.table().then)


prices = st.integers(1, 200_000).map(lambda cents: f"{cents / 100:.2f}")


@pytest.mark.parametrize("as_text", [False, True])
@settings(max_examples=12, derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck])
@given(
    order=st.permutations([*PARTS, "Save", "101"]),
    held=st.lists(prices, min_size=7, max_size=7),
    at=st.integers(0, 6),
    price=prices,
    corner=st.tuples(st.integers(5, 270), st.integers(5, 105)),
)
def test_it_changes_the_named_record_alone_wherever_things_stand(shown, as_text, order, held, at, price, corner):
    memory = memory_with(str(mw.routine(shown, ANY))) if as_text else shown
    desk = Stockroom(dict(zip(order, held, strict=True)), corner)
    done = mw.Agent(memory, desk, learn=False).run(TASK(order[at], price))
    assert (done.status, desk.saved) == ("done", [(order[at], price, "1.00", False)]), done.reason


@pytest.mark.parametrize("name", ["Oak", "Oak shelf 3", "Elm benches"])
def test_a_record_that_is_only_like_one_is_not_taken(memory, name):
    stuck, desk = run(memory, TASK(name, "5.00"))
    assert (stuck.status, desk.actions_done) == ("stuck", 0)


def test_steps_are_shown_with_their_lines_numbers(memory, tmp_path):
    done, _ = run(memory, ANY)
    assert list(done.table().line.unique()) == list(mw.routine(memory, ANY).table().index) == [1, 2, 3]
    assert "<b>3. click Save</b>" in done.save(tmp_path / "run.html").read_text("utf-8")


@pytest.mark.parametrize("always", [False, True])
def test_a_typed_correction_stays_with_its_record_unless_always(memory, always):
    own, desk = paused_before(memory, ANY, "type")
    own.correct(mw.Type("6.66"), always=always)
    own.resume()
    assert desk.saved == [("Yew box", "6.66", "1.00", False)]
    assert ("'6.66'" in str(mw.routine(memory, ANY))) == always
    if not always:
        assert run(memory, TASK("Ash tray", "7.00"))[1].saved == [("Ash tray", "7.00", "1.00", False)]


def test_to_skip_the_step_that_saves_is_never_done(memory):
    own, desk = paused_before(memory, ANY, "click Save")
    assert (own.skip().resume().status, desk.saved) == ("stuck", [])
    later, desk = run(memory, ANY)
    assert (later.status, len(desk.saved)) == ("done", 1)


def test_a_refusal_cannot_be_accepted_now_or_later(memory):
    refused, desk = run(memory, TASK("Yew box", "0"))
    assert (refused.status, "422" in refused.reason) == ("stuck", True)
    assert (refused.accept().status, desk.saved) == ("stuck", [])
    assert sum(map(len, desk.requests())) == 1
    assert run(memory, ANY, locked=["Yew box"])[0].status == "stuck"


def test_a_forgotten_step_is_added_as_a_version_and_undone(memory):
    before = mw.routine(memory, ANY)
    with_cost(memory)
    assert run(memory, ANY)[1].saved == [("Yew box", "5.00", "2.00", False)]
    versions = mw.versions(memory, ANY)
    assert [version.who for version in versions] == ["demonstration", "person"]
    assert [line for line in versions[-1].diff.split("\n") if line[0] in "+-"] == ["+set the field 'Cost' to '2.00'"]
    versions.undo()
    assert (mw.routine(memory, ANY), len(versions)) == (before, 1)
    assert run(memory, ANY)[1].saved == [("Yew box", "5.00", "1.00", False)]


def test_a_correction_gives_a_version_that_later_runs_follow(memory):
    stuck, desk = run(memory, ANY, save="Apply")
    stuck.correct(desk.on("Apply"))
    assert stuck.resume().status == "done"
    assert [version.who for version in mw.versions(memory, ANY)] == ["demonstration", "correction"]
    assert [run(memory, ANY, save=label)[0].status for label in ("Apply", "Save")] == ["done", "done"]
    mw.versions(memory, ANY).undo()
    assert run(memory, ANY, save="Apply")[0].status == "stuck"


def test_an_edit_survives_a_new_demonstration(memory):
    with_cost(memory)
    memory.add(demonstration(TASK("Ash tray", "4.00"), "Ash tray", Price="4.00"))
    assert run(memory, ANY)[1].saved == [("Yew box", "5.00", "2.00", False)]


def test_an_edit_counts_against_a_new_demonstration_and_the_conflict_is_told(memory):
    edit(memory, "the button 'Save'", "the button 'Apply'")
    memory.archive(memory.table())
    memory.add(demonstration(desk=Stockroom(save="Submit")))
    routine = mw.routine(memory, ANY)
    assert routine.table().action[3] == "click the button 'Apply'"
    assert any("'Submit'" in doubt for doubt in routine.doubts)


def test_loops_nest():
    memory = memory_with("""Give {names} the prices {prices}
for each {name} in {names}:
  for each {price} in {prices}:
    click the button 'Edit' in the row of {name}
    set the field 'Price' to {price}
    click the button 'Save'   saves, then the 'Price' in the row of {name} is {price}""")
    done, desk = run(memory, 'Give "Yew box" and "Oak shelf" the prices 2.00 and 3.00')
    wanted = [(name, price) for name in ("Yew box", "Oak shelf") for price in ("2.00", "3.00")]
    assert (done.status, [each[:2] for each in desk.saved]) == ("done", wanted), done.reason


def test_a_checkbox_is_set_from_a_column():
    desk, cells = Stockroom(), ["yes", "x", "FALSE", "", "1", "perhaps"]
    rows = [{"name": "Yew box", "stocked": cell} for cell in cells]
    results = mw.Agent(memory_with(WRITTEN), desk).run_each("Stock {name}", rows)
    assert list(results.status) == ["done"] * 5 + ["stuck"]
    assert [each[-1] for each in desk.saved] == [True, True, False, False, True]


def test_two_parameters_that_had_one_value_stay_two():
    entries = {"Price": mw.Type("9.00", name="price"), "Cost": mw.Type("9.00", name="cost")}
    desk, memory = Stockroom(), memory_with(demonstration("reprice", **entries))
    assert mw.Agent(memory, desk).run("reprice", {"price": "8.00", "cost": "3.00"}).status == "done"
    assert desk.saved == [("Elm bench", "8.00", "3.00", False)]


def test_where_the_wording_had_one_value_twice_it_says_so_and_never_mixes_them_up():
    task = 'Sell at "{}" and buy at "{}"'.format
    memory = memory_with(demonstration(task("9.00", "9.00"), Price="9.00", Cost="9.00"))
    routine = mw.routine(memory, task("9.00", "9.00"))
    assert len(routine.params) == 2 and routine.doubts
    stuck, desk = run(memory, task("8.00", "3.00"))
    assert (stuck.status, desk.saved) == ("stuck", [])
    memory.add(demonstration(task("7.00", "2.00"), Price="7.00", Cost="2.00"))
    assert run(memory, task("8.00", "3.00"))[1].saved == [("Elm bench", "8.00", "3.00", False)]


def test_a_policy_finds_a_control_or_a_cell_by_its_row():
    def policy(situation):
        found.extend(situation.find(text, row=row) for text, row in asked)
        return mw.Done()

    desk, found, asked = Stockroom(), [], [("Edit", "Oak shelf"), ("Price", "Oak shelf 2"), ("Edit", "Oak")]
    mw.Agent(mw.Memory(), desk, policy).run("look")
    desk.do(mw.Click(*found[0].point))
    assert (desk.editing, found[1].text, found[2]) == ("Oak shelf", "101.00", None)


@pytest.mark.parametrize("secret", ["hunter-2039", "it's {a} #1"])
def test_mark_secret_reaches_the_stored_routines(tmp_path, secret):
    quoted = "'" + secret.replace("'", "\\'").replace("{", "\\{").replace("}", "\\}") + "'"
    text = WRITTEN.replace("the checkbox 'In stock' to {stocked}", f"the field 'Cost' to {quoted}")
    with mw.Memory(tmp_path) as memory:
        memory.add(mw.Routine(text))
        memory.add(mw.Routine(text.replace("a POST succeeds", "'The part was saved' appears")))
        memory.mark_secret(secret, "token")
        desk = Stockroom()
        assert mw.routine(memory, "Stock Yew box").defaults["token"] is None
        mw.Agent(memory, desk, learn=False).run("Stock Yew box", {"token": "other-77"})
        assert desk.saved == [("Yew box", "1010.00", "other-77", False)]
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert secret.encode() not in stored and quoted.encode() not in stored


def test_consolidation_shares_what_dismissed_a_pop_up_in_other_tasks(memory):
    memory.add([demonstration(task, desk=Stockroom(popup=True), In_stock=True) for task in ("stock it", "list it")])
    assert run(memory, ANY, popup=True)[0].status == "stuck"
    mw.consolidate(memory)
    done, desk = run(memory, ANY, popup=True)
    assert (done.status, desk.saved) == ("done", [("Yew box", "5.00", "1.00", False)]), done.reason


def test_consolidation_gives_a_line_the_wait_that_its_runs_have_had(memory, monkeypatch):
    def usual():
        found = known(memory, ANY)
        return found.usual_seconds(found.routine._lines[0])

    def slowly(self, step, *rest, settle=LiveDesktop.settle, **more):
        screen = settle(self, step, *rest, **more)
        step.seconds = 4.0
        return screen

    monkeypatch.setattr(LiveDesktop, "settle", slowly)
    assert [run(memory, ANY)[0].status for _ in range(2)] == ["done", "done"]
    assert usual() < 4
    mw.consolidate(memory)
    assert usual() == 4


def test_a_merge_names_the_written_routines_that_it_leaves_behind(memory):
    other = memory_with(WRITTEN)
    with pytest.warns(UserWarning, match=r"'Stock \{name\}' is not merged"):
        memory.merge(other)
    with pytest.raises(ValueError, match="no task like"):
        mw.routine(memory, "Stock Yew box")
    memory.add(mw.routine(other, "Stock {name}"))
    assert mw.routine(memory, "Stock Yew box") == mw.Routine(WRITTEN)


def shown_on(*cases):
    """A memory of demonstrations, each a wording, the parts' prices, and an entry for each part that it edits."""
    memory = mw.Memory()
    for task, prices, edits in cases:
        desk = Stockroom(dict(zip(NAMES, prices.split(), strict=True)))
        with mw.record(desk, task) as recording:
            for name, (label, text) in edits.items():
                recording.do(desk.on("Edit", name))
                recording.do(desk.on(label))
                for action in () if text is True else (mw.Key("ctrl+a"), mw.Type(text)):
                    recording.do(action)
                recording.do(desk.on("Save"))
        memory.add(recording.session)
    return memory


def saved_by(memory, task, prices):
    done, desk = run(memory.copy(), task, parts=dict(zip(NAMES, prices.split(), strict=True)))
    return done.status, desk.saved


NAMES, TICK = ["Ash", "Elm", "Fir", "Oak"], ("In stock", True)


def test_a_word_that_differs_between_wordings_is_a_value_and_sums_are_found():
    memory = shown_on(
        ("Raise Elm by 7", "3 20 41 9", {"Elm": ("Price", "27")}),
        ("Raise Oak by 12", "8 15 33 50", {"Oak": ("Price", "62")}),
        ("Raise Ash by 30", "14 2 60 71", {"Ash": ("Price", "44")}),
    )
    assert saved_by(memory, "Raise Fir by 2.5", "1 2 10.25 4") == ("done", [("Fir", "12.75", "1.00", False)])
    with pytest.raises(ValueError, match="no task like"):
        mw.routine(memory, "Lower Fir by 2")


def test_the_least_row_is_found_anew_and_a_tie_stops():
    memory = shown_on(("Stock the cheapest part", "30 4 12 100", {"Elm": TICK}))
    assert saved_by(memory, "Stock the cheapest part", "100 20 9.5 10") == ("done", [("Fir", "9.5", "1.00", True)])
    assert saved_by(memory, "Stock the cheapest part", "7 20 7 10") == ("stuck", [])
    assert saved_by(memory, "Stock the cheapest part", "7kg 20g 9kg 10kg") == ("stuck", [])


def test_rows_that_a_limit_picks_are_a_loop():
    memory = shown_on(
        ("Stock what costs over 10", "30 4 12 100", dict.fromkeys(["Ash", "Fir", "Oak"], TICK)),
        ("Stock what costs over 50", "30 64 12 9", {"Elm": TICK}),
        ("Stock what costs over 25", "3 40 26 25", dict.fromkeys(["Elm", "Fir"], TICK)),
    )
    for limit, wanted in (("8", ["Ash", "Oak"]), ("0", NAMES), ("70", [])):
        status, saved = saved_by(memory, f"Stock what costs over {limit}", "9 8 1 70")
        assert (status, [each[0] for each in saved]) == ("done" if wanted else "stuck", wanted)


def test_a_count_is_read_and_typed():
    memory = shown_on(
        ("Note how many cost 5", "5 5 7 8", {"Oak": ("Cost", "2")}),
        ("Note how many cost 9", "9 9 9 6", {"Oak": ("Cost", "3")}),
        ("Note how many cost 7", "4 7 6 8", {"Oak": ("Cost", "1")}),
    )
    assert saved_by(memory, "Note how many cost 6", "6 6 6 6") == ("done", [("Oak", "6", "4", False)])


@pytest.mark.parametrize(
    "edits",
    [
        [{"Ash": TICK}, {"Ash": TICK}, {"Fir": TICK}],
        [{"Ash": ("Cost", "2")}, {"Ash": ("Cost", "2")}, {"Ash": ("Cost", "77")}],
        [{"Ash": TICK, "Elm": TICK}, {"Oak": TICK}, {"Ash": TICK}],
    ],
)
def test_where_the_data_may_have_decided_no_majority_is_followed(edits):
    memory = shown_on(*zip(["Tidy up"] * 3, ["3 20 41 9", "8 15 33 50", "14 2 60 71"], edits, strict=True))
    assert saved_by(memory, "Tidy up", "5 6 7 8") == ("stuck", [])


def test_one_demonstration_is_not_made_the_exception_by_its_value():
    prices = ["3 20 41 9", "8 15 33 50", "14 2 60 71"]
    cases = zip(NAMES[:3], prices, [TICK, TICK, ("Cost", "77")], strict=True)
    memory = shown_on(*((f'Check "{name}"', own, {name: entry}) for name, own, entry in cases))
    assert saved_by(memory, 'Check "Oak"', "5 6 7 8") == ("stuck", [])


def test_a_value_that_stands_in_a_buttons_label_by_chance_is_not_its_label():
    with mw.record(desk := Stockroom({"Sav": "1.00", "Elm": "2.00"}), 'Stock "Sav"') as recording:
        for name, row in (("Edit", "Sav"), ("In stock", None), ("Save", None)):
            recording.do(desk.on(name, row))
    assert mw.routine(memory_with(recording.session), 'Stock "Elm"').table().action[3] == "click the button 'Save'"


def test_a_value_is_read_without_the_mark_that_ends_its_label():
    pattern = matcher(value_of("Order no. {order}"), {}, from_pixels=False, capture="order")
    assert [fits(pattern, f"Order no. {own}")["taken"] for own in ("8860", ".5", "-3")] == ["8860", ".5", "-3"]


def test_of_two_demonstrations_on_the_same_screens_the_later_counts():
    memory = shown_on(*[("Tidy up", "3 20 41 9", {"Ash": ("Cost", cost)}) for cost in ("2.50", "6.50")])
    assert saved_by(memory, "Tidy up", "3 20 41 9") == ("done", [("Ash", "3", "6.50", False)])


@pytest.mark.parametrize(("word", "found"), [("shelf", "stuck"), ("bench", "done"), ("ben", "stuck"), ("Elm", "done")])
def test_a_word_of_a_rows_key_is_a_whole_word(word, found):
    memory = memory_with(WRITTEN.replace("row of {name}", "row of '{*} {name} {*}'").replace("{stocked}", "'on'"))
    done, desk = run(memory, f"Stock {word}")
    assert (done.status, [each[0] for each in desk.saved]) == (found, ["Elm bench"] * (found == "done"))
