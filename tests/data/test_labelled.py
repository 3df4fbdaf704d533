"""Files of labelled texts, in the forms in which they are distributed and exported."""

import csv
import gzip
import io
import json
import resource
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from genvsdisc.cli import main
from genvsdisc.data.readers import limits
from genvsdisc.data.readers.labelled import read_labelled
from genvsdisc.data.readers.unlabelled import read_texts
from genvsdisc.errors import UserError
from genvsdisc.store.specs.execution import OwnDataset

TEXTS = [f"train {n} ran {'late, again' if n % 3 else 'on time'} today" for n in range(30)]
LABELS = ["angry" if n % 3 else "calm" for n in range(30)]
ROWS = list(zip(TEXTS, LABELS, strict=True))


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def task(text, *labels):
    """As Label Studio exports one, with an annotation for each label."""
    results = [{"id": 7, "result": [{"value": {"choices": [label]}}]} for label in labels]
    guess = [{"result": [{"value": {"choices": ["calm"]}}]}]
    return {"annotations": results, "predictions": guess, "data": {"text": text}, "meta": {}}


FORMS = {
    "no_extension": "".join(f"{y}\t{x}\n" for x, y in ROWS),
    "titled.csv": as_csv([(y, f"Line {n}", x) for n, (x, y) in enumerate(ROWS)], quoting=1),
    "coarse_and_fine.txt": "".join(f"{x}\t{y}\t{y}{n % 2}\n" for n, (x, y) in enumerate(ROWS)),
    "v1_v2.csv": as_csv([("v1", "v2", "", ""), *((y, x, "", "") for x, y in ROWS)]),
    "pandas_names.csv": pd.DataFrame(ROWS).to_csv(),
    "under_a_title.csv": "Complaints\n\n"
    + as_csv([("Mood", "What they wrote"), *(r[::-1] for r in ROWS)]),
    "header_is_a_class.csv": as_csv([("text", "angry"), *ROWS]),
    "dbpedia.train": "".join(f"__label__{y} , {x}\n" for x, y in ROWS),
    "spaced.tsv": "".join(f"{y} {x}\n" for x, y in ROWS),
    "by_row.json": pd.DataFrame(ROWS, columns=["a", "b"]).to_json(orient="index"),
    "delta.parquet": pd.DataFrame({"text": TEXTS, "label": LABELS}).to_parquet(
        use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "train.label": "".join(f"{y} {x}\n" for x, y in ROWS),
    "fasttext.train": "".join(f"__label__{y} {x}\n" for x, y in ROWS),
    "fasttext_last.txt": "".join(f"{x} __label__{y}\n" for x, y in ROWS),
    "doccano.jsonl": lines({"text": x, "label": [y], "Comments": []} for x, y in ROWS),
    "prodigy.jsonl": lines(
        {"text": x, "options": [{"id": "angry"}, {"id": "calm"}], "accept": [y], "answer": "accept"}
        for x, y in ROWS
    ),
    "studio.json": json.dumps([task(x, y, y) for x, y in ROWS]),
    "argilla.jsonl": lines(
        {"fields": {"text": x}, "responses": {"mood": [{"value": y}]}} for x, y in ROWS
    ),
    "splits.json": json.dumps({"train": ROWS[:20], "test": ROWS[20:]}),
    "by_id.json": json.dumps({n: {"text": x, "label": y} for n, (x, y) in enumerate(ROWS)}),
    "sparse.jsonl": lines({"text": x, "label": y, f"note{x}": 1} for x, y in ROWS),
    "lists.parquet": pd.DataFrame({"text": TEXTS, "labels": [[y] for y in LABELS]}).to_parquet(),
}


def read(folder, name, content, **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_labelled(OwnDataset(path=folder / name, **options))


@pytest.mark.parametrize("name", FORMS)
def test_ordinary_files_give_their_rows(tmp_path, name):
    found = read(tmp_path, name, FORMS[name])
    assert list(zip(found.texts, found.labels, strict=True)) == ROWS


def test_a_guess_is_stated_and_a_clean_file_has_no_warning(tmp_path):
    assert read(tmp_path, "a.csv", as_csv([("text", "label"), *ROWS])).remarks == ()
    guessed = read(tmp_path, "b.tsv", FORMS["no_extension"]).remarks
    assert "'2' was taken for the text" in guessed[1]
    assert "'1' was taken for the label" in guessed[2]


def test_a_position_picks_a_column_unless_one_has_that_name(tmp_path):
    two_labels = as_csv((x, y, n % 2) for n, (x, y) in enumerate(ROWS))
    with pytest.raises(UserError, match=r"which is the label, of the columns 2, 3\?.*--label"):
        read(tmp_path, "a.csv", two_labels)
    assert list(read(tmp_path, "a.csv", two_labels, text=1, label=2).labels) == LABELS
    assert read(tmp_path, "b.csv", as_csv([(2, 1), *ROWS]), text=2, label=1).texts == TEXTS


def test_cells_that_spill_past_the_header_are_refused_unless_they_end_a_text(tmp_path):
    rows = "".join(f"{y},{x},\n" for x, y in ROWS)
    assert "20 rows have some" in read(tmp_path, "a.csv", "label,text,,\n" + rows).remarks[0]
    with pytest.raises(UserError, match="line 3: 4 cells"):
        read(tmp_path, "b.csv", "text,label,,\nx y,a,,\nx, y,a,\nz z,b,,\nw w,b,,\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "text\tlabel\na\t0\nb\t1\nc\t0,1\n"),
        ("a.tsv", "text\tlabel\na\t0\nb\t1\nc\t2,0\n"),
        ("a.csv", "text,label\na,joy\nb,fear\nc,Joy|fear\n"),
        ("a.csv", "text,label\na,['joy']\nb,\"['joy', 'fear']\"\n"),
        ("a.tsv", "text\tlabel\na\t0,1\nb\t1,2\nc\t2,0\n"),
        ("a.csv", "text,label\na,['joy' 'fear']\n"),
        ("a.csv", "text,label\na,1\nb,2\nc,1 2\n"),
        ("a.txt", "__label__a one text\n__label__a __label__b another\n"),
        ("a.jsonl", lines([{"text": "a", "label": ["x"]}, {"text": "b", "label": ["x", "y"]}])),
        ("a.json", json.dumps([task("a", "calm"), task("b", "calm", "angry")])),
    ],
)
def test_several_labels_in_a_row_are_refused(tmp_path, name, content):
    with pytest.raises(UserError, match="several labels"):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("1,0|0,0", ["0", "1"]),
        ("4|5|4,5", ["4", "4.5", "5"]),
        ("[0, 9]|[9, 20]", ["[0, 9]", "[9, 20]"]),
        ("Home, Garden|Home", ["Home", "Home, Garden"]),
    ],
)
def test_a_comma_in_one_label_is_no_list(tmp_path, labels, classes):
    content = "text;label\n" + "".join(f"t{n};{y}\n" for n, y in enumerate(labels.split("|")))
    assert list(read(tmp_path, "a.csv", content).labels.categories) == classes


def test_minus_one_is_taken_for_withheld_unless_it_is_a_polarity(tmp_path):
    def with_labels(*labels):
        rows = [("text", "label"), *zip(TEXTS, labels, strict=False)]
        return read(tmp_path, f"{len(labels)}.csv", as_csv(rows))

    assert "withheld" in with_labels(-1).obstacle()
    assert "withheld" in with_labels(-1, 0, 1, 2).remarks[0]
    assert with_labels(-1, 1).remarks == ()


@pytest.mark.parametrize(
    ("encoding", "sentence", "label"),
    [
        ("gb18030", "这家餐厅的服务非常周到，菜也很好吃", "满意"),  # noqa: RUF001
        ("cp1251", "Поезд пришёл вовремя, спасибо за работу", "хорошо"),
        ("cp932", "この商品はとても使いやすいです", "良い"),
        ("cp1252", "Un café très apprécié, déjà payé", "mitigé"),
        ("utf-16-le", "Un café très apprécié", "mitigé"),
    ],
)
def test_only_unicode_is_read_unnamed(tmp_path, encoding, sentence, label):
    rows = [("text", "label"), *((f"{sentence} {n}", label) for n in range(9))]
    content, named = as_csv(rows).encode(encoding), {}
    if not encoding.startswith("utf"):
        with pytest.raises(UserError, match=r"line 2: this is not utf-8.*--encoding"):
            read(tmp_path, "a.csv", content)
        named = {"encoding": encoding}
    found = read(tmp_path, "a.csv", content, **named)
    assert (found.texts[0], found.labels[0], found.remarks) == (f"{sentence} 0", label, ())


def test_a_label_that_prodigys_user_turned_down_is_not_read(tmp_path):
    answers = ["accept", "reject", "ignore"] * 10
    records = (
        {"text": x, "label": y, "answer": a} for (x, y), a in zip(ROWS, answers, strict=True)
    )
    found = read(tmp_path, "a.jsonl", lines(records))
    assert (found.texts, sum(found.dropped.values())) == (TEXTS[::3], 20)


def test_a_stray_byte_is_refused_with_its_line(tmp_path, capsys):
    path = tmp_path / "a.csv"
    path.write_bytes(("text,label\n" + "déjà vu,a\n" * 2000).encode() + b"caf\xe9,b\n")
    assert main(["data", str(path)]) == 2
    assert "line 2002: this is not utf-8" in capsys.readouterr().err


def test_a_label_by_another_name_with_a_rival_names_both(tmp_path):
    rows = [(f"topic {n % 4}", x, y) for n, (x, y) in enumerate(ROWS)]
    nested = [{"text": x, "meta": {"category": t}, "mood": {"value": y}} for t, x, y in rows]
    with pytest.raises(UserError, match=r"could be in target or mood\..*--label"):
        read(tmp_path, "a.csv", as_csv([("Target", "Tweet", "Mood"), *rows]))
    with pytest.raises(UserError, match=r"could be in meta.category or mood.value"):
        read(tmp_path, "a.json", json.dumps(nested))
    found = read(tmp_path, "b.csv", as_csv([("topic", "text", "sentiment"), *rows]))
    assert "sentiment was taken for the label, and not topic" in found.remarks[0]
    settled = as_csv([("topic", "text", "category"), *rows])
    assert read(tmp_path, "c.csv", settled, groups="topic").remarks == ()


@pytest.mark.parametrize(
    ("other", "is_text"),
    [
        ("why did train {n} stop?", True),
        ("cheap tickets {n}", True),
        ("列车为什么停了{n}", True),
        ("2024-01-{n} 10:00:00", False),
        ("Ann Lee{n}", False),
        ("the mood is {y}", False),
    ],
)
def test_a_second_column_of_texts_is_named(tmp_path, other, is_text):
    rows = [(other.format(n=n, y=y), x, y) for n, (x, y) in enumerate(ROWS)]
    found = read(tmp_path, "a.csv", as_csv([("other", "text", "label"), *rows]))
    assert ["other holds texts too" in remark for remark in found.remarks] == [True] * is_text


def test_a_short_half_of_a_pair_is_known_by_its_name(tmp_path):
    rows = [(x, ["Food", "Price"][n % 2], y) for n, (x, y) in enumerate(ROWS)]
    assert read(tmp_path, "a.csv", as_csv([("text", "aspect", "label"), *rows])).unread == [
        "aspect"
    ]


def test_a_first_row_with_no_header_is_answered_or_named(tmp_path):
    (tmp_path / "a.tsv").write_text("7\tlate bus\n8\tkind driver\n9\tcold seat\n")
    assert read_texts(tmp_path / "a.tsv", None, None)[1] == ["late bus", "kind driver", "cold seat"]
    (tmp_path / "b.tsv").write_text("r7\tlate bus\nr8\tkind driver\nr9\tcold seat\n")
    assert "Line 1 was taken for the header" in read_texts(tmp_path / "b.tsv", "2", None)[2][0]


def _xlsx(frame):
    frame.to_excel(file := io.BytesIO(), index=False)
    return file.getvalue()


WRITERS = {
    "a.csv": lambda f: f.to_csv(index=False).encode(),
    "b.csv": lambda f: f.to_csv(sep=";", lineterminator="\r\n").encode("utf-8-sig"),
    "c.tsv": lambda f: f.to_csv(sep="\t", index=False).encode("utf-16"),
    "d.csv.gz": lambda f: gzip.compress(f.to_csv(quoting=csv.QUOTE_ALL).encode()),
    "e.txt": lambda f: b"An export\n\n" + f.to_csv(sep="|", index=False).encode(),
    "f.jsonl": lambda f: f.to_json(orient="records", lines=True).encode(),
    **{
        f"{o}.json": lambda f, o=o: f.to_json(orient=o).encode()
        for o in ("records", "columns", "index", "split", "table")
    },
    "g.json": lambda f: json.dumps([task(*row) for row in f.to_numpy()]).encode(),
    "h.parquet": lambda f: f.to_parquet(),
    "i.xlsx": _xlsx,
}
WORDS = st.sampled_from([*'aé中😀 ,;|\t\n"\\{}[]', "NA", "null", "1.0", "text", "__label__"])
TEXT = st.lists(WORDS, min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)


@pytest.mark.slow
@given(rows=st.lists(st.tuples(TEXT, st.sampled_from(["y", "n", "so so", "7"])), min_size=1))
def test_any_table_in_any_form_reads_back_the_same(tmp_path_factory, rows):
    folder, frame = tmp_path_factory.mktemp("forms"), pd.DataFrame(rows, columns=["text", "label"])
    for name, write in WRITERS.items():
        found = read(folder, name, write(frame))
        assert list(zip(found.texts, found.labels, strict=True)) == rows, name


@given(rows=st.lists(st.tuples(TEXT, TEXT), min_size=3, max_size=20), size=st.integers(20, 200))
def test_the_scan_counts_rows_whatever_the_cells_hold(rows, size):
    frame = pd.DataFrame(rows, columns=["text", "label"]).replace(r"\\", "/", regex=True)
    frame = frame.replace('"', "'", regex=True) if size % 2 else frame
    for name in ("a.csv", "f.jsonl", "records.json", "columns.json"):
        content = WRITERS[name](frame)
        step = size if size % 2 else len(content)  # blocks may not part an escape from its quote
        blocks = [content[start : start + step] for start in range(0, len(content), step)]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(limits, "MAX_ROWS", len(rows))
            limits.scan(name, blocks, is_json="json" in name)
            patch.setattr(limits, "MAX_ROWS", len(rows) - 2)
            with pytest.raises(UserError, match="rows"):
                limits.scan(name, blocks, is_json="json" in name)


def _dictionary_of_one_long_text(path):
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * 9000), pa.array(["word " * 100_000]))
    parquet.write_table(pa.table({"text": texts, "label": [0] * 9000}), path, store_schema=False)


def _repeated(start, part, count):
    def write(path):  # gzip files may be joined
        path.write_bytes(gzip.compress(start) + gzip.compress(part) * count)

    return write


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "write", "expected"),
    [
        ("a.parquet", _dictionary_of_one_long_text, "limit of 2 GiB"),
        ("a.csv.gz", _repeated(b"text,label\n", b"word, " * 10**6, 100), "a line over the limit"),
        ("a.csv.gz", _repeated(b"text,label\n", b'"a\nb",1\n' * 10**5, 101), "10,000,000 rows"),
        ("a.csv.gz", _repeated(b'text,label\n5" disk,1\n', b"a b,1\n" * 10**5, 120), "10,000,000"),
        ("a.json.gz", _repeated(b"[", b'{"text":"a","y":1},' * 10**5, 101), "10,000,000 rows"),
    ],
)
def test_what_is_past_a_limit_is_refused_in_little_memory(tmp_path, name, write, expected):
    write(tmp_path / name)
    run = subprocess.run(
        [sys.executable, "-m", "genvsdisc", "data", tmp_path / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9)),
        capture_output=True,
        text=True,
    )
    assert (run.returncode, expected in run.stderr) == (2, True), run.stderr


def test_a_new_key_in_every_row_makes_no_square_table(tmp_path):
    records = lines({"text": f"t{n}", "label": n % 2, f"k{n}": 1} for n in range(50_000))
    found = read(tmp_path, "a.jsonl", records)
    assert (len(found.texts), found.remarks[0][:19]) == (50_000, "Ignored 50,000 keys")


def test_two_stray_quotes_join_no_rows_of_a_file_with_no_header(tmp_path):
    content = FORMS["no_extension"] + 'calm\t"a quote opens\ncalm\tand one closes"\n'
    assert read(tmp_path, "a.txt", content).texts[-2:] == ['"a quote opens', 'and one closes"']
