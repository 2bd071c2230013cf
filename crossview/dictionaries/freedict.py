"""FreeDict and WikDict, as TEI XML and as dictd files."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import defusedxml
import defusedxml.ElementTree

from crossview.dictionaries.entries import Entries, languages_in_title, stated_languages, universal_pos
from crossview.errors import InputError
from crossview.reading.files import open_bytes, read_lines, uncompressed_name

MAX_DICTD_BYTES = 1 << 30
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_DICTD_HEAD = re.compile(r"(.*?)(?: /.*/)?(?: <([^>,]*).*)?")
_DICTD_NUMBERED = re.compile(r"\d+\. (.+)")


def read_tei(path: Path) -> Entries:
    try:
        # Entities can be declared only before the root element. The careful parser reads that far, and refuses
        # them; the rest is left to the quick one, which never opens an external DTD.
        with open_bytes(path) as stream:
            _, root = next(defusedxml.ElementTree.iterparse(stream, events=("start",)))
        return _tei_entries(path, namespace="".join(root.tag.rpartition("}")[:2]))
    except defusedxml.DefusedXmlException:
        raise InputError(f"{path} declares XML entities, which are not resolved. Remove them.") from None
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not well-formed XML: {error}.") from None


def _tei_entries(path: Path, namespace: str) -> Entries:
    entry_tag, title_tag, body_tag = (namespace + name for name in ("entry", "title", "body"))
    form, orth, pos_tag, cit, quote = (namespace + name for name in ("form", "orth", "pos", "cit", "quote"))
    entries, defined = Entries(str(path)), Entries(str(path))
    title = source = target = None

    def text(element: ElementTree.Element) -> str:
        return "".join(element.itertext()) if len(element) else element.text or ""

    def add_senses(sense: ElementTree.Element, headwords: str, pos: str) -> None:
        nonlocal target
        words, definitions = [], []
        for child in sense:
            if child.tag == cit and child.get("type") in ("trans", "translation", "translationEquivalent"):
                target = target or child.get(_XML_LANG)
                words += [text(word) for word in child if word.tag in (quote, form)]
            elif child.tag == namespace + "def":
                definitions.append(text(child))
            elif child.tag.endswith("gramGrp"):
                pos = next((universal_pos(text(label)) for label in child.iter(pos_tag)), pos)
            elif child.tag.endswith(("sense", "hom")):
                add_senses(child, headwords, pos)
        if words:
            entries.add(headwords, pos, ";".join(words))
        elif definitions:
            defined.add(headwords, pos, ";".join(definitions))

    with open_bytes(path) as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == entry_tag:
                forms = (written for written in element.findall(form) if written.get("type") != "infl")
                headwords = ";".join(text(word) for written in forms for word in written.findall(orth))
                add_senses(element, headwords, universal_pos(""))
                element.clear()
            elif element.tag == title_tag:
                title = title or text(element)
            elif element.tag == body_tag:
                source = element.get(_XML_LANG)
    # Where most headwords have only a <def>, it holds their translations. Elsewhere it explains them in their language.
    translated = set(entries.headwords)
    if len(set(defined.headwords) - translated) > len(translated):
        for sense in zip(defined.headwords, defined.pos, defined.translations, strict=True):
            if sense[0] not in translated:
                entries.add(*sense)
    entries.languages = stated_languages(source, target) or languages_in_title(title or "")
    return entries


def _dictd_number(digits: str) -> int:
    return int.from_bytes(base64.b64decode(digits.rjust(8, "A"), validate=True))


def read_dictd(path: Path) -> Entries:
    """`path` is either file of the pair NAME.index and NAME.dict(.dz)."""
    name = uncompressed_name(path)
    index = name.with_suffix(".index")
    body = next(filter(Path.is_file, (name.with_suffix(suffix) for suffix in (".dict.dz", ".dict"))), None)
    if body is None or not index.is_file():
        raise InputError(f"{path} is half of a dictd dictionary. Keep its .index and .dict.dz files in one folder.")
    content = bytearray()
    with open_bytes(body) as stream:
        while block := stream.read(1 << 20):
            content += block
            if len(content) > MAX_DICTD_BYTES:
                raise InputError(f"{body} has over {MAX_DICTD_BYTES:,} bytes, which is the limit.")
    entries = Entries(str(path))
    try:
        rows = (line.rstrip().split("\t")[:3] for line in read_lines(index) if line.strip())
        places = {(_dictd_number(start), _dictd_number(size)): key for key, start, size in rows}
        for (start, size), key in sorted(places.items()):
            lines = content[start : start + size].decode("utf-8").strip().split("\n")
            if not key.replace("-", "").startswith("00database"):
                _add_dictd_article(entries, lines)
            elif key.endswith("short"):
                entries.languages = languages_in_title(lines[-1])
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"{path} is not a dictd dictionary in UTF-8 with a matching index. Use its TEI file."
        ) from None
    return entries


def _add_dictd_article(entries: Entries, lines: list[str]) -> None:
    """Translations are on the numbered lines or, without any, on the second. The rest are definitions."""
    if len(lines) < 2 or not (head := _DICTD_HEAD.fullmatch(lines[0].strip())):
        return
    numbered = [match[1] for match in map(_DICTD_NUMBERED.fullmatch, lines[1:]) if match]
    for sense in numbered if lines[1].startswith("1. ") else lines[1:2]:
        entries.add(head[1], universal_pos(head[2] or ""), re.sub(r" \d+\.$", "", sense))
