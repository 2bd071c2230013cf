"""ABBYY Lingvo's DSL: headwords at the margin, each followed by indented lines with [tags]."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from crossview.dictionaries.entries import ANY_POS, Entries, stated_languages, universal_pos
from crossview.reading.files import read_lines

_DIRECTIVE = re.compile(r'#(\w+)\s+"?([^"]*)')
_SUB_ENTRY = re.compile(r"\s+(?:\[[^\]]*\])*@\s*([^\[]*)")
# A label that opens a line is the part of speech. After a translation it is that word's gender or aspect.
_OPENING_LABEL = re.compile(r"(?:\[/?(?:m\d?|b|c[^\]]*)\]|[\s~\dIVX.)])*\[p\](?:\[[^\]]*\])*([^\[]*)")
_ASIDES = "|".join(rf"\[{tag}(?: [^\]]*)?\].*?\[/{tag}\]" for tag in ("p", "i", "s", "t", "ex", "com", r"\*"))
_CLEANING = [
    (r"\\\[.*?\\\]|\{\{.*?\}\}|" + _ASIDES, ""),
    # Colour alone says nothing of a text's role, but a transliteration has its slashes.
    (r"\[c(?: [^\]]*)?\]/.*?\[/c\]", ""),
    (r"\[[^\]]*\]|\\", ""),
    (r"^\s*\d+[.)]", ""),
]


def read_dsl(path: Path) -> Entries:
    entries = Entries(str(path))
    directives = {}
    headwords: list[str] = []
    pos, in_body, in_sub_entry = ANY_POS, False, False
    outer = headwords, pos
    for written in read_lines(path):
        if not (line := written.rstrip()):
            continue
        if sub_entry := _SUB_ENTRY.match(line):
            # "@ phrase" opens an entry inside an entry, and a bare "@" goes back to the outer one.
            outer = outer if in_sub_entry else (headwords, pos)
            word = sub_entry[1].replace("~", outer[0][0] if outer[0] else "").replace("\\", "")
            (headwords, pos), in_sub_entry = (([word], ANY_POS) if word else outer), bool(word)
            in_body = True
        elif line[0] in " \t":
            in_body = True
            if label := _OPENING_LABEL.match(line):
                tag = universal_pos(label[1])
                # An unknown label may be a subject, such as "econ.", inside a part of speech.
                pos = pos if tag == "X" and pos != ANY_POS else tag
            # The tilde repeats the headword, in a heading or a phrase. <<Brackets>> mark a cross-reference.
            if headwords and "~" not in line and "<<" not in line:
                entries.add(";".join(headwords), pos, line)
        elif directive := _DIRECTIVE.match(line):
            directives[directive[1].upper()] = directive[2]
        else:
            if in_body:
                headwords, pos, in_body, in_sub_entry = [], ANY_POS, False, False
            headwords.append(line.replace("\\", ""))
    texts = pa.array(entries.translations, pa.large_string())
    for pattern, replacement in _CLEANING:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    entries.translations = texts.to_pylist()
    entries.languages = stated_languages(directives.get("INDEX_LANGUAGE"), directives.get("CONTENTS_LANGUAGE"))
    return entries
