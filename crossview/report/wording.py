"""What the report calls communities, words and kinds of contrast."""

from collections.abc import Iterable, Mapping
from typing import Any

from crossview.corpus.tagged import TaggedCorpus
from crossview.pages import distinct_colours, listing
from crossview.reading.languages import language_name

# JSON has no infinity, so this stands for it.
ENDLESS = 1e99

_CLASS_NAMES = {"NOUN": "nouns", "PROPN": "names", "VERB": "verbs", "ADJ": "adjectives", "ADV": "adverbs"}

_SECTIONS = {
    "family": {
        "heading": "Families of words",
        "meaning": "Words of like meaning are counted together, and the difference does not rest on one of them.",
    },
    "topic": {
        "heading": "Words particular to a topic",
        "meaning": "The communities use these words at different rates in the topic, or in the text named under "
        "a word, and by more than they do in the corpus as a whole.",
    },
    "overall": {
        "heading": "Words that differ overall",
        "meaning": "The rates differ, but the difference is not shown to belong to one topic. "
        "Each is listed under its main topic.",
    },
    "group": {
        "heading": "Your word groups",
        "meaning": "The words of each group are counted together, and shown where they differ most. "
        "A hollow dot marks a result that could be chance.",
    },
    "breakdown": {
        "heading": "Your word groups in this topic",
        "meaning": "Each group is tested once, over all topics. These figures describe it here, and are not tests.",
    },
    "doubted": {
        "heading": "Set aside",
        "meaning": "These are not findings. Their p-values are as small, but something else could explain each one.",
    },
    "near": {
        "heading": "Closest to a finding",
        "meaning": "These are not findings. Among so many tests, some come this close by chance, and the intervals do "
        "not allow for that. They are leads to test on other text.",
    },
}
_PAPER_SECTION = {
    "heading": "Found by the paper's test",
    "meaning": "The token counts differ in the topic. This test also gives many findings where nothing differs.",
}


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def format_ratio(ratio: float) -> str:
    return "∞" if ratio >= ENDLESS else f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"


def describe_communities(tagged: TaggedCorpus, pairs: Iterable[Iterable[str]] = ()) -> list[dict[str, Any]]:
    """A community that is named by its language's code, as in `en=news.csv`, gets the language's name as its title.

    A side in `pairs` that is no community, such as "the rest", pools several. It comes after them.
    """
    names = {community.name for community in tagged.communities}
    described: list[dict[str, Any]] = []
    for community, colour in zip(tagged.communities, distinct_colours(len(names)), strict=True):
        language = language_name(community.language)
        title = language if community.name == community.language and language not in names else community.name
        described.append(
            {"name": community.name, "title": shorten(title, 90), "language": community.language, "colour": colour}
        )
    pooled = dict.fromkeys(name for pair in pairs for name in pair if name not in names)
    return described + [
        {"name": name, "title": name, "language": "", "colour": "#566070", "pooled": True} for name in pooled
    ]


def describe_classes(tagged: TaggedCorpus) -> dict[str, str]:
    """A heading for each kind of word, such as "Verbs and adjectives": the classes are a setting."""
    classes = {}
    for kind in ("topic", "perspective"):
        tags = set(tagged.words["pos"][tagged.words["kind"] == kind].unique())
        known = tags and tags <= _CLASS_NAMES.keys()
        names = [name for tag, name in _CLASS_NAMES.items() if tag in tags] if known else [f"{kind} words"]
        classes[kind] = listing(names).capitalize()
    return classes


def describe_sections(summary: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    return _SECTIONS | {"topic": _PAPER_SECTION} if summary["test"] == "paper" else _SECTIONS
