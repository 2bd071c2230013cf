"""The exports are synthetic, in the layouts that LexisNexisTools, tm.plugin.lexisnexis and newspapers describe."""

import zipfile

import pytest
from matplotlib.figure import Figure

from crossview.errors import InputError
from crossview.reading import parse_sources, read_documents

BODY = ["MAYOR: Rents rose on March 3, 2020.", "Wages fell."]
NEXIS_UNI = ["Rents soar", "The Gazette", "March 1, 2021 Monday", "Copyright 2021 Gazette", "Section:\xa0NEWS; Pg. 4"]
NEXIS_UNI += [
    "Length:\xa080 words",
    "Body",
    *BODY,
    "Graphic",
    "A photograph",
    "Load-Date: March 30, 2021",
    "End of Document",
]
COVER = ["Date and Time: Friday, March 20, 2022", "Job Number: 1", "Documents (2)", "1. Rents soar", "Apr 02, 2020"]
NEXIS = [
    "   1 of 2 DOCUMENTS",
    "   The Gazette",
    "   March 1, 2021 Monday\n   Edition 1",
    "Rents\nsoar",
    "BYLINE: Staff",
]
NEXIS += ["LENGTH: 80 words", "HIGHLIGHT: A line that\nwraps", *BODY, "LOAD-DATE: March 30, 2021", "Copyright 2021"]
GERMAN = [
    "Dokument 1 von 2",
    "The Gazette",
    "Montag 1. März 2021",
    "Rents soar",
    "LÄNGE: 80 Wörter",
    *BODY,
    "UPDATE: 2021",
]
FACTIVA = ["News", "Rents soar", "By Staff", "1,080 words", "1 March 2021", "09:15 AM", "The Gazette", "GAZ", "English"]
FACTIVA += ["© 2021 Gazette", *BODY, "Document GAZ0000020210301eh3100001"]
PARAGRAPHS = "".join(f'<p class="articleParagraph enarticleParagraph">{line}</p>' for line in BODY)


def write_word(path, lines):
    runs = "".join(f"<w:p><w:r><w:t>{line[:3]}</w:t></w:r><w:r><w:t>{line[3:]}</w:t></w:r></w:p>" for line in lines)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="urn:word"><w:body>{runs}</w:body></w:document>')


def write_pdf(path, lines):
    figure = Figure(figsize=(8, 12))
    figure.text(0.1, 0.95, "\n".join(lines), verticalalignment="top")
    figure.savefig(path, format="pdf")


def write_rtf(path, lines):
    escaped = "".join(each if each.isascii() else f"\\u{ord(each)}?" for each in "\\par ".join(lines))
    path.write_text(f"{{\\rtf1\\ansi {escaped}}}", encoding="ascii")


def write_html(path, lines):
    furniture = "<head><title>Site</title><script>go()</script></head><body><nav>Home</nav>"
    path.write_text(f"<html>{furniture}<p>{'</p><p>'.join(lines)}</p><footer>Terms</footer>", encoding="utf-8")


WRITERS = {
    "a.TXT": lambda path, lines: path.write_text("\n\n".join(lines), encoding="utf-8-sig", newline="\r\n"),
    "a.DOCX": write_word,
    "a.pdf": write_pdf,
    "a.rtf": write_rtf,
    "a.html": write_html,
}


def assert_two_articles(path):
    documents = list(read_documents({"en": path}))
    assert [each.id for each in documents] == ["a/1", "a/2"]
    for document in documents:
        assert [*filter(None, document.text.split("\n"))] == BODY
        assert [document.columns[name] for name in ("title", "source", "date")] == [
            "Rents soar",
            "The Gazette",
            "2021-03-01",
        ]


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_a_document(tmp_path, name):
    WRITERS[name](tmp_path / name, ["El año pasó.", "End of Document", "Sí."])
    (document,) = read_documents({"es": tmp_path})
    assert (document.id, document.text.split()) == ("a", ["El", "año", "pasó.", "End", "of", "Document", "Sí."])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("lines", [COVER + 2 * NEXIS_UNI, 2 * FACTIVA], ids=["Nexis Uni", "Factiva"])
def test_exports_in_every_format(tmp_path, name, lines):
    WRITERS[name](tmp_path / name, lines)
    assert_two_articles(tmp_path / name)


@pytest.mark.parametrize("lines", [NEXIS, GERMAN])
def test_older_nexis_exports(tmp_path, lines):
    WRITERS["a.TXT"](tmp_path / "a.txt", ["Download Request: Selected Items: 1-2", *lines, *lines])
    assert_two_articles(tmp_path)


@pytest.mark.parametrize(
    "article",
    [
        "<div id='hd'><span class='enHeadline'>Rents soar</span></div><div class='author'>By a long-named writer</div>"
        f"<div>80 words</div><div>1 de marzo de 2021</div><div>The Gazette</div>{PARAGRAPHS}<p>Document X</p>",
        "<table><tr><td class='index'><b>HD</b></td><td><span class='enHeadline'>Rents soar</span></td></tr>"
        + "".join(
            f"<tr><td class='index'><b>{code}</b></td><td>{value}</td></tr>"
            for code, value in {"WC": "80 words", "PD": "1 March 2021", "SN": "The Gazette", "LP": PARAGRAPHS}.items()
        )
        + "</table>",
    ],
    ids=["full", "indexed"],
)
def test_factiva_pages(tmp_path, article):
    page = f'<div id="article-X" class="article"><div class="article enArticle">{article}</div></div>' * 2
    (tmp_path / "a.html").write_text(page, encoding="utf-8")
    assert_two_articles(tmp_path)


def test_an_emoji_in_rtf(tmp_path):
    (tmp_path / "a.rtf").write_bytes(rb"{\rtf1\ansi Yes \u-10179?\u-9139?}")
    assert next(read_documents({"en": tmp_path})).text == "Yes 👍"


@pytest.mark.parametrize("name", ["a.docx", "a.pdf"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"nonsense")
    with pytest.raises(InputError, match=f"{name} cannot be read as"):
        list(read_documents({"en": tmp_path}))


@pytest.mark.parametrize(
    ("name", "by", "text_column", "sizes"),
    [
        *((name, "folder", "text", [60, 60]) for name in ("nexis-txt", "nexis-docx", "factiva-html")),
        ("texts-with-metadata", "party", "text", [40, 40]),
        ("qualtrics.csv", "Q1", "Q2", [100, 100]),
    ],
)
def test_the_shared_samples(shared, name, by, text_column, sizes):
    documents = list(read_documents(parse_sources(shared / "files" / name, by, "en"), text_column=text_column))
    assert [sum(each.community == side for each in documents) for side in ("left", "right")] == sizes
    assert all(each.text.startswith("The ") and each.text.endswith(".") and "\n" not in each.text for each in documents)
