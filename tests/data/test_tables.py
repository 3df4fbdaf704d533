import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

from genvsdisc.data.readers.formats import read_table
from genvsdisc.errors import UserError

CLEAN = 'text,member,x\nNA,1,0.1\n"é, ""b""\nc",0,-2.5\n'
ROWS = [["Text", "Member", "X"], ["NA", True, 0.1], [], ['é, "b"\nc', 0, -2.5]]


def workbook(*sheets):
    book, file = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def archive(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return file.getvalue()


FORMS = {
    "book.xlsx": workbook([["Notes", "on it"]], [["My export"], [], *ROWS]),
    "kaggle.csv.zip": archive({"train.csv": CLEAN.encode()}),
    "mac.zip": archive({"d/": b"", "d/a.csv": CLEAN.encode(), "__MACOSX/d/._a.csv": b"?"}),
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.csv.xz": lzma.compress(CLEAN.encode()),
    "columns.json": pd.read_csv(io.StringIO(CLEAN), keep_default_na=False).to_json().encode(),
    "clean.csv": CLEAN.encode(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "crlf.CSV": CLEAN.replace("\n", "\r\n").encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "title.csv": f"My export, 2024\n\n{CLEAN}\n,,\n".encode(),
    "german.csv": 'Text;Member;X\nNA;TRUE;0,1\n"é, ""b""\nc";FALSE;-2,5\n'.encode(),
    "words.tsv": 'text\tmember\tx\nNA\tyes\t1e-1\n"é, ""b""\nc"\t0.0\t-2.5\n'.encode(),
    "lines.jsonl": b'{"text":"NA","member":true,"x":0.1}\n\n'
    b'{"text":"\\u00e9, \\"b\\"\\nc","member":0,"x":"-2.5"}',
    "array.json": b'[{"text":"NA","member":1,"x":0.1},'
    b'{"text":"\\u00e9, \\"b\\"\\nc","member":0,"x":-2.5}]',
    "table.parquet": pd.DataFrame(
        {"text": ["NA", 'é, "b"\nc'], "member": [True, False], "x": [0.1, -2.5]}
    ).to_parquet(),
}


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    table = read_table(tmp_path / name, ("text", "member", "x"))
    return table.texts("text"), list(table.booleans("member")), list(table.numbers("x"))


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_the_same(tmp_path, name):
    assert read(tmp_path, name, FORMS[name]) == (["NA", 'é, "b"\nc'], [True, False], [0.1, -2.5])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", b"", "a.csv: it is empty"),
        ("a.csv", b"text,member,x\n", "a.csv: it has no rows"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "a.csv.gz: .*cut off"),
        ("a.zip", archive({"train.csv": "a", "test.csv": "b"}), "holds train.csv, test.csv"),
        ("a.zip", FORMS["kaggle.csv.zip"][:-30], "a.zip: .*cut off"),
        ("a.csv.xz", FORMS["packed.csv.xz"][:-30], "a.csv.xz: .*cut off"),
        ("a.tar.gz", FORMS["packed.csv.gz"], "a tar archive"),
        ("a.parquet", FORMS["table.parquet"][:200], "a.parquet: .*cut off"),
        ("a.jsonl", FORMS["lines.jsonl"][:-5], "a.jsonl: line 3"),
        ("a.jsonl", b"12", "line 1: each row must be a JSON object"),
        ("a.csv", CLEAN.encode()[:-10], "a.csv, line 3: unexpected end"),
        ("a.csv", b"text,member,x\na,1,1\nb,0", "line 3: 2 cells under a header of 3"),
        ("a.csv", b"text,member,x\na,1,1,5", "line 2: 4 cells"),
        ("a.csv", b"text,member,x\na,1,1\nb,maybe,1", "line 3: member is 'maybe'"),
        ("a.csv", b"text,member,x\na,1,inf", "line 2: x is 'inf'.*finite"),
        ("a.csv", b"text,member,x\na,1,", "line 2: x is empty"),
        ("a.csv", b"text,member,y\na,1,1", "no column 'x'.*text, member, y"),
        ("a.csv", b"text,member,x,X\na,1,1,2", "two columns named 'x'"),
        ("a.xlsx", FORMS["book.xlsx"][:-900], "not a whole xlsx workbook"),
        ("a.csv", (CLEAN + CLEAN).encode(), "line 5: the header is repeated"),
        ("a.xlsx", CLEAN.encode(), "not a whole xlsx workbook"),
        ("a.xlsx", workbook(ROWS, ROWS), "could be in the sheet"),
        ("a.jsonl", b'{"text": ["a", "b"], "member": 1, "x": 1}', "not a list"),
        ("a.pkl", b"\x80\x04\x95" + bytes(range(256)), "not utf-8 text.*save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, expected):
    with pytest.raises(UserError, match=expected):
        read(tmp_path, name, content)


def test_a_tsv_without_quoting_keeps_its_quotes(tmp_path):
    assert read(tmp_path, "a.tsv", b'text\tmember\tx\n"A" film\t1\t2')[0] == ['"A" film']
    pair = b'text\tmember\tx\n"A\t1\t2\nb\t1\t2\n12"\t1\t2'
    assert read(tmp_path, "a.tsv", pair)[0] == ['"A', "b", '12"']


def test_half_an_emoji_is_replaced(tmp_path):
    (text,) = read(tmp_path, "a.jsonl", b'{"text": "a \\ud83d", "member": 1, "x": 1}')[0]
    assert text.rstrip("\ufffd") == "a "


@pytest.mark.parametrize(
    "name", ["clean.csv", "packed.csv.gz", "mac.zip", "table.parquet", "book.xlsx"]
)
@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 1), ("MAX_BYTES", 20)])
def test_limits(tmp_path, monkeypatch, name, limit, value):
    monkeypatch.setattr(f"genvsdisc.data.readers.limits.{limit}", value)
    with pytest.raises(UserError, match="over the limit"):
        read(tmp_path, name, FORMS[name])


def test_a_small_file_that_unpacks_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("genvsdisc.data.readers.limits.MAX_BYTES", 10_000)
    with pytest.raises(UserError, match="unpacked"):
        read(tmp_path, "a.csv.gz", gzip.compress(CLEAN.encode() * 1000))
