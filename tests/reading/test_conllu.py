import pytest

from crossview.errors import InputError
from crossview.reading import flatten_tokens, parse_sources, read_documents

ROWS = [
    ("1", "Habló", "hablar", "VERB", "_"),
    ("2-3", "del", "_", "_", "_"),
    ("2", "de", "de", "ADP", "_"),
    ("3", "el", "el", "DET", "_"),
    ("3.1", "gran", "grande", "ADJ", "_"),
    ("4", "País", "_", "NOUN", "SpaceAfter=No"),
    ("5", ".", ".", "PUNCT", "_"),
]
SENTENCE = "".join("\t".join([*row[:4], *"_____", row[4]]) + "\n" for row in ROWS) + "\n"


def read(folder, content, **options):
    (folder / "a.conllu").write_text(content, encoding="utf-8")
    return list(read_documents({"es": folder / "a.conllu"}, **options))


def written(document):
    return [(token.lemma, document.text[token.offset : token.offset + token.length]) for token in document.tokens]


def test_contractions_elisions_and_offsets(tmp_path):
    (document,) = read(tmp_path, "# newdoc id = a\n# party = left\n# sent_id = 1\n" + SENTENCE + SENTENCE.rstrip())
    assert (document.text, document.columns) == ("Habló del País. Habló del País.", {"party": "left"})
    assert written(document) == [("hablar", "Habló"), ("de", "del"), ("el", "del"), ("país", "País"), (".", ".")] * 2
    flat = flatten_tokens([document])
    assert flat.words["word"][flat.word_of_token].tolist() == [token.lemma for token in document.tokens]


def test_three_spellings_of_the_marker(tmp_path):
    content = "".join(f"{marker}\n{SENTENCE}" for marker in ("# newdoc id = a", "# newdoc", "# newdoc_id = c"))
    assert [document.id for document in read(tmp_path, content)] == ["a", "row 2", "c"]


def test_without_markers_a_sentence_is_a_document_unless_in_a_folder(tmp_path):
    assert [each.id for each in read(tmp_path, f"# sent_id = x\n{SENTENCE}# sent_id = y\n{SENTENCE}")] == ["x", "y"]
    assert [(each.id, len(each.tokens)) for each in read_documents({"es": tmp_path})] == [("a", 10)]


def test_joined_documents_keep_their_offsets(tmp_path):
    (joined,) = read(tmp_path, f"# newdoc\n# speaker = Ana\n{SENTENCE}" * 2, group_by="speaker")
    assert written(joined)[5:] == written(joined)[:5]
    assert joined.tokens[5].offset == len("Habló del País.\n")


@pytest.mark.parametrize(
    ("content", "message"), [("1 Habló hablar\n", "line 1: CoNLL-U has 10"), ("1\tHabló" + "\t_" * 8, "UPOS")]
)
def test_bad_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("name", "documents", "tokens"), [("ru_taiga-ud-dev", 9, 15_624), ("es_pud-ud-test", 397, 23_283)]
)
def test_real_treebanks(shared, name, documents, tokens):
    found = list(read_documents({name[:2]: shared / f"data/conllu/{name}.conllu.gz"}))
    assert (len(found), sum(len(document.tokens) for document in found)) == (documents, tokens)


def test_a_speaker_belongs_to_the_sentence(tmp_path):
    turns = ["# speaker = Ana\n", "# speaker = Ana\n", "", "# speaker = Luis\n"]
    content = "# newdoc id = a\n# genre = talk\n"
    content += "".join(f"# sent_id = a-{number}\n{turn}{SENTENCE}" for number, turn in enumerate(turns))
    (whole,) = read(tmp_path, content)
    assert whole.columns == {"genre": "talk"}
    documents = read_documents(parse_sources(tmp_path / "a.conllu", "speaker", "es"))
    assert [(each.id, each.community, len(each.tokens), each.columns["genre"]) for each in documents] == [
        ("a", "Ana", 10, "talk"),
        ("a-3", "Luis", 5, "talk"),
    ]


def test_a_corrected_space_is_not_the_written_one(tmp_path):
    assert read(tmp_path, SENTENCE.replace("SpaceAfter", "CorrectSpaceAfter"))[0].text == "Habló del País ."
