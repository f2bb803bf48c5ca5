"""Rows as people save them, the log, and the files of results."""

import csv
import json
import re
import shutil
import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import memw_nb as mw
from memw_nb.agent.batch import Batch
from memw_nb.errors import FormatError
from memw_nb.rows.jobs import plan
from memw_nb.rows.log import Outcome, RowLog
from memw_nb.rows.reader import FileOptions
from memw_nb.rows.results import write_results

SHOWN = {"name": "Oak frame", "code": "17"}
WANTED = [{"name": "Søren; José €", "code": "00123"}, {"name": "NA", "code": "-3.10"}]
ERRORS = [
    "#N/A",
    "#DIV/0!",
    "#NAME?",
    "#SPILL!",
    "#NV",
    "#WERT!",
    "#ÜBERLAUF!",
    "#¡VALOR!",
    "#Н/Д",
    "Err:502",
    "########",
]


def params(rows, task="add", shown=SHOWN, spoken=(), optional=(), **options):
    return [job.params for job in plan(task, shown, dict(spoken), rows, {}, optional, FileOptions(**options))]


def saved(tmp_path, text, encoding="utf-8"):
    (file := tmp_path / "rows.csv").write_bytes(text.encode(encoding))
    return file


def workbook(tmp_path, rows, change=None, **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, shape in formats.items():
        book.active[place].number_format = shape
    change and change(book.active)
    book.save(file := tmp_path / "rows.xlsx")
    return file


def rewritten(file, *pairs):
    """A workbook with these changes to its XML, as other programs write it."""
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in pairs:
        assert any(re.search(old, text) for text in parts.values()), old
        parts = {name: re.sub(old, new, text) for name, text in parts.items()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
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
    assert (
        params(
            saved(tmp_path, text.replace("|", delimiter), encoding), encoding=encoding if encoding == "cp1252" else None
        )
        == WANTED
    )


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(("Иванова Анна", "cp1251"), ("Київ", "cp1251"), ("Dvořák Jiří", "cp1250"), ("张伟", "gbk")),
        *(("Doğan", "cp1254"), ("山田太郎", "cp932"), ("£3", "cp1252"), ("Søren", "cp1252")),
        *(("Müller", "cp1252"), ("José", "cp850"), ("Jörg", "mac_roman")),  # Excel's CSV for Windows, DOS and the Mac
    ],
)
def test_a_code_page_must_be_named(tmp_path, name, encoding):
    text, wanted = f"name,code\n{name},1\n", [{"name": name, "code": "1"}]
    with pytest.raises(FormatError, match=r"rows\.csv.*encoding="):
        params(saved(tmp_path, text, encoding))
    assert params(saved(tmp_path, text, encoding), encoding=encoding) == params(saved(tmp_path, text)) == wanted


@pytest.mark.parametrize("options", [{"encoding": "klingon"}, {"encoding": "hex"}, {"hidden_rows": True}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        params(WANTED, **options)


def test_values_that_only_resemble_errors_are_typed():
    rows = [{"name": name, "code": "4E12"} for name in ("#12", "#FF0000", "#sale!", "#A1/B2", "N/A", "Err")]
    assert params(rows) == rows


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


MOMENT = datetime(2026, 3, 1, 14, 30, 15)


@pytest.mark.parametrize(
    ("value", "shape", "text"),
    [
        (timedelta(hours=26, minutes=30), "[h]:mm", "26:30"),
        (timedelta(hours=2, seconds=5), "[hh]:mm:ss", "02:00:05"),
        (time(9, 5), "h:mm", "9:05"),
        (MOMENT, "h:mm AM/PM", "2:30 PM"),
        (MOMENT, "dd.mm.yyyy", "2026-03-01"),
        (MOMENT, "m/d/yy h:mm", "2026-03-01 14:30"),
        (MOMENT, "yyyy-mm-dd\\ hh:mm:ss", "2026-03-01 14:30:15"),
        (datetime(2026, 3, 1), "dd/mm/yyyy hh:mm", "2026-03-01 00:00"),
        (datetime(2026, 3, 1), '[$-804]yyyy"年"m"月"d"日";@', "2026-03-01"),
        (123456789012345, "General", "123456789012345"),
        ("Oak_x0020_frame_x000D_", "General", "Oak frame"),
    ],
)
def test_a_cell_is_as_exact_as_it_is_shown(tmp_path, value, shape, text):
    assert params(workbook(tmp_path, [["name", "code"], ["a", value]], B2=shape))[0]["code"] == text


@pytest.mark.parametrize(
    ("value", "shape", "cause"),
    [
        (4111111111111111, "0", "more than 15 digits"),
        (MOMENT, "mmm-yy", "format 'mmm-yy'"),
        ("one_x000D_\ntwo", "General", "line break"),
        ("=1+1", "General", "never calculated"),
    ],
)
def test_a_cell_that_is_in_doubt_is_named(tmp_path, value, shape, cause):
    with pytest.raises(FormatError, match=f"row 2.*'code'.*{cause}"):
        params(workbook(tmp_path, [["name", "code"], ["a", value]], B2=shape), optional=["code"])


@pytest.mark.parametrize("code", [*range(27, 37), *range(50, 59)])
def test_a_built_in_east_asian_format_is_a_date_or_a_time(tmp_path, code):
    value, text = {32: (0.6, "14:24"), 33: (0.6, "14:24:00")}.get(code, (46082, "2026-03-01"))
    file = workbook(tmp_path, [["name", "code"], ["a", value]], B2="0.00")
    assert params(rewritten(file, ('<xf numFmtId="2"', f'<xf numFmtId="{code}"')))[0]["code"] == text


def test_a_formula_counts_only_once_it_is_calculated(tmp_path):
    def formulas(*changes):
        return params(rewritten(workbook(tmp_path, [["name", "code"], ["a", 1], ["=1-1", "=2-2"]]), *changes))

    zeros, calculated = ("<v ?/>|<v></v>", "<v>0</v>"), (' fullCalcOnLoad="1"', "")
    for changes in ([], [zeros], [calculated]):
        with pytest.raises(FormatError, match=r"row 3.*'name'.*never calculated"):
            formulas(*changes)
    assert formulas(zeros, calculated)[1] == {"name": "0", "code": "0"}
    assert len(formulas(calculated, ("><f>", ' t="str"><f>'))) == 1  # they give ""


def test_hidden_rows_are_the_users_choice(tmp_path):
    def hide(sheet):
        sheet.row_dimensions[3].hidden = True

    file = workbook(tmp_path, [["name", "code"], ["a", 1], ["b", 2], ["c", 3]], hide)
    with pytest.raises(FormatError, match=r"row 3.*hidden_rows="):
        params(file)
    assert [row["name"] for choice in ("skip", "run") for row in params(file, hidden_rows=choice)] == [*"ac", *"abc"]


def test_an_optional_cell_may_be_empty(tmp_path):
    wanted = [{"name": "a", "code": ""}, {"name": "b", "code": "2"}]
    sources = [
        saved(tmp_path, "name,code\na, \nb,2"),
        workbook(tmp_path, [["name", "code"], ["a"], ["b", 2]]),
        pd.DataFrame({"name": ["a", "b"], "code": [None, 2]}),
    ]
    assert [params(rows, optional=SHOWN) for rows in sources] == [wanted] * 3
    rows, spoken = [{"first": "Ada", "middle": "", "code": "1"}], {"name": "{first} {middle}"}
    assert params(rows, 'Add "{first} {middle}"', spoken=spoken, optional=SHOWN)[0]["name"] == "Ada"
    with pytest.raises(FormatError, match="'middle' is empty"):
        params(rows, 'Add "{middle}@example.com"', spoken={"name": "{middle}@example.com"}, optional=SHOWN)


def test_what_only_looks_like_an_empty_cell_is_refused(tmp_path):
    merged = workbook(tmp_path, [["name", "code"], ["a", 1], ["b"]], lambda sheet: sheet.merge_cells("B2:B3"))
    with pytest.raises(FormatError, match=r"row 3.*'code' is merged"):
        params(merged, optional=SHOWN)
    causes = {
        "name,code\na,1\nb": "line 3.*'code' is missing",
        "name,code\na,1\n,\nExported on Monday,\nPage 1,": "line 4.*note under the table",
        "name,code,note\n,,ask Ada\na,1,": "line 2.*'name' is empty",
    }
    for text, cause in causes.items():
        with pytest.raises(FormatError, match=cause):
            params(saved(tmp_path, text), optional=SHOWN)


def test_a_released_log_still_resumes(tmp_path):
    """Its column pin_code counts as a secret now."""
    log = shutil.copy(Path(__file__).parent / "released" / "rows.log", tmp_path)
    rows = pd.DataFrame({"name": ["Søren", "Ada", "Ada", "Bo"], "pin_code": ["560001", "110001", "110001", "400001"]})
    jobs = plan("add", {"name": "x", "pin_code": "1"}, {}, rows, {}, (), FileOptions())
    results = Batch(jobs, RowLog(log, "add")).dry_run()
    assert (list(results.status), results.total[0]) == (["done", "done", "unknown", "not_run"], "3.10")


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
        *((f"name,code\na,{error}", "line 2.*'code'.*spreadsheet's error") for error in ERRORS),
        *((f"name;code\na;{number}", "shortened") for number in ("4.01E+12", "4E+12", "-4,1e+15")),
        ("name,code\n<secret:password>,1", "would type a secret"),
        ("name,code\nJos\x81,1", "not in UTF-8"),
        ("name,code\na,1\ncode,name\n2,b", "line 3.*second header"),
        (f"name,code\n{'a' * 10_001},1", "the limit is 10,000"),
    ],
)
def test_a_message_names_the_cause(tmp_path, text, cause):
    with pytest.raises(FormatError, match=cause):
        params(saved(tmp_path, text, "latin-1" if "\x81" in text else "utf-8"))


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


def test_a_log_as_an_editor_saves_it_loses_no_row(tmp_path):
    with (log := RowLog(path := tmp_path / "log", "add")).opened():
        log.write("Zoe\u0308", Outcome("unknown", ""))
    path.write_bytes(path.read_text().strip().replace("\n", "\r\n").encode("utf-8-sig"))
    with log.opened():
        log.write("b", Outcome("done", ""))
    log.read()
    assert list(log.outcomes) == ["Zoë", "b"]


def test_accents_are_composed_and_a_names_kanji_stays():
    assert params([{"name": "Zoe\u0308 \ufa19", "code": "1"}])[0]["name"] == "Zo\xeb \ufa19"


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
