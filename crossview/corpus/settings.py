"""The choices that turn tagged documents into a corpus."""

from dataclasses import dataclass, replace
from typing import Any

from crossview.errors import InputError

MAX_VOCABULARY = 200_000


@dataclass(frozen=True)
class CorpusSettings:
    """Limits on words hold for each language apart. None leaves a choice to the corpus.

    Attributes:
        topic_words, perspective_words: At most this many of each kind, the commonest.
        unlinked_words: With two linked languages, a topic word with no translation in the vocabulary stays only
            if it is among this many commonest. Rarer ones add little but pull topics towards one language.
        min_count: Leave out words with fewer tokens. By default 1 to 5, rising with the amount of text.
        max_share: Leave out every word that is in a greater share of the documents. By default only general
            words, such as *say* and *year*, are left out, when they are in more than half.
        stop_words: Leave out these lemmas, in any language.
        phrases: Join each of these into one word, in any language.
        find_phrases: Join strong collocations too.
        min_topic_words: Drop documents with fewer topic words of the vocabulary.
        duplicate_words: Drop a document of at least this many words if an earlier one of its community has the
            same words in the same order. None keeps all duplicates.
        link_names: Link names that are spelt alike, and keep names from being linked as common nouns.
        dictionary_links: Give the topic model the dictionaries' pairs, and not those of the translation shares.
        keep_local_names: With two linked languages, keep even the names that one of them hardly uses. Such names
            pull topics towards one language.
        keep_near_copies: Keep reprints, retweets and short copies, which `duplicate_words` does not catch.
        keep_boilerplate: Keep footers, bylines and other sentences that frame many documents.
        keep_spellings: Take spelling, capitals, accents and mojibake as they come.
        keep_adjectives: Keep quantifiers, parts of names, and adjectives of place and people as perspective words.
        keep_other_languages: Keep documents that are not in their source's language.
        discover_clusters: Look for a column that groups documents which resemble each other.
    """

    topic_words: int = 5_000
    perspective_words: int = 5_000
    unlinked_words: int = 1_000
    min_count: int | None = None
    max_share: float | None = None
    stop_words: tuple[str, ...] = ()
    min_topic_words: int = 1
    duplicate_words: int | None = 5
    link_names: bool = True
    dictionary_links: bool = False
    keep_local_names: bool = False
    keep_near_copies: bool = False
    keep_boilerplate: bool = False
    keep_spellings: bool = False
    keep_adjectives: bool = False
    keep_other_languages: bool = False
    discover_clusters: bool = True
    phrases: tuple[str, ...] = ()
    find_phrases: bool = True

    def __post_init__(self) -> None:
        for name in ("topic_words", "perspective_words", "unlinked_words", "min_count", "min_topic_words"):
            value = getattr(self, name)
            if value is not None and value < 1:
                raise InputError(f"--{name.replace('_', '-')} must be at least 1, not {value}.")
        if max(self.topic_words, self.perspective_words) > MAX_VOCABULARY:
            raise InputError(f"The vocabulary is limited to {MAX_VOCABULARY:,} words of each kind in each language.")
        if self.max_share is not None and not 0 < self.max_share <= 1:
            raise InputError(f"--max-share must be above 0 and at most 1, as in 0.5; not {self.max_share}.")


PRESETS = {
    "default": CorpusSettings(),
    "paper": CorpusSettings(
        topic_words=2000,
        perspective_words=1500,
        unlinked_words=MAX_VOCABULARY,
        min_count=1,
        max_share=0.1,
        min_topic_words=4,
        duplicate_words=1,
        link_names=False,
        dictionary_links=True,
        keep_local_names=True,
        keep_near_copies=True,
        keep_boilerplate=True,
        keep_spellings=True,
        keep_adjectives=True,
        keep_other_languages=True,
        discover_clusters=False,
        find_phrases=False,
    ),
}


def choose_settings(preset: str | None, keep_duplicates: bool = False, **choices: Any) -> CorpusSettings:
    """A preset's settings, with each choice that is not None in place of its own."""
    if (preset or "default") not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    given = {name: value for name, value in choices.items() if value is not None}
    if keep_duplicates:
        given |= {"duplicate_words": None, "keep_near_copies": True}
    return replace(PRESETS[preset or "default"], **given)
