"""Rows as people save them, the log, and the files of results."""

import csv
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

import memw_nb as mw
from memw_nb.errors import FormatError
from memw_nb.rows.jobs import plan
from memw_nb.rows.log import Outcome, RowLog
from memw_nb.rows.results import write_results

SHOWN = {"name": "Oak frame", "code": "17"}
WANTED = [{"name": "Søren; José €", "code": "00123"}, {"name": "NA", "code": "-3.10"}]


def params(rows, task="add", shown=SHOWN, spoken=()):
    return [job.params for job in plan(task, shown, dict(spoken), rows, {})]


def saved(tmp_path, text, encoding="utf-8"):
    (file := tmp_path / "rows.csv").write_bytes(text.encode(encoding))
    return file


def workbook(tmp_path, rows, **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, shape in formats.items():
        book.active[place].number_format = shape
    book.save(file := tmp_path / "rows.xlsx")
    return file


@pytest.mark.parametrize(
    ("encoding", "delimiter", "above", "header"),
    [
        ("utf-8", ",", "", "name|code"),
        ("utf-8-sig", ";", "sep=;\r\n", "Name|CODE"),
        ("cp1252", ";", "New items|\r\n\r\n", " Name |Code (old)|"),
        ("utf-16", "\t", "Name\r\n", "name|code|note"),
    ],
)
def test_a_csv_file_as_spreadsheets_save_it(tmp_path, encoding, delimiter, above, header):
    text = f'{above}{header}\r\n"Søren; José\xa0€"|00123\r\n|\r\n\r\n{header}\r\nNA | -3.10\r\n|\r\n'
    assert params(saved(tmp_path, text.replace("|", delimiter), encoding)) == WANTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["Müller", "José", "£3", "Œuvre", "“Åsa”"])
def test_one_letter_is_enough_to_tell_the_encoding(tmp_path, name, encoding):
    assert params(saved(tmp_path, f"name,code\n{name},1\n", encoding)) == [{"name": name, "code": "1"}]


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    rows = [["New items"], [], [None, "NAME", "Code"], [None, "Søren; José €", 123], [], [None, "NA", -3.1]]
    rows += [[None, datetime(2026, 3, 1), 0.1 + 0.2]]
    file = workbook(tmp_path, rows, C4="00000", C6="#,##0.00 €")
    assert params(file) == [*WANTED, {"name": "2026-03-01", "code": "0.3"}]


@pytest.mark.parametrize(("value", "shape", "cause"), [(0.15, "0%", "format '0%'"), (1.239, "0.00", "more decimals")])
def test_a_number_that_could_be_typed_in_two_ways_is_refused_if_it_is_used(tmp_path, value, shape, cause):
    with pytest.raises(FormatError, match=f"row 2.*'code'.*{cause}"):
        params(workbook(tmp_path, [["name", "code"], ["a", value]], B2=shape))
    assert len(params(workbook(tmp_path, [["name", "code", "rate"], ["a", 1, value]], C2=shape))) == 1


def test_frames_and_dicts():
    assert params(pd.DataFrame(WANTED)) == params(iter(WANTED)) == WANTED
    assert params(pd.DataFrame({"Name": ["a", None], "code": [12, None]})) == [{"name": "a", "code": "12"}]
    assert params([]) == []
    with pytest.raises(TypeError, match="a dict for each row"):
        params(WANTED[0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,cod\na,1", "needs a column 'code'. Did you mean 'cod'"),
        ("a,1\nb,2", "none of its first 20 lines is a header"),
        ("", "none of its first 20 lines is a header"),
        ("name,code,Code\na,1,2", "both mean 'code'"),
        ("name,code\na,1\nb,", "line 3.*'code' is empty"),
        ("name,code\na,1,50", "line 2.*more cells than the header"),
        ('name,code\n"a,1\nb,2', "line 2: not valid CSV"),
        ('name,code\n"a\nb",1', "line break"),
        ("name,code\na,1\nb,2\nTotal:,3", "line 4.*row of totals"),
        ("name,code\na,#N/A", "spreadsheet's error"),
        ("name,code\na,4.01E+12", "shortened"),
        ("name,code\n<secret:password>,1", "would type a secret"),
        ("name,code\nJos\x81,1", "not text"),
        ("name,code\na,1\ncode,name\n2,b", "line 3.*second header"),
        (f"name,code\n{'a' * 10_001},1", "the limit is 10,000"),
    ],
)
def test_a_message_names_the_cause(tmp_path, text, cause):
    with pytest.raises(FormatError, match=cause):
        params(saved(tmp_path, text, "latin-1"))


def test_files_that_hold_no_rows_and_too_many_rows(tmp_path):
    for name, cause in {"a.xlsx": "no workbook", "a.xls": "Save it as one of those"}.items():
        (tmp_path / name).write_text("name,code\na,1")
        with pytest.raises(FormatError, match=cause):
            params(tmp_path / name)
    with pytest.raises(FormatError, match="too many rows"):
        params(saved(tmp_path, "name,code\n" + "a,1\n" * 10_001))


def test_a_wording_names_the_columns_and_may_fix_a_value():
    spoken = {"name": "{first} {last}", "code": "9"}
    rows = [{"first": "Ada", "last": "King", "code": "1"}]
    assert params(rows, 'Add "{first} {last}" as "9"', spoken=spoken) == [{"name": "Ada King", "code": "9"}]


def test_a_log_survives_a_line_that_was_cut_short(tmp_path):
    log, table = RowLog(path := tmp_path / "log", "add"), pd.DataFrame({"code": ["007"]})
    with log.opened():
        log.write("a", Outcome("done", "", {"total": "-3.10", "list": table}))
        with pytest.raises(mw.MemwError, match="Another run"), RowLog(path, "add").opened():
            pass
    path.write_bytes(path.read_bytes() + b'{"row": "b", "sta')
    with (log := RowLog(path, "add")).opened():
        log.write("c", Outcome("stuck", "why"))
    assert [json.loads(line).get("row") for line in path.read_text().splitlines()] == [None, "a", "c"]
    assert log.outcomes["a"].values["total"] == "-3.10" and log.outcomes["a"].values["list"].equals(table)


def test_a_file_that_is_not_this_log_is_refused_and_kept(tmp_path):
    with RowLog(path := tmp_path / "log", "add").opened():
        header = path.read_text()
    for text, cause in {header: "another task", f"{header}[\n": "line 2 is damaged", "a,b\n": "not a log"}.items():
        path.write_text(text)
        with pytest.raises(FormatError, match=cause), RowLog(path, "remove").opened():
            pass
        assert path.read_text() == text


def test_text_from_a_screen_stays_text_in_the_files(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-3.12", "00123"]
    results = pd.DataFrame({"=note": texts, "list": pd.Series([pd.DataFrame({"a": ["=2"]}), None, None, None])})
    files = write_results(results, tmp_path / "out.xlsx")
    first, beside = (openpyxl.load_workbook(file).active for file in files)
    assert [(cell.value, cell.data_type) for cell in first["A"]] == [(text, "s") for text in ["=note", *texts]]
    assert (first["B2"].value, beside["B2"].value, beside["B2"].data_type) == ("1 rows in out.list.xlsx", "=2", "s")
    lines = write_results(results, tmp_path / "out.csv")[0].read_text("utf-8-sig").splitlines()
    assert [row[0] for row in csv.reader(lines)] == ["'=note", "'=1+1", "'@SUM(A1)", "-3.12", "00123"]
