"""What decides a block: whether its condition holds, and which values its loop takes."""

from memw_nb import limits
from memw_nb.perception.text import same_value, same_wording
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import Values, fill, members
from memw_nb.routines.language.syntax import Block, ForEach, Rows, Target, Value
from memw_nb.routines.queries.checks import Observation, judge_test
from memw_nb.routines.queries.finder import is_record
from memw_nb.routines.runtime.driver import Driver, Moves, Stuck
from memw_nb.routines.runtime.readers import Cells, Unreadable, read_table
from memw_nb.routines.runtime.search import doubtful_twin, search


def condition_holds(block: Block, driver: Driver) -> Moves[bool]:
    """Whether a block's check holds. For an `if`, a record is absent only once every page has been searched."""
    for test in block.check:
        subject = test.subject if isinstance(test.subject, Value) else None
        target = Target("text", subject) if subject and test.value is None else test.subject
        if isinstance(target, Target) and target.compares:
            raise Stuck(f"{target} cannot stand in a condition. Read it first, and test what was read")
        if isinstance(target, Target) and is_record(target):
            found = yield from search(driver, target, pages=block.keyword == "if")
            name = fill(subject, driver.env.values) if subject else ""
            if found.is_absent and name and (twin := doubtful_twin(driver, name)):
                raise Stuck(f"{twin!r} is in doubt, so it is not sure that {name!r} is absent")
            if test.relation in (syntax.THERE, syntax.GONE) and not found.is_absent and test.count == 1:
                if test.relation == syntax.GONE:
                    return False
                continue
        verdict = judge_test(test, Observation(driver.screen, driver.env, is_whole=True))
        if verdict.holds is None and test.relation not in (syntax.THERE, syntax.GONE):
            raise Stuck(f"it cannot be told whether {driver.words(test)}: {verdict.why}")
        if not verdict.holds:
            return False
    return True


def loop_values(loop: ForEach, driver: Driver) -> Moves[list[str]]:
    """What a `for each` goes through: a list's members, or the keys of a table's rows."""
    if isinstance(loop.source, Rows):
        cells = yield from read_table(driver, Target("table", loop.source.column), None)
        listed = _keys_of(cells, loop.source, driver.env.values)
    else:
        listed = members(loop.source, driver.env.values)
    if len(listed) > limits.LISTED_VALUES:
        raise Stuck(f"it has {len(listed):,} rounds, and a loop's limit is {limits.LISTED_VALUES:,}")
    return listed


def _keys_of(table: Cells, source: Rows, values: Values) -> list[str]:
    """The keys of the rows that a `for each` takes. Raises Unreadable unless each names just one row."""
    names, *rows = table

    def column(label: Value | None) -> list[str]:
        found = (i for i, name in enumerate(names) if label is None or same_wording(name, fill(label, values)))
        if (at := next(found, None)) is None:
            raise Unreadable(f"it has no column {label}")
        return [row[at] for row in rows]

    keys = every = column(source.column)
    if source.whose:
        wanted = fill(source.whose[1], values)
        keys = [
            k for k, own in zip(every, column(source.whose[0]), strict=True) if same_value(own, wanted, any_case=True)
        ]
    if (twice := next((key for key in keys if not key or every.count(key) > 1), None)) is not None:
        raise Unreadable(f"its rows cannot be told apart: {twice!r} does not name just one")
    return keys
