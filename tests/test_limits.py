"""Each stated limit is refused by the command line in one line, under a cap on memory and time."""

import bz2
import gzip
import json
import lzma
import os
import shutil
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from crossview.storage import load_arrays
from crossview.storage.files import sha256

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

MIB = 1 << 20
# Importing takes longer than refusing, so one capped process imports and then forks for each command.
CAPPED = """
import json, os, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import crossview.cli, crossview.pipeline
for line in sys.stdin:
    if os.fork() == 0:
        folder, *sys.argv[1:] = json.loads(line)
        os.chdir(folder)
        sys.stdout = sys.stderr = open("messages", "w", encoding="utf-8")
        sys.exit(crossview.cli.main())
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""
# Threads and Arrow's own allocator reserve address space that they never use.
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
DOCUMENTS = "text\nThe bank fell.\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(DOCUMENTS, encoding="utf-8")


@pytest.fixture(scope="module")
def refusal():
    """Runs a command that must fail, and returns its message."""

    def refuse(*arguments):
        print(json.dumps([str(each) for each in (Path.cwd(), *arguments)]), file=capped.stdin, flush=True)
        status = capped.stdout.readline().strip()
        messages = Path("messages").read_text(encoding="utf-8")
        assert (status, messages.splitlines()[-1][:7]) == ("1", "Error: "), messages
        assert not Path("out").exists()
        return messages.splitlines()[-1]

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", CAPPED], env=os.environ | ENVIRONMENT, **pipes) as capped:
        yield refuse


def test_a_document_that_is_too_long(refusal):
    Path("long.csv").write_bytes(b"text\n" + b"word " * 2_000_001)
    assert "10,000,000 characters" in refusal("prepare", "en=long.csv", "-o", "out")


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("a.csv", "texts/a.csv", "over 61,000,000"),
        ("a.txt", "texts", "over 10,000,000"),
        ("a.json", "texts/a.json", "over 500,000,000"),
        *((name, "texts", "over 100,000,000") for name in ("a.html", "a.rtf")),
        *((name, "texts", "over 500,000,000") for name in ("a.docx", "a.pdf", "a.xlsx", "a.dta", "a.sav")),
    ],
)
def test_a_file_larger_than_memory(refusal, name, given, message):
    Path("texts").mkdir()
    with Path("texts", name).open("wb") as file:
        file.write("[año ".encode() * 100_000)
        file.truncate(4096 * MIB)  # sparse, so it takes no room
    assert message in refusal("prepare", f"en={given}", "-o", "out")


@pytest.mark.parametrize(
    ("option", "message"), [("--topics", "4,096"), ("--topic-words", "200,000"), ("--perspective-words", "200,000")]
)
def test_too_many_topics_or_words(refusal, option, message):
    assert message in refusal("run", "en=a.csv", "-o", "out", option, 10**9)


def test_too_many_counts(refusal):
    rows = [{"topic_words": [f"w{number}" for number in range(start, 60_000, 2)]} for start in (0, 1)]
    Path("wide.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    options = ("--topic-words", 200_000, "--min-count", 1, "--topics", 4096)
    assert "limit is 200,000,000" in refusal(
        "run", "a=wide.jsonl", "b=wide.jsonl", "--language=en", "-o", "wide", *options
    )


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


@pytest.mark.parametrize(
    ("suffix", "compress"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zst", zstd)]
)
def test_a_file_that_unpacks_to_4_gib(refusal, suffix, compress):
    Path(f"a.csv.{suffix}").write_bytes(compress(b"text\n") + compress(b"bank\n" * (MIB // 5)) * 4096)
    assert "100 times" in refusal("prepare", f"en=a.csv.{suffix}", "-o", "out")


def test_a_workbook_that_unpacks_too_far(refusal):
    openpyxl.Workbook().save("a.xlsx")
    with zipfile.ZipFile("a.xlsx", "a", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/sharedStrings.xml", b" " * 65 * MIB)
    assert "100 times" in refusal("prepare", "en=a.xlsx", "-o", "out")


def test_a_workbook_with_a_cell_in_the_far_corner(refusal):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = "text"
    workbook.save("a.xlsx")
    assert "max 100000000" in refusal("prepare", "en=a.xlsx", "-o", "out")


def test_a_word_file_that_unpacks_too_far(refusal):
    with zipfile.ZipFile("a.docx", "w", zipfile.ZIP_DEFLATED) as document:
        document.writestr("word/document.xml", b" " * 65 * MIB)
    assert "100 times" in refusal("prepare", "en=a.docx", "-o", "out")


def test_a_pdf_page_that_unpacks_too_far(refusal):
    page = zlib.compress(b"BT (The bank fell.) Tj ET\n" * 3 * MIB)
    Path("a.pdf").write_bytes(b"%PDF-1.4\n1 0 obj<</Filter/FlateDecode>>stream\n" + page + b"\nendstream")
    assert "100 times" in refusal("prepare", "en=a.pdf", "-o", "out")


def test_an_export_larger_than_memory(refusal):
    with Path("a.txt").open("wb") as file:
        file.write("Title\nBody\nEl año.\nEnd of Document\n".encode() * 30_000)
        file.truncate(4096 * MIB)
    assert "over 100,000,000" in refusal("prepare", "es=a.txt", "-o", "out")


def test_stata_data_with_too_many_cells(refusal):
    pd.DataFrame({"text": ["a"], "n": [1]}).to_stata("a.dta", version=118, write_index=False)
    content = Path("a.dta").read_bytes()
    Path("a.dta").write_bytes(content.replace(b"<N>\x01\0\0\0", b"<N>" + (10**9).to_bytes(4, "little")))
    assert "100,000,000 cells" in refusal("prepare", "en=a.dta", "-o", "out")


def test_a_quotation_mark_that_is_never_closed(refusal):
    Path("a.csv").write_bytes(b'id,text\n1,"open\n' + b"2,The bank fell and fell.\n" * 3_000_000)
    assert "unbalanced" in refusal("prepare", "en=a.csv", "-o", "out")


@pytest.mark.parametrize(("size", "rows"), [(5 * MIB, 1000), (1000, 4_000_000)])
def test_parquet_that_repeats_one_text_for_4_gib(refusal, size, rows):
    texts = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["word " * (size // 5)])
    options = {"store_schema": False, "write_statistics": False, "dictionary_pagesize_limit": 16 * MIB}
    pyarrow.parquet.write_table(pa.table({"text": texts}), "a.parquet", **options)
    assert "100 times" in refusal("prepare", "en=a.parquet", "-o", "out")


@pytest.mark.parametrize(
    "entities",
    [
        '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9)),
        '<!ENTITY e9 SYSTEM "a.csv">',
    ],
    ids=["nested", "external"],
)
def test_xml_entities(refusal, entities):
    Path("a.tei").write_text(f"<!DOCTYPE TEI [{entities}]><TEI>&e9;</TEI>", encoding="utf-8")
    assert "XML entities" in refusal("prepare", "en=a.csv", "es=a.csv", "--dictionary", "a.tei", "-o", "out")


def test_a_dictd_dictionary_larger_than_memory(refusal):
    Path("a.index").touch()
    with Path("a.dict").open("wb") as file:
        file.truncate(4096 * MIB)
    assert "1,073,741,824 bytes" in refusal("prepare", "en=a.csv", "es=a.csv", "--dictionary", "a.dict", "-o", "out")


def compress_arrays(path):
    np.savez_compressed(path, **load_arrays(path))


def claim_a_huge_array(path):
    with zipfile.ZipFile(path, "w") as archive, archive.open("word_of_token.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<i4", "fortran_order": False, "shape": (1 << 32,)})


def compress_texts(path):
    batch = pa.record_batch({"text": pa.array([" " * 8 * MIB], pa.large_string())})
    with pa.ipc.new_file(str(path), batch.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        for _ in range(260):
            writer.write(batch)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("arrays.npz", compress_arrays, "compressed"),
        ("arrays.npz", claim_a_huge_array, "is damaged"),
        ("texts.arrow", compress_texts, "compressed"),
    ],
)
def test_a_stored_run_that_would_outgrow_its_files(refusal, prepared_demo, name, change, message):
    run = shutil.copytree(prepared_demo.path, Path("run"))
    change(run / "corpus" / name)
    manifest = prepared_demo.manifest
    manifest["stages"]["prepare"]["files"][f"corpus/{name}"] = sha256(run / "corpus" / name)
    (run / "run.json").write_text(json.dumps(manifest), encoding="utf-8")
    line = refusal("train", run)
    assert name in line
    assert message in line
