"""A value's forms, what counts as the same value, and the values in a task's wording."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memw_nb.routines.language.forms import Unfit, fill, forms_that_give, in_form, is_reformatted, members
from memw_nb.routines.language.parser import value_of
from memw_nb.routines.language.wording import read_task

FORMS = [
    ("Oak", "upper case", "OAK"),
    ("$1,200.50", "number", "1,200.50"),
    ("−5 kg", "number", "-5"),
    ("$.50", "number", ".50"),
    ("Rs.50", "number", "50"),
    ("(303) 555-0178", "digits", "3035550178"),
    ("7.5", "2 decimals", "7.50"),
    ("1,200.50", "decimal comma", "1.200,50"),
    ("Ada King Lovelace", "2nd word", "King"),
    ("Ada Lovelace.", "last word", "Lovelace"),
    ("2039-01-11", "as DD.MM.YYYY", "11.01.2039"),
    ("25/01/2039", "DD/MM/YYYY as MMMM D, YYYY", "January 25, 2039"),
    ("14:05", "as h:mm A", "2:05 PM"),
]


@pytest.mark.parametrize(("value", "form", "text"), FORMS)
def test_a_form_gives_its_text_and_is_found_from_it(value, form, text):
    assert in_form(value, form, {}) == text
    assert form in [found for _, found in forms_that_give(text, value)]


@pytest.mark.parametrize(
    ("slot", "value"),
    [
        ("{x: 2 decimals}", "7.505"),
        ("{x: 2 decimals}", "5k"),
        ("{x: 2 decimals}", "<5"),
        ("{x: 2 decimals}", "0,500"),
        ("{x: 3rd word}", "Ada Lovelace"),
        ("{x: as DD.MM.YYYY}", "03/04/2026"),
        ("{x: as DD.MM.YYYY}", "March 2026"),
        ("{x: as HH:mm}", "2026-03-04"),
        ("{x: as YYYY}", "14:05"),
        ("{x: split at /}", "a/b"),
        ("{x or x: upper case}", "oak"),
        ("{y}", "oak"),
    ],
)
def test_no_form_rounds_guesses_or_makes_up_a_part(slot, value):
    with pytest.raises(Unfit):
        fill(value_of(slot), {"x": value})


@pytest.mark.parametrize(
    ("slot", "value", "listed"),
    [
        ("{x}", 'Elm, "Salt and oak" and Yew', ["Elm", "Salt and oak", "Yew"]),
        ("{x}", "1,200, 3,4 and 5", ["1,200", "3", "4", "5"]),
        ("{x}", "nothing", []),
        ("{x: split at /: all but the last}", "a/b/c", ["a", "b"]),
    ],
)
def test_a_lists_members(slot, value, listed):
    assert members(value_of(slot).slot, {"x": value}) == listed


def pairs(text):
    return [tuple(pair.strip().split(" = ")) for pair in text.split(";")]


@pytest.mark.parametrize(
    ("wanted", "shown"),
    pairs("""3035550178 = (303) 555-0178; 030 1234 567 = 030 123 4567; 01112039 = 01/11/2039; 1250 = 12:50;
    2039-01-25 = 25/01/2039; 1200.5 = $1,200.50; .5 = 0.50; 5 = 5 kg; de89370400 = DE89 3704 00; 14:05 = 2:05 PM"""),
)
def test_a_field_may_reformat_its_value(wanted, shown):
    assert is_reformatted(wanted, shown)


@pytest.mark.parametrize(
    ("wanted", "shown"),
    pairs("""101 = 1010; 007 = 7; 5 = .5; .5 = 5; 5 = -5; 5 = –5; 5 = (5); 5 = 5-; 5 = <5; 5 = 5 k; 1250 = 12.50;
    1250 = 12,50 €; 123400 = 1.234,00; 1,5 = 15; 1/2 = 12; 10-20 = 1020; 1/11/2039 = 11/1/2039; 5k = -5k;
    2026-03-01 = March 2026; 2:05 AM = 2:05 PM; Oak shelf = Oak shelf 2; AB-12 = AB12; 3035550178 = (303) 555-017"""),
)
def test_no_value_passes_for_another(wanted, shown):
    assert not is_reformatted(wanted, shown)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.integers(-(10**7), 10**7), st.sampled_from([1, -1, 10, 100, 1000]), st.booleans(), st.sampled_from("$€ "))
def test_an_amount_passes_for_itself_alone(number, factor, is_german, unit):
    shown = f"{number / factor:,.2f}".translate(str.maketrans(".,", ",.") if is_german else {}) + f" {unit}".rstrip()
    if factor == 1 and not is_german:
        assert is_reformatted(str(number), shown)
    elif factor != 1 and number:
        assert not is_reformatted(str(number), shown)


MOVE = "Move {name} to {city}"


@pytest.mark.parametrize(
    ("wording", "task", "values"),
    [
        (MOVE, "please move Birch Dental to Porto.", ["Birch Dental", "Porto"]),
        (MOVE, 'Move "Back to Basics" to “No Town”', ["Back to Basics", "No Town"]),
        (MOVE, "Move ‘Oak Inc.’ to „Köln“", ["Oak Inc.", "Köln"]),
        (MOVE, "Move Oslo to Oslo", ["Oslo", "Oslo"]),
        ("Close ticket #{number}", "Close the ticket #007", ["007"]),
        ("Pay {amount}", "Pay -1,200.50!", ["-1,200.50"]),
        ("Pay {amount}", "Pay .5", [".5"]),
        ("A\u0308ndere {name}", "ändere Oak", ["Oak"]),
        ("把{name}移到{city}", "把白桦移到上海", ["白桦", "上海"]),
        (MOVE, 'Copy "Birch" to "Porto"', None),
        (MOVE, 'Do not move "Birch" to "Porto"', None),
        (MOVE, 'Move "Birch" back to "Porto"', None),
        (MOVE, 'Move "Birch" to "Porto" tomorrow', None),
        (MOVE, 'Move "Birch" and "Cedar" to "Porto"', None),
        (MOVE, "Move Birch to Porto but do not save", None),
        ("Export the report", "Export the old report", None),
        ("Export 10 rows", "Export 100 rows", None),
        ("Add {a} and {b}", "Add 1,200", None),
        ("Copy {name} as {name}", "Copy Oak as Elm", None),
    ],
)
def test_a_wording_gives_its_values_and_a_word_more_makes_another_task(wording, task, values):
    found = read_task(value_of(wording), task)
    assert (found and list(found.values())) == values


def test_a_task_that_parts_in_two_ways_asks_for_quotes():
    with pytest.raises(ValueError, match="in quotes"):
        read_task(value_of(MOVE), "Move Back to Basics to Porto")
