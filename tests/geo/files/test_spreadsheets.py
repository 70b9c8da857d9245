"""Tables as Excel saves them: workbooks, and text in a Windows code page."""

from datetime import datetime, time

import pytest
from openpyxl import Workbook

from tests.geo.files.test_tables import TABLES
from tests.geo.ground import eastward
from underfoot.errors import InputError
from underfoot.geo.files.import_log import importing
from underfoot.geo.files.numbers import is_number
from underfoot.geo.files.stretches import read_structures
from underfoot.geo.files.tracks import read_track

BRIDGE = [("name", "from", "to"), ("Bridge", 100.125, 140)]


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("kind", TABLES)
def test_a_workbook_gives_what_its_text_does(workbook, kind):
    text, read, expected = TABLES[kind]
    rows = [[None, *(float(cell) if is_number(cell) else cell for cell in row.split(","))] for row in text.splitlines()]
    assert read(workbook(Notes=[["Surveyed in May"]], Hidden=rows[:2], Data=[["Line 4"], [], *rows])) == expected


@pytest.mark.parametrize("times", [(time(9, 0, 1), time(9, 0, 3)), (datetime(2026, 4, 2, 9, 0, n) for n in (1, 3))])
def test_cells_of_time(workbook, times):
    track = read_track(workbook(Track=[("time", "lon", "lat"), *((at, 5, 52) for at in times)]))
    assert (track.keys, track.started_at.time()) == ((0, 2), time(9, 0, 1))


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"North": BRIDGE, "South": BRIDGE}, '"North" and "South" both'),
        ({"A": [BRIDGE[0], ("Bridge", 100, "=B2+40")]}, r'row 2: "=B2\+40" is not a chainage'),
        ({"A": [BRIDGE[0], ("Bridge", 100, "#REF!")]}, 'row 2: "#REF!"'),
        ({"A": []}, "no header row"),
    ],
)
def test_a_workbook_that_could_be_misread_says_why(workbook, sheets, cause):
    with pytest.raises(InputError, match=rf"^book\.xlsx.*{cause}"):
        read_structures(workbook(**sheets), eastward())


def test_a_workbook_that_is_cut_off_or_past_a_limit(workbook, monkeypatch):
    path = workbook(A=[*BRIDGE, {"XFD": 1}])
    monkeypatch.setattr("underfoot.geo.files.workbooks.MOST_CELLS", 10_000)
    with pytest.raises(InputError, match="over 10,000 cells"):
        read_structures(path, eastward())
    monkeypatch.setattr("underfoot.geo.files.workbooks.LARGEST_WORKBOOK_MB", 0.001)
    with pytest.raises(InputError, match="unpacks to over"):
        read_structures(path, eastward())
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        read_structures(path, eastward())


@pytest.mark.parametrize(
    ("encoding", "text", "name"),
    [
        ("cp1252", "name;from;to\r\n{};100;140,5\r\n", "Überführung Süd"),
        ("gbk", "名称,起点,终点\r\n{},100,140.5\r\n", "东风大桥"),
        ("cp1251", "name,start,end\r\n{},100,140.5\r\n", "Мост через Волгу"),
        ("cp932", "name,start,end\r\n{},100,140.5\r\n", "多摩川橋りょう"),
        ("cp950", "名稱,起點,終點\r\n{},100,140.5\r\n", "東風大橋"),
        ("utf-16", "name\tfrom\tto\r\n{}\t100\t140.5\r\n", "Écluse 涵洞"),
    ],
)
def test_text_as_excel_encodes_it(tmp_path, encoding, text, name):
    (tmp_path / "a.csv").write_bytes(text.format(name).encode(encoding))
    assert [(one.name, one.end_m) for one in read_structures(tmp_path / "a.csv", eastward())] == [(name, 140.5)]


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "Brücke Süd"), ("gbk", "东风大桥")])
def test_one_such_name_among_many_plain_rows(tmp_path, encoding, name):
    (tmp_path / "a.csv").write_bytes(("name,from,to\n" + "MH 1,5.5,52.25\n" * 500 + f"{name},1,2\n").encode(encoding))
    assert read_structures(tmp_path / "a.csv", eastward())[-1].name == name


def test_rows_that_are_left_out_are_reported_and_a_row_of_units_is_used(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "name,from,to\n,km,km\n# 5,0.1,0.2\n# to check\nTotal,,0.1\n\nMeasured in May\n"
    )
    with importing() as log:
        assert [(one.name, one.end_m) for one in read_structures(path, eastward())] == [("# 5", 200)]
    assert log.warnings == ["a.csv: rows 4, 5, 7 were left out (a comment, a note or a total)."]


def test_an_open_quotation_mark_cannot_swallow_rows(tmp_path):
    (path := tmp_path / "a.csv").write_text('from,to,name\n1,2,"Mill\n3,4,Weir\n')
    with pytest.raises(InputError, match="row 2 runs on"):
        read_structures(path, eastward())
