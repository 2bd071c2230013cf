"""Plain, Word, RTF, PDF and HTML files, and the articles in those that Nexis and Factiva export."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import html_text
from lxml import etree
from striprtf.striprtf import rtf_to_text

from crossview.reading import files

Article = dict[str, Any]
MAX_FILE_CHARACTERS = 100_000_000
PLAIN_SUFFIXES = {".txt", ".text", ".md", ""}
PROSE_SUFFIXES = PLAIN_SUFFIXES | {".docx", ".rtf", ".pdf", ".html", ".htm"}
_WORD_BREAKS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}
_NEXIS_BREAK = re.compile(r"(?im)^(?:\d+ (?:of|de) \d+ documento?s?|do[ck]ument \d+ (?:von|de) \d+|end of document)$")
_FACTIVA_BREAK = re.compile(r"(?m)^(?:Do[ck]umento?|Документ) (?=.*\d)[A-Za-z0-9]{6,25}$")
_FACTIVA_LENGTH = re.compile(r"[\d,. ]+ (?:words|mots|Wörter|palabras|parole|palavras|слов\w?|字|語)")
_OPENING = "BYLINE|SECTION|LENGTH|DATELINE|HIGHLIGHT|AUTOR|RUBRIK|LÄNGE|AUTEUR|RUBRIQUE|LONGUEUR"
_CLOSING = "LOAD-DATE|Load-Date|LANGUAGE|GRAPHIC|URL|PUBLICATION-TYPE|SUBJECT|UPDATE|SPRACHE|GRAFIK|DATE-CHARGEMENT"
# Nexis Uni heads the text "Body". In older exports it follows the opening fields, which may wrap.
_NEXIS_BODY = [re.compile(r"(?m)^Body$"), re.compile(rf"(?m)(?:^(?:{_OPENING}):.*(?:(?:\n.+){{1,5}}(?=\n\n))?\s*)+")]
_NEXIS_END = re.compile(rf"(?m)^(?:(?:{_CLOSING}):|Classification$|Graphic$)")
_DATE = re.compile(r"(?:\w+,? )??(\d\d?\.? (?:de )?\w+\.? (?:de )?\d{4}|[^\W\d]+\.? (?:\d\d?, ?)?\d{4})\b")
_COPYRIGHT = re.compile(r"(?i)copyright|©|\(c\)|all rights reserved")


def read_prose(path: Path, name: str, encoding: str | None = None) -> Iterator[Article]:
    """The articles of an export, with the ids `name/1` and so on, or else the whole file as the `text` of `name`."""
    suffix, articles = files.suffix_of(path), []
    is_long = suffix not in PLAIN_SUFFIXES or split_export(files.read_start(path, encoding))
    with files.reading_as(suffix[1:].upper(), path):
        pieces = {".docx": _word(path), ".pdf": _pdf(path)}.get(suffix) or files.read_pieces(path, encoding)
        text = files.join_within(MAX_FILE_CHARACTERS if is_long else files.MAX_DOCUMENT_CHARACTERS, pieces, path)
        if suffix == ".rtf":
            text = rtf_to_text(text, errors="replace")
        elif suffix in (".html", ".htm"):
            articles = _factiva_page(page := html_text.parse_html(text))
            etree.strip_elements(page, "head", "nav", "aside", "footer", with_tail=False)
            text = html_text.extract_text(page)
    numbered = [{"id": f"{name}/{number}", **own} for number, own in enumerate(articles or split_export(text), 1)]
    return iter(numbered or [{"id": name, "text": text}])


def _word(path: Path) -> Iterator[str]:
    """The body, with tracked changes accepted."""
    with zipfile.ZipFile(files.read_whole(path)).open("word/document.xml") as body:
        for _, element in etree.iterparse(body, resolve_entities=False):
            name = element.tag.rpartition("}")[2]
            # A text box is stored twice, and so is text that was moved.
            if name in ("t", *_WORD_BREAKS) and next(element.iterancestors("{*}Fallback", "{*}moveFrom"), None) is None:
                yield _WORD_BREAKS.get(name) or element.text or ""
            element.clear()


def _pdf(path: Path) -> Iterator[str]:
    import pypdfium2

    content = files.read_whole(path).getvalue()
    for packed in re.findall(rb"(?s)stream\r?\n(x.*?)endstream", content):
        with suppress(zlib.error):  # PDFium unpacks a page whole, and cannot recover from a lack of memory.
            files.check_expansion(path, len(packed), len(zlib.decompressobj().decompress(packed, files.MAX_WHOLE)))
    with pypdfium2.PdfDocument(content) as document:
        for page in document:
            # PDFium marks the hyphen of a word that is broken across lines.
            yield re.sub(r"[\r\x02\ufffe]|(?m:^Page \d+ of \d+\s*$)", "", page.get_textpage().get_text_range()) + "\n"


def split_export(text: str) -> list[Article]:
    """Nothing, if the text is not laid out as an export."""
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    if len(parts := _FACTIVA_BREAK.split(text)) > 1:
        articles, extra = [_factiva([*filter(None, part.split("\n"))]) for part in parts], -1
    else:
        parts = _NEXIS_BREAK.split(text)
        articles, extra = [_nexis(part) for part in parts if part.strip() and len(parts) > 1], 0
    if articles and len(articles[extra]) == 1:
        del articles[extra]  # Nexis's cover page, or Factiva's summary of the search
    return articles if any(len(article) > 1 for article in articles) else []


def _nexis(part: str) -> Article:
    if not (start := _NEXIS_BODY[0].search(part) or _NEXIS_BODY[1].search(part)):
        return {"text": _NEXIS_END.split(part)[0]}
    head = [*filter(None, part[: start.end()].split("\n"))]
    fields = {name.lower(): value for name, _, value in (line.partition(": ") for line in head)}
    # The date follows the source. Nexis Uni's cover page comes before them, and an older export's headline after.
    dates = [at for at, line in enumerate(head) if at and _date(line) and not _COPYRIGHT.search(line)]
    dated = (max if start[0] == "Body" else min)(dates, default=0)
    last_paragraph = part[: start.start()].strip().rpartition("\n\n")[2].replace("\n", " ")
    return {
        "title": head[dated - 2] if dated > 1 and start[0] == "Body" else last_paragraph,
        "source": head[dated - 1] if dated else None,
        "date": _date(head[dated]),
        "section": fields.get("section"),
        "byline": fields.get("byline"),
        "text": _NEXIS_END.split(part[start.end() :])[0],
    }


def _factiva(lines: list[str]) -> Article:
    """Section, headline and byline; the length, date, time and source; codes, as far as the copyright; the text."""
    if (at := next((at for at, line in enumerate(lines) if _FACTIVA_LENGTH.fullmatch(line)), None)) is None:
        return {"text": "\n".join(lines)}
    date, source, *rest = [*(line for line in lines[at + 1 :] if not re.match(r"\d\d?:\d\d\b.{,8}$", line)), "", ""]
    start = next((number + 1 for number, line in enumerate(rest[:10]) if _COPYRIGHT.search(line)), 0)
    title = max(lines[:at][-3:], key=len, default=None)
    return {"title": title, "source": source, "date": _date(date), "text": "\n".join(rest[start:])}


def _factiva_page(page: Any) -> list[Article]:
    """In HTML, the headline and the paragraphs are marked."""
    articles = []
    for article in page.xpath("//div[contains(@class, 'article ') and contains(@class, 'Article')]"):
        body = [paragraph.text_content() for paragraph in article.find_class("articleParagraph")]
        head = article.xpath(".//div[not(.//div)] | .//td[not(@class='index')]")
        about = _factiva([*filter(None, (" ".join(line.text_content().split()) for line in head))])
        title = article.xpath("normalize-space(.//*[@id='hd' or contains(@class, 'Headline')])") or about.get("title")
        articles.append({**about, "title": title, "text": "\n\n".join(body)})
    return articles if any(article["text"] for article in articles) else []


@cache
def _date(line: str) -> str | None:
    """The date that opens a line, in any language, as 2021-03-01."""
    import dateparser

    match = _DATE.match(line)
    date = match and dateparser.parse(match[1], settings={"PREFER_DAY_OF_MONTH": "first", "REQUIRE_PARTS": ["month"]})
    return date.date().isoformat() if date else None
