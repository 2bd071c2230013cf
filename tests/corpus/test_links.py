import numpy as np
import pandas as pd

from crossview.corpus import CorpusSettings, build_corpus
from crossview.corpus.vocabulary import LOCAL_NAME, choose_vocabulary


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


def test_a_name_whose_shares_are_small_is_local_and_a_common_noun_is_not(tagged_from, pairs_from):
    tagged = tagged_from(
        {"en": ["Leeds/PROPN Paris/PROPN pub " * 9], "es": ["Lugo/PROPN París/PROPN bar " * 9]},
    )
    translations = build_corpus(tagged, pairs_from("pub=bar")).translations
    row = {word: number for number, word in enumerate(tagged.words["word"])}
    translations.loc[len(translations)] = [row["leeds"], row["lugo"], 2, 1, 1]
    matched = tagged.words["word"].map({"paris": 0.9, "parís": 0.9}).fillna(0.2).to_numpy()
    left_out = choose_vocabulary(tagged, np.ones(2, bool), translations, CorpusSettings(), matched)
    assert set(tagged.words["word"][left_out == LOCAL_NAME]) == {"leeds", "lugo"}
    assert LOCAL_NAME not in choose_vocabulary(tagged, np.ones(2, bool), translations, CorpusSettings())
