import base64
import json

import pandas as pd
import pytest

from crossview.dictionaries import read_dictionaries
from crossview.errors import InputError


def pairs(file, languages=("en", "es")):
    return set(read_dictionaries(file, languages)[["first", "second", "pos"]].itertuples(index=False, name=None))


def test_ding(save):
    english = """# English :: Spanish dictionary
boat {n} /bəʊt/ (craft (of wood, say)) :: barco {m}, lancha {f} [small, fast], barco de vela {m}
boat {n} (ship) SEE: ship ::
row {v} :: remar (en un bote (o canoa), quizá), bogar
a lot {n} :: montón
-ish {suffix} :: -izo
Lima {prop} :: Lima
"""
    assert pairs(save("a.txt", english)) == {
        ("boat", "barco", "NOUN"),
        ("boat", "lancha", "NOUN"),
        ("row", "remar", "VERB"),
        ("row", "bogar", "VERB"),
        ("lima", "lima", "PROPN"),
    }
    spanish = """# Spanish :: English dictionary
barca {f} [nautical] :: A boat; a small craft for rivers, lakes, or bays
remar {vi} :: to row, to paddle; to go by water
remadas {v} [participle of, remar] ::
"""
    assert pairs(save("b.txt", spanish)) == {
        ("boat", "barca", "NOUN"),
        ("row", "remar", "VERB"),
        ("paddle", "remar", "VERB"),
    }


def test_dsl_without_a_byte_order_mark(save):
    text = """#NAME "Test"
#INDEX_LANGUAGE "English"
#CONTENTS_LANGUAGE "Russian"

lake
\t[b]~[/b] [p]<n>[/p] [i](water)[/i]
\t[m1]о\u0301зеро [p]<n>[/p] [c gray]/ózero/[/c], водоём /vodojóm, vodoyom/ \\[formal, rare\\][/m]

calm
\t[b]~[/b] [p]<adj>[/p]
\t[m1]спокойный, тихое [p]<n>[/p][/m]
\tSEE: <<quiet>>

colour
color
\t[m1][p]v.[/p][/m]
\t[m2]1) [trn]красить[/trn] [com]дом, забор[/com][/m]
\t[m3][*][ex]пример[/ex][/*][/m]
"""
    assert pairs(save("a.dsl", text, "utf-16-le"), ("en", "ru")) == {
        ("lake", "озеро", "NOUN"),
        ("lake", "водоем", "NOUN"),
        ("calm", "спокойный", "ADJ"),
        ("calm", "тихое", "ADJ"),
        ("colour", "красить", "VERB"),
        ("color", "красить", "VERB"),
    }


def test_dsl_sub_entries_and_colours(save):
    lines = ['#INDEX_LANGUAGE "English"', '#CONTENTS_LANGUAGE "Spanish"', "house", "\t[p]n[/p]", "\t[c blue]casa[/c]"]
    lines += [
        "\t@ ~hold",
        "\tfamilia",
        "\t[m1]@ keep house[/m]",
        "\tlimpiar",
        "\t@",
        "\thogar",
        "dog",
        "\t[c]perro[/c]",
    ]
    assert pairs(save("a.dsl", "\n".join(lines))) == {
        ("house", "casa", "NOUN"),
        ("house", "hogar", "NOUN"),
        ("household", "familia", ""),
        ("dog", "perro", ""),
    }


def test_tei_with_translations_in_def(save):
    entry = "<entry><form><orth>{}</orth></form><gramGrp><pos>n</pos></gramGrp><sense><def>{}</def></sense></entry>"
    body = entry.format("casa", "house, home") + entry.format("perro", "dog (animal)")
    assert pairs(save("a.tei", f"<TEI><text><body>{body}</body></text></TEI>")) == {
        ("house", "casa", "NOUN"),
        ("home", "casa", "NOUN"),
        ("dog", "perro", "NOUN"),
    }


@pytest.mark.parametrize(
    ("language", "code", "written", "words"),
    [
        ("zh", "cmn", "國家 /国家", {"國家", "国家"}),
        *((own, "sh", "zemlja", {"zemlja"}) for own in ("hr", "sr")),
        ("no", "nb", "land", {"land"}),
    ],
)
def test_wiktionarys_own_language_codes(save, language, code, written, words):
    listed = {"word": "country", "lang_code": "en", "pos": "noun", "translations": [{"code": code, "word": written}]}
    glossed = {"word": min(words), "lang_code": code, "pos": "noun", "senses": [{"glosses": ["nation"]}]}
    found = pairs(save("a.jsonl", "\n".join(map(json.dumps, (listed, glossed)))), ("en", language))
    assert found == {("country", word, "NOUN") for word in words} | {("nation", min(words), "NOUN")}


@pytest.mark.parametrize("text", ['"en","es"\n"house","casa"\n"tax",NA\n', "en,es\nhouse,casa\ntax,NA\nyear,#N/A\n"])
def test_a_missing_value_is_no_translation(save, text):
    assert pairs(save("a.csv", text)) == {("house", "casa", "")}


TEI = """<?xml version="1.0"?>{doctype}
<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body xml:lang="en">
<entry><form><orth>tea</orth></form><gramGrp><pos>n</pos></gramGrp><sense>
  <cit type="trans" xml:lang="ru"><quote>ча\u0301й</quote><quote>чай</quote><quote>[[настойка|настой]]</quote></cit>
  <cit type="example"><quote>пример</quote></cit>
  <sense><def>A drink.</def><cit type="trans"><quote>{word}</quote></cit></sense></sense></entry>
<entry><form><orth>yes</orth></form><sense><cit type="trans"><quote>да</quote></cit></sense></entry>
</body></text></TEI>"""


def test_tei(save):
    path = save("a.tei", TEI.format(doctype='<!DOCTYPE TEI SYSTEM "absent.dtd">', word="полдник"))
    table = read_dictionaries(path, ["ru", "en"])
    assert table[["first", "second", "pos", "score"]].to_numpy().tolist() == [
        ["полдник", "tea", "NOUN", 2],
        ["чай", "tea", "NOUN", 2],
        ["настой", "tea", "NOUN", 1.5],
        ["да", "yes", "", 2],
    ]


def test_tei_resolves_no_entities(save):
    secret, dtd = save("secret.txt", "секрет"), save("own.dtd", '<!ENTITY e "секрет">')
    for doctype in ('[<!ENTITY e "слово">]', f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{dtd.as_uri()}"'):
        with pytest.raises(InputError, match="entit"):
            pairs(save("a.tei", TEI.format(doctype=f"<!DOCTYPE TEI {doctype}>", word="&e;")), ("en", "ru"))


def test_dictd(save):
    articles = {
        "00databaseshort": "English-español Test\n",
        "boat": "boat //bəʊt// //boʊt// <n>\n1. barco 2.\nCraft\n 3.\nVessel\n2. salsera, cuenco\nDish\n",
        "row": "row /rəʊ/ <v>\nremar\nPaddle\n",
    }
    index, start = "", 0
    for key, article in articles.items():
        size = len(article.encode())
        index += "\t".join([key, *(base64.b64encode(number.to_bytes(3)).decode() for number in (start, size))]) + "\n"
        start += size
    body = save("a.dict", "".join(articles.values()))
    with pytest.raises(InputError, match="half of a dictd"):
        pairs(body)
    expected = {("boat", word, "NOUN") for word in ("barco", "salsera", "cuenco")} | {("row", "remar", "VERB")}
    assert pairs(save("a.index", index)) == pairs(body) == expected


def test_wiktextract(save):
    translations = [{"code": "es", "word": "barco"}, {"lang_code": "fr", "word": "bateau"}, {"lang_code": "es"}]
    entries = [
        {
            "word": "boat",
            "lang_code": "en",
            "pos": "noun",
            "senses": [{"glosses": ["Vessel."], "translations": translations}],
        },
        {"word": "remar", "lang_code": "es", "pos": "verb", "senses": [{"glosses": ["to row; to paddle"]}]},
        {"word": "remo", "lang_code": "es", "pos": "verb", "senses": [{"glosses": ["rowing"], "form_of": [{}]}]},
        {"word": "ramer", "lang_code": "fr", "pos": "verb", "senses": [{"glosses": ["to row"]}]},
    ]
    path = save("a.jsonl", "\n".join(map(json.dumps, entries)))
    assert pairs(path) == {("boat", "barco", "NOUN"), ("row", "remar", "VERB"), ("paddle", "remar", "VERB")}
    with pytest.raises(InputError, match="no single-word translations between Spanish and French"):
        pairs(save("b.jsonl", json.dumps(entries[2])), ("es", "fr"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("muse.txt", "the el\nyear año\nice cream helado\n"),
        ("a.txt", "el the\naño year\n"),
        ("a.tsv", "# mine\nel\tthe\t0.9\naño\tyear\t0.8\nhelado\tice cream\t0.7\n"),
        ("a.csv", "My words;\n\nEspañol;English\nel;the\nAn\u0303o;Year\n"),
        ("a.csv", "source,target\nthe,el\nyear,año\n"),
        ("a.csv", ",en,es\n0,the,el\n1,year,año\n"),
        ("a.jsonl", '{"es": "el", "en": "the"}\n{"es": "año", "en": "year"}\n'),
    ],
)
def test_word_pairs_in_either_direction(save, name, text):
    assert pairs(save(name, text)) == {("the", "el", ""), ("year", "año", "")}


def test_word_pairs_with_parts_of_speech(save, tmp_path):
    frame = pd.DataFrame([("to grow", "crecer", "verb"), ("year", "año", "NOUN"), ("new", "nuevo", None)])
    frame.to_excel(tmp_path / "a.xlsx", header=False, index=False)
    expected = {("grow", "crecer", "VERB"), ("year", "año", "NOUN"), ("new", "nuevo", "")}
    assert pairs(frame) == pairs(tmp_path / "a.xlsx") == pairs(frame.set_axis(["en", "es", "POS"], axis=1)) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "# English :: Russian\nyear {n} :: год\n", "of English and Russian, but .* English and Spanish"),
        ("a.csv", "en,fr\nyear,année\n", "of English and French"),
        ("a.txt", "year год\nboat лодка\n", "0% of the words on its right are Spanish"),
        ("a.txt", "pan red\nred pan\n", "Name them en and es"),
        ("a.csv", "es,pos\naño,noun\n", "two columns of words"),
        ("a.csv", "", "no single-word translations"),
        ("a.tei", "<TEI><entry>", "not well-formed"),
        ("a.pdf", "%PDF", "not a dictionary format"),
    ],
)
def test_bad_dictionaries_name_the_cause(save, name, text, message):
    with pytest.raises(InputError, match=message):
        pairs(save(name, text))


def test_languages_without_a_word_list_need_a_header(save):
    with pytest.raises(InputError, match="Name them ay and qu"):
        read_dictionaries(save("a.txt", "wasi uta\nyaku uma\n"), ["ay", "qu"])
    assert read_dictionaries(save("b.txt", "qu ay\nwasi uta\n"), ["ay", "qu"])["first"].tolist() == ["uta"]


def test_a_few_pairs_in_a_code_page(tmp_path):
    (tmp_path / "a.csv").write_bytes("en,es\ncreate,creó\n".encode("cp1252"))
    assert pairs(tmp_path / "a.csv") == {("create", "creó", "")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "language", "size", "translation"),
    [
        ("dict-wiktionary/en-es-enwiktionary.txt.gz", "es", 40_000, "gobierno"),
        ("dict-wiktionary/es-en-enwiktionary.txt.gz", "es", 35_000, "gobierno"),
        ("dict-wiktionary/en-ru-enwiktionary.dsl.dz", "ru", 65_000, "правительство"),
        ("dict-freedict/wikdict-2024/eng-rus.tei.gz", "ru", 85_000, "правительство"),
        ("dict-freedict/wikdict-2024/freedict-eng-spa.dict.dz", "es", 70_000, "gobierno"),
        ("dict-freedict/classic/spa-eng.tei.gz", "es", 7000, "gobierno"),
        ("dict-muse/en-ru.txt.gz", "ru", 50_000, "правительство"),
    ],
)
def test_real_dictionaries(shared, name, language, size, translation):
    table = read_dictionaries(shared / "data" / name, ["en", language])
    assert len(table) > size
    assert translation in table.loc[(table["first"] == "government") & (table["first_rank"] <= 2), "second"].tolist()
    assert not (table["first"] + table["second"]).str.contains("[][(){}/ \u0301]").any()
