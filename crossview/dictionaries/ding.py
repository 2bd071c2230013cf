"""The ding format: `word {pos} /pronunciation/ (sense) :: translation {gender}, translation`."""

import re
from pathlib import Path

from crossview.dictionaries.entries import Entries, languages_in_title, universal_pos
from crossview.reading.files import read_lines

_HEAD = re.compile(r"([^{|]*)(?:\{([^}]*)\})?")


def read_ding(path: Path) -> Entries:
    entries = Entries(str(path))
    for line in read_lines(path):
        if line.startswith("#"):
            entries.languages = entries.languages or languages_in_title(line)
            continue
        head, _, translations = line.partition("::")
        # Cross-references and inflected forms have nothing on the right. Related forms follow a bar.
        if translations.strip() and (match := _HEAD.match(head)):
            entries.add(match[1], universal_pos(match[2] or ""), translations.partition(" | ")[0])
    return entries
