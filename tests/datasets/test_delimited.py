import bz2
import csv
import gzip
import io
import lzma
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from data_support import labels, read, roles, table, written

from prexp.core import limits
from prexp.core.errors import UsageError

HEADER = ["größe", "count", "city", "class"]
ROWS = [
    [f"{1.25 + row * 0.37:.2f}", str(row * 7 % 11), ["Zürich", "Málaga", "Nice"][row % 3], "ab"[row % 2]]
    for row in range(12)
]


def text(delimiter=",", rows=(HEADER, *ROWS), end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def assert_clean(dataset):
    np.testing.assert_array_equal(dataset.inputs.numbers, [[float(row[0]), float(row[1])] for row in ROWS])
    assert [dataset.columns[2].levels[code] for code in dataset.inputs.categories[:, 0]] == [
        row[2] for row in ROWS
    ]
    assert labels(dataset) == [row[3] for row in ROWS]


FORMS = {
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "runs of spaces": text("   ", end=" \n"),
    "padded": text(" , "),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "decimal commas": text(";").replace(".", ","),
    "decimal commas, no header": text(";", ROWS).replace(".", ","),
    "quoted": text(", ", [[f'"{cell}"' for cell in row] for row in (HEADER, *ROWS)]),
    "title": "Survey of 2024\n\n" + text(),
    "padded title": "Survey,,,\nExported,2024,,\n,,,\n" + text(),
    "excel's hint": "sep=;\n" + text(";"),
    "blank rows": text(end="\n\n") + ",,,\n  \n",
    "trailing delimiter": text(end=",\n"),
    "trailing delimiter below the header": text(rows=[HEADER]) + text(rows=ROWS, end=",\n"),
    "no header": text(rows=ROWS),
    "pandas' numbered header": text(rows=[list("0123"), *ROWS]),
    "no last line break": text().rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(tmp_path, form):
    assert_clean(read(written(tmp_path / "data.txt", FORMS[form])))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    dataset = read(written(tmp_path / "data.csv", text(), encoding))
    assert_clean(dataset)
    assert list(roles(dataset)) == HEADER


def test_gbk_and_a_named_encoding(tmp_path):
    content = "年龄,诊断\n31,良性\n58,恶性\n44,良性\n"
    assert labels(read(written(tmp_path / "病人.csv", content, "gbk"), target="诊断")) == [
        "良性",
        "恶性",
        "良性",
    ]
    russian = written(tmp_path / "ru.csv", "x,y\n1.5,да\n2.5,нет\n", "cp1251")
    assert read(russian, encoding="cp1251").classes == ("да", "нет")
    with pytest.raises(UsageError, match=r"dataset\.encoding"):
        read(russian, encoding="utf-8")


@pytest.mark.parametrize("rows", [12, 2000])
@pytest.mark.parametrize(
    ("encoding", "header", "classes"),
    [
        ("shift_jis", "身長,体重,判定", ["合格", "不合格"]),
        ("big5", "身高,體重,結果", ["通過", "失敗"]),
        ("gbk", "a,b,c", ["是", "否"]),
        ("euc_kr", "키,몸무게,결과", ["합격", "불합격"]),
        ("cp1251", "рост,вес,итог", ["да", "нет"]),
        ("cp1252", "año,b,c", ["sí", "no"]),
    ],
)
def test_an_encoding_is_found_and_named(tmp_path, encoding, header, classes, rows):
    content = header + "".join(f"\n{row / 7:.3f},{row % 9},{classes[row % 2]}" for row in range(rows))
    dataset = read(written(tmp_path / "data.csv", content, encoding))
    assert list(roles(dataset)) == header.split(",") and labels(dataset)[:2] == classes
    named = re.match(r"Read as (\S+), which is a guess", dataset.notes[0])[1]
    assert content.encode(encoding).decode(named) == content


def test_a_short_test_file_has_the_training_files_encoding(tmp_path):
    training = written(tmp_path / "train.csv", "x,y\n" + "1.5,通過\n2.5,失敗\n3.5,結果不明\n" * 4, "big5")
    test = written(tmp_path / "test.csv", "x,y\n4.5,失敗\n", "big5")
    assert labels(read(training, test_path=test))[-2:] == ["結果不明", "失敗"]


def test_a_first_quote_after_the_first_megabyte(tmp_path):
    content = "x\ty\n" + f"1.{'5' * 96}\ta\n2.5\tb\n" * 11_000 + '3.5\t"b"\n4.5\t"a\tb"\n'
    assert labels(read(written(tmp_path / "data.tsv", content)))[-3:] == ["b", "b", "a\tb"]


def test_samples_in_columns_as_r_writes_them(tmp_path):
    content = "s1 s2 s3 s4\nx 0.5 1.5 NA 3.5\nz 4.5 2.5 1.5 0.5\ny 01 02 02 01\n"
    dataset = read(written(tmp_path / "genes.txt", content), transpose=True, drop=[0])
    np.testing.assert_array_equal(dataset.inputs.numbers.T, [[0.5, 1.5, np.nan, 3.5], [4.5, 2.5, 1.5, 0.5]])
    assert labels(dataset) == ["01", "02", "02", "01"]


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", content)
        archive.writestr("__MACOSX/._data.csv", "")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("suffix", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)]
)
def test_packed_files_and_their_limit(tmp_path, monkeypatch, suffix, pack):
    path = tmp_path / f"data.csv.{suffix}"
    path.write_bytes(pack(text().encode()))
    assert_clean(read(path))
    assert read(path).name == "data"
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    with pytest.raises(UsageError, match="unpacks to more than"):
        read(path)


def test_too_large_a_table_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DENSE_BYTES", 100)
    with pytest.raises(UsageError, match="past the limit"):
        read(written(tmp_path / "data.csv", text()))


def test_what_is_left_out_is_counted(tmp_path):
    notes = " ".join(read(written(tmp_path / "data.csv", "Survey\n" + text() + ",,,\n,,,\n")).notes)
    assert "1 line above" in notes and "2 blank rows" in notes


def test_row_names_as_r_writes_them(tmp_path):
    rows = [HEADER, *([f'"{number}"', *row] for number, row in enumerate(ROWS, 1))]
    found = roles(read(written(tmp_path / "data.txt", text(" ", rows))))
    assert found == {
        "Unnamed: 0": "identifier",
        "größe": "number",
        "count": "number",
        "city": "category",
        "class": "target",
    }


def test_stray_quotes_swallow_no_row(tmp_path):
    messages = ['"Hello, she said', "fine", 'it is 5" long', '"Go" now', "ok then", "see you"]
    path = written(
        tmp_path / "sms", "".join(f"{'ab'[row % 2]}\t{line}\n" for row, line in enumerate(messages))
    )
    assert read(path, target=0).inputs.objects.tolist() == messages


def test_an_unclear_first_row_is_asked_about(tmp_path):
    path = written(
        tmp_path / "data.csv",
        "400,410,kind\n" + "".join(f"0.{row}1,0.{row}3,{'ab'[row % 2]}\n" for row in range(9)),
    )
    with pytest.raises(UsageError, match=r"dataset\.header=true"):
        read(path)
    assert (len(read(path, header=True)), len(read(path, header=False)), len(read(path, target="kind"))) == (
        9,
        10,
        9,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no data rows"),
        (text() + "1.5,2\n", "line 14 has 2 cells"),
        (text() + text(), "header is repeated"),
        ("name,x,y\np,1.5,0\nq,2.5,1\nTotal,4,1\n", "row of totals"),
        ("a,b\n\0\0\0\x01", r"dataset\.format"),
    ],
)
def test_broken_files_get_a_message(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        read(written(tmp_path / "data.csv", content))


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    written(tmp_path / "patients.csv", text())
    with pytest.raises(UsageError, match=r"Did you mean 'patients\.csv'"):
        read(tmp_path / "patient.csv")


def test_what_lies_beyond_the_first_rows_is_still_checked(tmp_path):
    values = np.random.default_rng(0).normal(size=40_000).tolist()
    classes = ["007", "8"] * 20_000
    path = table(tmp_path / "data.csv", x=values, z=values[::-1], y=classes)
    np.testing.assert_array_equal(read(path).inputs.numbers[:, 0], values)
    assert labels(read(path)) == classes
    np.testing.assert_array_equal(read(path, "values", target="x").targets, values)
    with pytest.raises(UsageError, match="column 'x', data row 40,000: 'oops'"):
        read(table(path, x=[*values[:-1], "oops"], z=values, y=classes))


@pytest.mark.parametrize("seed", range(25))
def test_random_tables_come_back_as_written(tmp_path, seed):
    random = np.random.default_rng(seed)
    rows, width, delimiter = random.integers(12, 60), random.integers(1, 6), ",;\t|"[seed % 4]
    numbers = (random.normal(size=(rows, width)) * 10.0 ** random.integers(-8, 9, width)).astype(object)
    numbers[1:][random.random((rows - 1, width)) < 0.1] = np.nan
    names = ["a, b", 'say "hi"', "two\nlines", "None", "x;y", "<=50K", "是"]
    classes = random.permutation(np.resize(random.choice(names, 3, replace=False), rows)).tolist()
    with (tmp_path / "data.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(
            stream, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if seed % 5 else csv.QUOTE_ALL
        )
        writer.writerows([[*(f"x{place}" for place in range(width)), "y"]] * (seed % 3 > 0))
        writer.writerows([*row, name] for row, name in zip(numbers.tolist(), classes, strict=True))
    dataset = read(tmp_path / "data.csv")
    np.testing.assert_array_equal(dataset.inputs.numbers, numbers.astype(float))
    assert labels(dataset) == classes


def test_reading_csv_imports_no_slow_library(tmp_path):
    code = (
        "import sys; from prexp.core.schema import FileData; from prexp.datasets import load;"
        "load(FileData(source='file', path=sys.argv[1]), 'classes');"
        "print({'pandas', 'sklearn'} & set(sys.modules))"
    )
    path = written(tmp_path / "data.csv", text() + ",,,\n")
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "content", ["0,1,2\n" + "0,0,1\n1,1,2\n" * 4, "red,,,,y\n" + "red,a,b,1,y\nblue,c,d,2,n\n" * 4]
)
def test_a_first_row_that_resembles_a_header_or_a_title_is_kept(tmp_path, content):
    assert len(read(written(tmp_path / "data.csv", content))) == 9


def test_numbers_as_names_do_not_make_the_header_a_class(tmp_path):
    with pytest.raises(UsageError, match="may be a header or data"):
        read(written(tmp_path / "data.csv", "1,2,class\n" + "1,1,a\n2,2,b\n" * 4))
