"""The language of routines: what prints is what parses, and a fault says where it is."""

import base64
import re
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import memw_nb as mw
from memw_nb import limits
from memw_nb.routines.language import parser, syntax
from memw_nb.routines.language.routine import assemble, plain_lines
from memw_nb.routines.language.syntax import Block, Do, ForEach, Rows, Scope, Slot, Step, Target, Test, Value
from memw_nb.routines.learner.revisions import merged

SEEDED = settings(max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck])
SEEDED = settings(SEEDED, phases=[Phase.generate])  # to shrink a whole routine takes minutes
FORMS = ["upper case", "2 decimals", "3rd word", "{n} word", "MM/DD/YYYY as D MMM YYYY", "split at #", "split at \\"]
ODD = [*"'\"{}#\\\n\r\t :*‘”\u00a0\u2028\ufeff\x00\ud800İ报", " # ", "\\n", "{a}", " then ", "1. ", "# Unsure: "]


def one(*choices):
    return st.sampled_from(choices)


def unnamed(strategy):
    """Hypothesis spells out a strategy's name, which for these would take megabytes."""
    return st.composite(lambda draw: draw(strategy))()


def some(strategy, least=0, most=2):
    return st.lists(unnamed(strategy), min_size=least, max_size=most).map(tuple)


texts = some(one(*ODD) | st.text(max_size=3), 0, 4).map("".join)
names = one("name", "First name", "价格", "a.b-c", "2", "the", "is secret")
readings = st.builds(lambda name, forms: ": ".join([name, *forms]), names, some(one(*FORMS)))
slots = some(readings, 1).map(lambda own: Slot(" or ".join(own)))
entered = some(texts | slots, 0, 3).map(lambda parts: Value.of(*parts))
values = some(texts | slots | one("*", "#", "#1").map(Slot), 0, 3).map(lambda parts: Value.of(*parts))
relations = one(syntax.ROW_OF, syntax.NTH_ROW, syntax.IN_DIALOG, syntax.AFTER, syntax.BEFORE, syntax.UNDER)
relations |= one(syntax.ROWS_OF, *syntax.ROW_WITH)
whose = st.builds(Scope, one(syntax.ROW_WHOSE, syntax.ROWS_WHOSE), values, values, one(syntax.IS, syntax.ABOVE))
tenths = st.integers(-999, 999).map(lambda number: number / 10)
heads = st.builds(Target, one("", syntax.ROW), values) | st.builds(
    Target,
    one(*syntax.KINDS),
    st.none() | values,
    one(None, syntax.LAST, syntax.NEXT, syntax.LEAST, syntax.COUNT) | st.integers(1, 9999) | slots,
)
singles = st.builds(
    replace,
    heads,
    look=one("", *(base64.b64encode(bytes([byte]) * 128).decode() for byte in (0, 251))),
    scopes=some(st.builds(Scope, relations, values) | whose),
    offset=st.none() | st.tuples(tenths, tenths),
)
targets = st.builds(replace, singles, others=some(singles, 0, 1))
states = st.builds(Test, values | targets, one(syntax.THERE, syntax.GONE, syntax.ENABLED))
states |= st.builds(Test, values | targets, one(syntax.IS, syntax.BELOW, syntax.ABOVE), values)
effects = st.builds(Test, values | targets, one(syntax.APPEARS)) | st.builds(
    Test, one("POST", "DELETE", syntax.DOWNLOAD), one(syntax.SUCCEEDS, syntax.FAILS), count=st.integers(1, 3)
)
steps = st.one_of(
    st.builds(Step, one("click", "hover", "ctrl+shift+double-click", "right-click", "triple-middle-click"), targets),
    st.builds(Step, one("set"), targets, entered),
    st.builds(Step, one("type", "open", "stop"), value=entered),
    st.builds(Step, one("press"), detail=one("enter", "ctrl++", *(f"ctrl+{key}" for key in "s#'\"{}\\ä,"))),
    st.builds(Step, one("read"), targets, names.map(syntax.named), end=st.none() | targets),
    st.builds(Step, one("drag"), targets, end=targets),
    st.builds(Step, one("drag"), targets, detail=one("0", "37.5", "100")),
    st.builds(Step, one("scroll"), targets, detail=one("down 3", "left 12")),
    st.builds(Step, one("wait"), detail=one("", "1", "0.25")),
)
sources = slots | st.builds(Rows, st.none() | values, st.none() | st.tuples(values, values))


def lines(depth):
    step = st.builds(Do, steps, st.booleans(), some(states | effects), note=texts)
    if not depth:
        return step
    inner, check = lines(depth - 1), some(states, 1)
    return st.one_of(
        step,
        st.builds(Block, one("if"), check, body=some(inner, 1), otherwise=some(inner, 0, 1)),
        st.builds(Block, one("until"), check, body=some(inner, 1), note=texts),
        st.builds(ForEach, names, sources, body=some(inner, 1)),
    )


@st.composite
def routines(draw):
    handlers = st.builds(Block, one("whenever"), some(states, 1), body=some(lines(0), 1))
    own = [*draw(some(lines(2), 1)), *draw(some(handlers, 0, 1))]
    used = syntax.names_in(own)
    wording = draw(some(texts.filter(bool) | one("Do", *map(Slot, used)), 1, 3))
    declared = draw(st.dictionaries(one(*used), st.none() | texts, max_size=2)) if used else {}
    return assemble(Value.of(*wording), own, declared, draw(some(one("Is `x` meant?"), 0, 1)))


@SEEDED
@given(routines())
def test_a_routine_is_what_its_text_gives(routine):
    again = mw.Routine(str(routine))
    assert again == routine == mw.Routine("\n".join(plain_lines(routine)))
    assert (str(again), again.doubts, hash(again)) == (str(routine), routine.doubts, hash(routine))


SAMPLE = """Set the price of {name} to {price}
{price} is '1.50' unless given
1  set the field 'Search' to {name}
2  press ctrl+s
3  if the row of {name} is there:
4    click the button 'Edit' in the row of {name}   then 'Edit product' appears
5    set the 2nd field 'Price' to {price: 2 decimals}
   otherwise:
6    stop 'There is no {name}'
7  for each {part} in the 'Name' of every row whose 'State' is 'late':
8    read the 'Price' in the row of {part} as {old}
9  click the button 'Confirm'   saves, then a POST succeeds and 'Saved {#1}' appears
whenever 'Software update' is there:
  click the button 'Later'   # why
"""
PIECES = re.findall(r"\w+|\W", SAMPLE)


@settings(SEEDED, max_examples=300)
@given(some(st.tuples(st.integers(0, len(PIECES) - 1), one("", *ODD, *PIECES) | st.text(max_size=2)), 1, 4))
def test_any_other_text_gives_a_routine_or_names_its_line(changes):
    text = "".join(dict(changes).get(i, piece) for i, piece in enumerate(PIECES))
    try:
        routine = mw.Routine(text)
    except ValueError as error:
        assert re.match(r"line \d+: ", str(error))
    else:
        assert mw.Routine(str(routine)) == routine


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        "\ufeff# A comment\n\n" + SAMPLE,
        re.sub(r"(?m)^[\d ]  (  )?", lambda found: "\t" * bool(found[1]), SAMPLE),
        SAMPLE.replace("click the button", "Click\u00a0THE\tButton").replace("POST", "Post").replace("l+s", "L+S"),
        SAMPLE.replace("'", '"'),
    ],
    ids=["windows", "old mac", "bom", "tabs", "case and spaces", "double quotes"],
)
def test_another_editors_habits_give_the_same_routine(text):
    assert mw.Routine(text) == mw.Routine(SAMPLE)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("clik the button 'Save'", "clik the .* would fit there: .*click, drag"),
        ("click the buton 'Save'", "would fit there: .*button, link"),
        ("set the field 'Name'", "ends too soon. What would fit there: to"),
        ("click the button ‘Save’", "‘ is a typographic quote"),
        ("click the button 'Save", "a quote is not closed"),
        ("click the button 'Save' then 'Saved' apears", "would fit there: .*appears"),
        ("press entr", "no key 'entr'.*'enter'"),
        ("type {name: shouted}", "no form of a value.*upper case"),
        ("type {name: some word}", "no form of a value"),
        ("type {name: as " + "M" * 50 + "x}", "no form of a value"),
        ("type '{*}'", "wildcard"),
        ("type 'C:\\data'", r"Write \\\\ for a backslash"),
        ("read the 'Total' as {a or b}", "only a plain"),
        ("drag the slider to 120% of its track", "100%"),
        ("click the icon like look-1", "what look-1 is"),
        ("if 'Saved' appears:", "is there"),
        ("until 'Saved' is there:", "an indented line must follow"),
        ("otherwise:\n  wait", "only after the block of an `if`"),
        ("{pni} is secret", r"no step uses \{pni\}.*'pin'"),
        ("{pin} is '1' unless given", "an earlier line says otherwise"),
    ],
)
def test_a_fault_names_its_line_and_the_way_out(line, said):
    with pytest.raises(ValueError, match=f"^line 4: .*{said}"):
        mw.Routine(f"Log in\n{{pin}} is secret\ntype {{pin}}\n{line}")


def test_a_value_that_no_step_uses_is_a_fault():
    with pytest.raises(ValueError, match=r"line 1: no step uses \{name\}"):
        mw.Routine("Archive {name}\nclick the button 'Archive'")


def test_a_text_past_the_size_is_refused_before_any_line_is_parsed(monkeypatch):
    monkeypatch.setattr(parser, "_parse_line", pytest.fail)
    with pytest.raises(ValueError, match="the limit is 50,000"):
        mw.Routine("Rest" + "\nwait" * (limits.ROUTINE_CHARACTERS // 5))


def test_blocks_nest_up_to_the_limit():
    def nested(depth):
        return "Dig\n" + "".join(f"{' ' * i}if 'x' is there:\n" for i in range(depth)) + " " * depth + "wait"

    assert len(mw.Routine(nested(limits.ROUTINE_DEPTH)).table()) == limits.ROUTINE_DEPTH + 1
    with pytest.raises(ValueError, match=r"line 12: .* The limit is 10 levels"):
        mw.Routine(nested(280))


@pytest.mark.parametrize(
    ("shown", "result", "conflict"),
    [
        ("a b c d e", "a B c d e", False),
        ("a b c", "a B c", False),
        ("a x c d", "a B c d", True),
        ("a B c d",) * 2 + (False,),
    ],
)
def test_an_edit_is_merged_into_a_text_that_has_changed_meanwhile(shown, result, conflict):
    def typing(letters):
        return mw.Routine("Spell\n" + "\n".join(f"type '{letter}'" for letter in letters.split()))

    found = merged(typing(shown), "\n".join(plain_lines(typing("a b c d"))), typing("a B c d"))
    assert found == typing(result)
    assert ["`type 'x'`" in doubt for doubt in found.doubts] == [True] * conflict


@pytest.mark.parametrize("check", ["{name} is there 2 times", "the 'Total' changes"])
def test_a_count_and_a_change_print_as_they_are_written(check):
    assert f"then {check}" in str(mw.Routine(f"Open {{name}}\nclick the link {{name}} then {check}"))


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("press enter then 'Saved' appears 2 times", "`times` fits only after"),
        ("press enter then 'Saved' changes", "`changes` fits only after"),
        ("if the 'Total' changes:\n  wait", "no step is judged"),
    ],
)
def test_a_count_or_a_change_in_the_wrong_place_is_a_fault(line, why):
    with pytest.raises(ValueError, match=f"line 2: .*{why}"):
        mw.Routine(f"Save\n{line}")
