import pandas as pd

from crossview.corpus import CorpusSettings, build_corpus


def links(tagged, pairs, **settings):
    corpus = build_corpus(tagged, pairs, CorpusSettings(**settings))
    words = corpus.tagged.words["word"]
    return {f"{words[first]}={words[second]}" for first, second in corpus.translations[["first", "second"]].to_numpy()}


def test_names_link_by_spelling_and_not_through_common_nouns(tagged_from, pairs_from):
    tagged = tagged_from(
        {
            "en": ["Trump/PROPN Sanchez/PROPN government church brexit pie foot on/ADP Monday/PROPN"],
            "es": [
                "Trump/PROPN Sánchez/PROPN el/DET Gobierno/PROPN de/ADP Iglesia/PROPN triunfo brexit pie tarta lunes"
            ],
        }
    )
    pairs = pairs_from("trump=triunfo government=gobierno church=iglesia pie=tarta foot=pie monday=lunes")
    ordinary = {"government=gobierno", "pie=tarta", "foot=pie", "monday=lunes"}
    assert links(tagged, pairs) == ordinary | {"trump=trump", "sanchez=sánchez", "brexit=brexit"}
    assert links(tagged, pairs, link_names=False) == ordinary | {"trump=triunfo", "church=iglesia"}


def test_the_users_corrections_outrank_the_rules_for_names(tagged_from, pairs_from):
    tagged = tagged_from({"en": ["Trump/PROPN bank"], "es": ["Trump/PROPN triunfo banco"]})
    corrections = pd.DataFrame({"en": "trump", "es": ["trump", "triunfo"], "action": ["veto", "add"]})
    assert links(tagged, pairs_from("bank=banco", corrections=corrections)) == {"bank=banco", "trump=triunfo"}


def test_cyrillic_names_link_by_sound(tagged_from, pairs_from):
    english, russian = "Trump Clinton Merkel Obama Ross", "Трамп Клинтон Меркель Обама Trump Руссо"
    texts = {"en": english, "ru": russian}
    tagged = tagged_from({code: [" ".join(f"{name}/PROPN" for name in texts[code].split() * 2)] for code in texts})
    found = links(tagged, pairs_from("bank=банк", ("en", "ru")))
    assert found == {"trump=трамп", "trump=trump", "clinton=клинтон", "merkel=меркель", "obama=обама"}
