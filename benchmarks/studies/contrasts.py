"""False findings and power of the contrast tests on real text. Every split is trained afresh.

    python benchmarks/studies/contrasts.py splits RUN en [--share 0.2] [--test paper]
    python benchmarks/studies/contrasts.py power RUN [--subjects others|further|unseen|topics] [--even] [--tokens 100]

RUN is a prepared run; for `power` on subjects chosen by their nouns, one of English news with the community `en`.
Each study prints a Markdown table.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from crossview.contrasts import find_contrasts
from crossview.contrasts.random_splits import random_split, summarise_splits
from crossview.storage import Run
from crossview.training import TrainSettings, fit

# A document is on a subject if it has at least three of its nouns. No model has a say in that.
SUBJECTS = {
    "economy": "economy growth inflation market bank investor percent gdp",
    "crime": "police officer suspect arrest murder victim shooting",
    "courts": "court judge lawsuit lawyer ruling appeal trial",
    "elections": "election vote voter candidate poll party",
    "war": "soldier troop army rebel fighter airstrike battle",
    "health": "patient doctor hospital disease cancer treatment",
    "sport": "match player team coach championship league tournament",
    "arts": "film movie actor music song album artist",
}
# These cut across the topics more.
OTHER_SUBJECTS = {
    "schools": "school student teacher university education college",
    "migration": "refugee migrant immigrant immigration asylum visa border",
    "energy": "oil gas energy climate emission coal pipeline",
    "technology": "technology internet computer software app phone user device",
    "spying": "intelligence spy hacker surveillance leak hacking agent",
    "diplomacy": "sanction ambassador diplomat treaty summit negotiation",
    "family": "mother father daughter son parent baby wife husband",
    "budget": "tax budget spending insurance lawmaker legislation",
}
# Each split draws eight.
FURTHER_SUBJECTS = {
    "weather": "storm rain flood snow wind weather temperature",
    "religion": "church muslim mosque faith pope religion prayer",
    "food": "food restaurant meal chef meat wine coffee",
    "aviation": "flight airline airport plane passenger aircraft pilot",
    "jobs": "worker job wage employee union employer unemployment",
    "press": "newspaper journalist reporter editor journalism broadcaster press",
    "protest": "protest protester rally demonstration activist crowd march",
    "science": "scientist researcher study research species experiment planet",
    "arms": "missile weapon launch test warhead rocket",
    "roads": "car vehicle driver road truck traffic",
    "housing": "home apartment property resident rent housing",
    "prisons": "prison prisoner inmate jail sentence detention",
    "trade": "trade export import tariff manufacturer factory",
    "terror": "terrorism terrorist bomb bombing extremist attacker explosion",
    "shops": "store customer brand retailer product sale consumer",
    "relief": "aid famine drought charity hunger shelter poverty",
}
# These played no part in designing the test.
UNSEEN_SUBJECTS = {
    "parliament": "parliament minister coalition cabinet referendum opposition mp",
    "social media": "tweet post account follower video comment page",
    "television": "television show episode series host viewer actress",
    "books": "book author novel writer reader story publisher",
    "fires": "fire firefighter blaze smoke rescue injury accident",
    "sea": "ship boat sea vessel coast island port",
    "farming": "farmer farm crop land agriculture village animal",
    "rights": "right discrimination equality gender racism minority abuse",
    "corruption": "corruption scandal bribe fraud prosecutor allegation probe",
    "companies": "executive shareholder share profit revenue merger firm",
    "tourism": "tourist hotel tourism visitor travel trip destination",
    "museums": "museum art painting exhibition gallery history heritage",
    "senate": "senator nominee confirmation hearing committee nomination",
    "drugs": "drug cartel gang trafficking addiction cocaine dealer",
    "building": "construction infrastructure project building bridge railway plant",
    "armed forces": "military defense navy base exercise alliance commander",
}
LISTS = {"nouns": SUBJECTS, "others": OTHER_SUBJECTS, "further": FURTHER_SUBJECTS, "unseen": UNSEEN_SUBJECTS}
COMMON_VERBS = 100
# A topic serves as a subject if it is the main one of this many documents.
FEWEST_DOCUMENTS = 20


def with_tokens(corpus, document, word):
    """The corpus with these tokens in place of its own. Their places in the text no longer hold."""
    order = np.argsort(document, kind="stable")
    tagged = replace(
        corpus.tagged,
        document_start=np.searchsorted(document[order], np.arange(len(corpus.tagged.document_start))),
        word_of_token=word[order].astype(np.int32),
        offset_of_token=np.zeros(len(word), np.int32),
        length_of_token=np.zeros(len(word), np.uint8),
    )
    return replace(corpus, tagged=tagged)


def tokens_of(corpus):
    lengths = np.diff(corpus.tagged.document_start)
    return np.repeat(np.arange(len(lengths)), lengths), corpus.tagged.word_of_token


def thinned(model, rng):
    """Each perspective word keeps between a quarter and all of its tokens on a side of its own, in every topic.

    The model is not trained again: the test's mixtures come from the topic words, which stay as they are.
    """
    corpus, chain = model.corpus, model.reported
    words, (document, word) = corpus.tagged.words, tokens_of(corpus)
    kept = np.ones((2, len(words)))
    kept[rng.integers(2, size=len(words)), np.arange(len(words))] = rng.uniform(0.25, 1, len(words))
    kept[:, words["kind"] == "topic"] = 1
    keep = rng.random(len(word)) < kept[corpus.tagged.community_of_document[document], word]
    chain = replace(chain, topic_of_token=chain.topic_of_token[keep])
    return replace(model, corpus=with_tokens(corpus, document[keep], word[keep]), chains=(chain,))


def trained_split(corpus, options, split, change):
    """Split, let `change` alter the text, and train."""
    rng = np.random.default_rng([options.seed, split])
    community = [community.name for community in corpus.tagged.communities].index(options.community)
    halves = change(random_split(corpus, community, options.share, rng), rng)
    return fit(halves, TrainSettings(topics=options.topics, sweeps=options.sweeps, seed=split))


def study_splits(corpus, options):
    results = {"plain": [], "thinned": []} if options.test == "documents" else {"plain": []}
    for split in range(options.splits):
        model = trained_split(corpus, options, split, lambda halves, rng: halves)
        for words, found in results.items():
            tested = model if words == "plain" else thinned(model, np.random.default_rng(split))
            found.append(find_contrasts(tested, test=options.test))
    return pd.DataFrame(false_findings(words, summarise_splits(options.community, results[words])) for words in results)


def false_findings(words, check):
    found = check.splits["topic_findings"] + check.splits["overall_findings"]
    return {
        "words": words,
        "tests a split": round(check.splits["tests"].mean()),
        "splits with a finding": f"{(found > 0).sum()} of {len(found)}",
        "with a topic finding": (check.splits["topic_findings"] > 0).sum(),
        "findings in all": found.sum(),
    } | {f"{name} < 0.05": f"{share:.1%}" for name, share in check.small_p_shares().items()}


def subject_tokens(corpus, rng, subjects):
    """For each subject, the document of each token that marks it: by lists of nouns, or by a chain's topics."""
    words, (document, word) = corpus.tagged.words, tokens_of(corpus)
    if not isinstance(subjects, dict):
        main_topic = subjects.mixtures.argmax(axis=1)
        topics = rng.choice(np.flatnonzero(np.bincount(main_topic) >= FEWEST_DOCUMENTS), len(SUBJECTS), replace=False)
        return [document[(main_topic[document] == topic) & (subjects.topic_of_token == topic)] for topic in topics]
    drawn = rng.choice(list(subjects.values()), len(SUBJECTS), replace=False)
    nouns = (words["word"].isin(subject.split()) & (words["kind"] == "topic") for subject in drawn)
    marked = [document[chosen.to_numpy()[word]] for chosen in nouns]
    return [documents[np.bincount(documents)[documents] >= 3] for documents in marked]


def plant(corpus, rng, kind, tokens, planted, subjects, even):
    """Plant one contrast for each subject, each on a side of its own, and describe it in `planted`.

    `common`: extra tokens of a common verb, within the subject. `one topic`: a new word used only there, a
    fifth as often on the other side. `one side`: a new word used anywhere, by one side only.
    """
    words, (document, word) = corpus.tagged.words, tokens_of(corpus)
    frequency = np.bincount(word, minlength=len(words))
    verbs = np.flatnonzero((words["pos"] == "VERB") & corpus.word_is_modelled)
    common = verbs[np.argsort(-frequency[verbs], kind="stable")[:COMMON_VERBS]]
    # A verb with next to no tokens serves as a new word, once those are gone.
    rare = verbs[np.argsort(frequency[verbs], kind="stable")[:COMMON_VERBS]]
    chosen = rng.choice(common if kind == "common" else rare, len(SUBJECTS), replace=False)
    keep = ~np.isin(word, chosen) | (kind == "common")
    documents, rows = [document[keep]], [word[keep]]
    for row, subject in zip(chosen, subject_tokens(corpus, rng, subjects), strict=True):
        beside = document if kind == "one side" else subject
        beside = np.unique(beside) if even else beside
        side, sides = rng.integers(2), corpus.tagged.community_of_document[beside]
        added = rng.choice(beside[sides == side], tokens)
        elsewhere = rng.choice(beside[sides != side], tokens // 5 if kind == "one topic" else 0)
        documents += [added, elsewhere]
        rows.append(np.full(len(added) + len(elsewhere), row))
        planted.append({"row": row, "community": "AB"[side], "documents": added})
    return with_tokens(corpus, np.concatenate(documents), np.concatenate(rows))


def recovered(corpus, options, split, kind, tokens, subjects):
    """A row for each contrast planted in one split."""
    planted = []
    model = trained_split(
        corpus, options, split, lambda halves, rng: plant(halves, rng, kind, tokens, planted, subjects, options.even)
    )
    findings, mixtures = find_contrasts(model).findings, model.reported.mixtures
    row_of_finding = findings["word_rows"].astype(int)
    others = (~row_of_finding.isin([contrast["row"] for contrast in planted])).sum()
    for contrast in planted:
        own = findings[row_of_finding == contrast["row"]]
        right = own[own["community"] == contrast["community"]]
        on_subject = mixtures[contrast["documents"]].mean(axis=0) > 2 * mixtures.mean(axis=0)
        placed = right[on_subject[right["topic"].to_numpy(int)]]
        yield {
            "word": kind,
            "tokens": tokens,
            "found": len(right) > 0,
            "under the subject": len(placed) > 0,
            "as a topic finding": (placed["kind"] == "topic").any(),
            "by subject": (right["scope"] == "subject").any(),
            "wrong community": len(own) - len(right),
            "other findings": others / len(planted),
        }


def study_power(corpus, options):
    designs = [("common", tokens) for tokens in (100, 100, 20, 40, 60, 80, 150, 200)]
    designs += [("one topic", 100), ("one side", 100)]
    if options.tokens:
        designs = [("common", options.tokens)] * 2
    subjects = LISTS.get(options.subjects)
    if options.subjects == "topics":
        subjects = trained_split(corpus, options, 1000, lambda halves, rng: halves).reported
    jobs = [(*design, subjects) for design in designs for _ in range(options.splits)]
    rows = pd.DataFrame(row for split, job in enumerate(jobs) for row in recovered(corpus, options, split, *job))
    groups = rows.groupby(["word", "tokens"])
    shares = groups[["found", "under the subject", "as a topic finding", "by subject"]].mean().map("{:.0%}".format)
    counts = groups[["wrong community", "other findings"]].sum().round().astype(int)
    return pd.concat([groups.size().rename("planted"), shares, counts], axis=1).reset_index()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=["splits", "power"])
    parser.add_argument("run")
    parser.add_argument("community", nargs="?", default="en")
    parser.add_argument("--splits", type=int, help="by default 20; for power, 4 for each design")
    parser.add_argument("--share", type=float, default=0.5)
    parser.add_argument("--subjects", choices=[*LISTS, "topics"], default="nouns")
    parser.add_argument("--even", action="store_true", help="give each of a subject's documents the same chance")
    parser.add_argument("--tokens", type=int, help="plant only this many tokens of common verbs, in twice the splits")
    parser.add_argument("--test", default="documents")
    parser.add_argument("--topics", type=int, default=30)
    parser.add_argument("--sweeps", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.splits = options.splits or (20 if options.study == "splits" else 4)
    table = (study_splits if options.study == "splits" else study_power)(Run(options.run).corpus(), options)
    for line in (table.columns, ["---"] * table.shape[1], *table.to_numpy()):
        print("| " + " | ".join(map(str, line)) + " |")


if __name__ == "__main__":
    main()
