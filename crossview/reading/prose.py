"""The text of plain, Word, RTF, PDF and HTML files."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from crossview.reading import files
from crossview.reading.news import factiva_page, is_export, split_export

MAX_FILE_CHARACTERS = 100_000_000
PLAIN_SUFFIXES = {".txt", ".text", ".md", ""}
PROSE_SUFFIXES = PLAIN_SUFFIXES | {".docx", ".rtf", ".pdf", ".html", ".htm"}
_WORD_BREAKS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}


def read_prose(path: Path, encoding: str | None = None) -> list[dict[str, str | None]]:
    """The articles of a news database's export, or else the whole file as one record, with its `text`."""
    suffix = files.suffix_of(path)
    if suffix in PLAIN_SUFFIXES:
        limit = MAX_FILE_CHARACTERS if is_export(path, encoding) else files.MAX_DOCUMENT_CHARACTERS
        text = files.read_text(path, limit, encoding)
        return split_export(text) or [{"text": text}]
    with files.reading_as(suffix[1:].upper(), path):
        if suffix in (".docx", ".pdf"):
            text = files.join_within(MAX_FILE_CHARACTERS, _word(path) if suffix == ".docx" else _pdf(path), path)
        elif suffix == ".rtf":
            from striprtf.striprtf import rtf_to_text

            text = rtf_to_text(files.read_text(path, MAX_FILE_CHARACTERS, encoding), errors="replace")
        else:
            import html_text

            page = html_text.parse_html(files.read_text(path, MAX_FILE_CHARACTERS, encoding))
            if articles := factiva_page(page):
                return articles
            for furniture in page.xpath("//head | //nav | //aside | //footer | //body/header"):
                furniture.drop_tree()
            text = html_text.extract_text(page)
    return split_export(text) or [{"text": text}]


def _word(path: Path) -> Iterator[str]:
    """The body, with tracked changes accepted."""
    from lxml import etree

    with zipfile.ZipFile(files.read_whole(path)).open("word/document.xml") as body:
        for _, element in etree.iterparse(body, resolve_entities=False):
            name = element.tag.rpartition("}")[2]
            # A text box is stored twice, and so is text that was moved.
            if name in ("t", *_WORD_BREAKS) and next(element.iterancestors("{*}Fallback", "{*}moveFrom"), None) is None:
                yield _WORD_BREAKS.get(name) or element.text or ""
            element.clear()


def _pdf(path: Path) -> Iterator[str]:
    import pypdfium2

    with pypdfium2.PdfDocument(files.read_whole(path)) as document:
        for page in document:
            # PDFium marks the hyphen of a word that is broken across lines.
            yield re.sub(r"[\r\x02\ufffe]|(?m:^Page \d+ of \d+\s*$)", "", page.get_textpage().get_text_range()) + "\n"
