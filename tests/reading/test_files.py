import bz2
import gzip
import lzma

import pyarrow as pa
import pytest

from crossview.errors import InputError
from crossview.reading import files
from crossview.reading.files import read_lines, read_text

SPANISH = "El niño soñó que la economía crecía más.\n¿Qué pasó después?"
RUSSIAN = "Правительство обещает, что экономика вырастет.\nНовый год"


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (SPANISH, encoding)
            for encoding in ("utf-8", "utf-8-sig", "cp1252", "mac-roman", "cp850", "utf-16", "utf-32")
        ),
        *((RUSSIAN, encoding) for encoding in ("utf-8", "cp1251", "koi8-r", "cp866", "utf-16-le", "utf-16-be")),
        ("政府承诺经济将会增长。\n新的一年", "gbk"),
        ("Presenteee 🙋🏻\u200d♂️", "utf-8"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(tmp_path, text, encoding, ending):
    path = tmp_path / "año 1.txt"
    path.write_bytes(text.replace("\n", ending).encode(encoding))
    assert list(read_lines(path)) == text.splitlines(keepends=True)


def test_a_named_encoding_is_for_the_files_that_are_not_unicode(tmp_path):
    for encoding in ("cp1250", "utf-8", "utf-16"):
        (tmp_path / "a").write_bytes("żółć".encode(encoding))
        assert read_text(tmp_path / "a", 100, "cp1250") == "żółć"


def test_a_guess_is_told_and_one_that_fails_later_is_refused(tmp_path, caplog):
    caplog.set_level("INFO")
    (tmp_path / "a").write_bytes(RUSSIAN.encode("koi8-r"))
    read_text(tmp_path / "a", 100)
    assert "as koi8-r" in caplog.text
    (tmp_path / "a").write_bytes(b"plain words\n" * 200_000 + SPANISH.encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read_text(tmp_path / "a", 10**7)
    assert read_text(tmp_path / "a", 10**7, "cp1252").endswith(SPANISH)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_first_accent_far_into_the_file(tmp_path, encoding):
    text = "plain words\n" * 30_000 + SPANISH
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a", 10**6) == text


def test_a_long_ascii_start_with_control_characters_is_taken_for_utf_8(tmp_path):
    text = "plain \x7f words\n" * 100_000 + SPANISH
    (tmp_path / "a").write_bytes(text.encode())
    assert read_text(tmp_path / "a", 10**7) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_sample_does_not_cut_a_character(tmp_path, encoding, shift):
    text = "a" * shift + "да😊😊 " * 20_000
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a", 10**6) == text


@pytest.mark.parametrize("repeats", [5, 5000])
def test_mixed_encodings_are_refused(tmp_path, repeats):
    (tmp_path / "a").write_bytes(SPANISH.encode() * repeats + "año".encode("cp1252"))
    with pytest.raises(InputError, match="mixes"):
        list(read_lines(tmp_path / "a"))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd, bytes])
def test_compression_is_told_from_the_content(tmp_path, compress):
    (tmp_path / "a.gz").write_bytes(compress(SPANISH.encode()))
    assert read_text(tmp_path / "a.gz", 100) == SPANISH


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_interrupted_download(tmp_path, compress):
    (tmp_path / "a.gz").write_bytes(compress(SPANISH.encode())[:-12])
    with pytest.raises(InputError, match="damaged or incomplete"):
        list(read_lines(tmp_path / "a.gz"))


def test_excessive_expansion_is_refused_before_the_first_line(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a\n" * (1 << 21)) * 20)
    with pytest.raises(InputError, match="100 times"):
        next(read_lines(tmp_path / "a.gz"))


def test_lines_are_read_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 100)
    (tmp_path / "a").write_bytes(b"x\n" + b"y" * 100 + b"\n" + b"z" * 200)
    monkeypatch.setattr(files, "_BLOCK", 1)
    lines = read_lines(tmp_path / "a")
    assert [next(lines), next(lines)] == ["x\n", "y" * 100 + "\n"]
    with pytest.raises(InputError, match=r"line of .* over 100 "):
        next(lines)
