"""The ding format: `word {pos} /pronunciation/ (sense) :: translation {gender}, translation`."""

import re
from pathlib import Path

from crossview.dictionaries.entries import Entries, languages_in_title, universal_pos
from crossview.reading.files import line_blocks

_HEAD = re.compile(r"([^{|]*)(?:\{([^}]*)\})?")


def read_ding(path: Path) -> Entries:
    entries = Entries(str(path))
    for lines in line_blocks(path):
        for line in lines:
            if line.startswith("#"):
                entries.languages = entries.languages or languages_in_title(line)
                continue
            head, _, translations = line.partition("::")
            # Cross-references and inflected forms have nothing on the right. Related forms follow a bar.
            if translations.strip() and (match := _HEAD.match(head)):
                entries.headwords.append(match[1])
                entries.pos.append(universal_pos(match[2] or ""))
                entries.translations.append(translations.partition(" | ")[0])
        entries.check_size()
    return entries
