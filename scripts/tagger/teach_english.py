"""Tag openly licensed English text with spaCy's en_core_web_sm, as training data for english.py.

python scripts/tagger/teach_english.py PIPELINE OUTPUT.tsv CORPUS.jsonl.gz...
"""

import gzip
import json
import sys
from itertools import islice
from pathlib import Path

import spacy
from spacy.tokens import Doc

from crossview.tagging.tokens import Tokeniser

DOCUMENTS_FROM_EACH = 3600


def as_doc(nlp, tokenise, text):
    """The builtin tagger's tokens, so that the teacher's labels line up with them."""
    tokens = tokenise(text)
    forms = [tokenise.forms.in_order[index] for index in tokens.form]
    spans = zip(tokens.offset, tokens.offset + tokens.length, strict=True)
    words = [text[start:end].strip().replace("’", "'") or "." for start, end in spans]
    return Doc(nlp.vocab, words=words), forms


def main(pipeline, output, *corpora):
    nlp = spacy.load(pipeline, exclude=["ner", "lemmatizer"])
    tokenise = Tokeniser("en")
    with Path(output).open("w", encoding="utf-8") as out:
        for corpus in corpora:
            with gzip.open(corpus, "rt", encoding="utf-8") as lines:
                docs = (as_doc(nlp, tokenise, json.loads(line)["text"]) for line in islice(lines, DOCUMENTS_FROM_EACH))
                for doc, forms in nlp.pipe(docs, as_tuples=True, batch_size=16):
                    out.writelines(f"{form}\t{t.tag_}\t{t.pos_}\n" for form, t in zip(forms, doc, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
