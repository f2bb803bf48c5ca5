"""Labels are matched loosely, and values never."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memw_nb.perception.text import contains, same_label, same_value, same_wording
from memw_nb.routines.language.parser import value_of
from memw_nb.routines.queries.patterns import fits, matcher

quick = settings(max_examples=300, derandomize=True, database=None, deadline=None)
numbers = st.from_regex(r"-?[0-9]{1,6}([.,][0-9]{1,3})?", fullmatch=True)
words = st.sampled_from(["", "Invoice ", "Order no. ", "Total: ", "customer", "发票 ", "Quarterly sales report "])


@quick
@given(words, numbers, numbers, st.sampled_from(["", " EUR", " items"]))
def test_texts_that_differ_in_a_number_are_never_the_same(before, a, b, after):
    first, second = before + a + after, before + b + after
    assert [same(first, second) for same in (same_label, same_wording, same_value)] == [a == b] * 3
    assert contains(f"Saved {first} today", second) == (a == b)


@quick
@given(st.text(st.characters(categories=["L", "N", "P"]), min_size=1), st.text(" \t\u00a0", min_size=1))
def test_a_value_equals_itself_however_it_is_spaced_or_encoded(word, gap):
    assert same_value(f"{word} {word}", unicodedata.normalize("NFD", f"{gap}{word}{gap}{word}"))
    assert not same_value(f"{word} {word}", word + word)
    assert not same_value(word, f"{word} 2")


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Invoice 2021", "Invoice 2020"),
        ("Invoice 101", "Invoice 1001"),
        ("Invoice 101", "Invoice lol"),
        ("10.50", "1050"),
        ("-5", "5"),
        ("(5.00)", "5.00"),
        ("-$5", "$5"),
        ("007", "7"),
        ("Invoice A1234", "Invoice B1234"),
    ],
)
def test_values_that_differ(a, b):
    assert not same_label(a, b) and not same_label(b, a)


@pytest.mark.parametrize(
    ("a", "b"), [("0K", "OK"), ("Fi1e", "File"), ("Save as…", "Save As"), ("\u22125", "-5"), ("Row12", "Row 12")]
)
def test_labels_that_are_the_same(a, b):
    assert same_label(a, b) and same_label(b, a)


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("Order 101 saved.", True),
        ("OK: order 101  saved", True),
        ("Order 1010 saved", False),
        ("Order 101 not saved", False),
    ],
)
def test_a_stated_check_wants_its_words_and_exactly_its_numbers(line, holds):
    assert bool(fits(matcher(value_of("{*}Order 101 saved{*}"), {}, from_pixels=False), line)) is holds
