"""Check 4: planted topics, perspectives and contrasts, through the product's own training and tests."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array

from crossview.contrasts import find_contrasts
from crossview.corpus import Corpus
from crossview.diagnostics.alignment import overlap, pair_topics
from crossview.training import Model, TrainSettings, fit
from crossview.validation.planted import LANGUAGES, plant, prepared
from crossview.validation.results import Check, Measure
from crossview.validation.subject import Subject, seeds

_RECOVERED = 0.7


def _train(subject: Subject, corpus: Corpus, topics: int, sweeps: int, random: np.random.Generator) -> Model:
    settings = TrainSettings(topics, sweeps, sampler=subject.sampler, seed=seeds(random, 1)[0])
    nouns = (corpus.tagged.words["kind"] == "topic").to_numpy()[corpus.tagged.word_of_token].sum()
    settings = settings.completed(nouns, len(corpus.document_is_modelled))
    assert settings.alpha is not None
    priors = subject.priors(settings.alpha, settings.beta, settings.perspective_beta)
    return fit(corpus, replace(settings, **priors._asdict()))


def _false_findings(subject: Subject, quick: bool, random: np.random.Generator) -> int:
    """In one language, the sides favour different topics and say the same about each. The model has too few topics."""
    topics, documents, sweeps = (12, 3000, 200) if quick else (30, 10_000, 500)
    corpus = prepared(plant(topics, documents, random, null=True))
    return len(find_contrasts(_train(subject, corpus, topics // 2, sweeps, random)).findings)


def check_recovery(subject: Subject, quick: bool, random: np.random.Generator) -> Check:
    topics, documents, sweeps = (12, 6000, 300) if quick else (30, 20_000, 1000)
    planted = plant(topics, documents, random)
    model = _train(subject, prepared(planted), topics, sweeps, random)
    corpus = model.corpus

    first, second = model.reported.word_counts
    is_noun = (corpus.tagged.words["kind"] == "topic").to_numpy()
    nouns, perspectives = (csr_array((first + second).T * own) for own in (is_noun, ~is_noun))
    found_topic, topic_overlap = pair_topics(planted.counts(0, planted.topics.topic), nouns)
    perspective_overlap = overlap(planted.counts(1, planted.topics.perspective), perspectives[found_topic])

    findings = find_contrasts(model).findings
    reported = set(zip(findings["word"], findings["community"], findings["topic"], strict=True))
    contrasts = [(f"verb{topic}", LANGUAGES[topic % 2], found_topic[topic]) for topic in range(topics)]
    found = np.array([contrast in reported for contrast in contrasts])
    false = len(reported - set(contrasts)) / max(len(reported), 1)

    case = f"{topics} topics, {len(corpus.tagged.word_of_token):,} tokens"
    measures = [
        Measure(
            case, f"share of topics with an overlap of {_RECOVERED}", (topic_overlap >= _RECOVERED).mean(), 0.6, True
        ),
        Measure(case, "median overlap of topics", np.median(topic_overlap), 0.85, at_least=True),
        Measure(case, "median overlap of perspectives", np.median(perspective_overlap), 0.85, at_least=True),
        Measure(case, "share of planted contrasts found", found.mean(), 0.6, at_least=True),
        Measure(case, "share of findings that are false", false, 0.25),
        Measure("unequal topic shares, no contrast", "false findings", _false_findings(subject, quick, random), 3),
    ]
    figure = Figure(figsize=(7, 3.2))
    axes, order = figure.subplots(), np.argsort(-topic_overlap)
    axes.plot(topic_overlap[order], "o", label="topic words")
    axes.plot(perspective_overlap[order], "s", markerfacecolor="none", label="perspective words")
    axes.plot(np.flatnonzero(found[order]), np.full(found.sum(), 0.05), "^", label="its contrast was found")
    axes.set(xlabel="planted topics, best recovered first", ylabel="overlap with the truth", ylim=(0, 1.03), xticks=[])
    figure.legend(loc="outside upper left", ncols=3)
    return Check(
        "Recovery",
        f"{documents:,} synthetic documents in two languages are trained on and tested with the default priors and "
        "test. In each topic one community uses one word five times as often as the other. A contrast is found if it "
        "is reported for the right word, community and topic, and any other finding is false. Any one chain may "
        "merge or split a few topics. In a second corpus, in one language, the communities favour different topics "
        "and say the same about each, and the model has half as many topics as it needs.",
        measures,
        figure,
        "Overlap is the share of their words' probability that a planted topic and its counterpart have in common.",
    )
