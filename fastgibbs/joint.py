"""The joint move, which frees a topic word that its perspective words hold in place."""

import numpy as np

from fastgibbs.compiling import inlined
from fastgibbs.draw import BATCH, Counts, Weights, draw_alone, floats, recount
from fastgibbs.group import Group, Span, Tokens, add_topic_words, tokens_in
from fastgibbs.lanes import LANES, convert, lane, load, running_sum, store
from fastgibbs.streams import Stream, below, uniform


@inlined
def move_jointly(
    topical: Tokens,
    perspective: Tokens,
    span: Span,
    counts: Counts,
    first_row: int,
    group: Group,
    member: int,
    sums: Weights,
    stream: Stream,
) -> None:
    """Move one of a document's topic words together with the perspective words that point at it.

    In the model each perspective word picks a token and takes its topic, so given the topics it points at each of its
    topic's n tokens with probability 1 / n. This draws the pointers, and then the token's topic given them.
    """
    token = span[0, 0] + below(stream, span[0, 1] - span[0, 0])
    word, old, followers = topical.words[token], topical.topics[token], 0
    for follower in tokens_in(span, 1):
        if perspective.topics[follower] == old and uniform(stream) * group.topic_words[member, old] < 1:
            group.queue[followers] = follower
            followers += 1
            recount(counts, first_row + perspective.words[follower], old, -1)
    recount(counts, word, old, -1)
    group.perspective_words[member, old] -= followers
    add_topic_words(group, member, old, -1)

    _weigh_topics(perspective, counts, first_row, group, member, followers)
    new = draw_alone(counts, word, group.weights, BATCH, sums, stream)

    topical.topics[token] = new
    recount(counts, word, new, 1)
    group.perspective_words[member, new] += followers
    add_topic_words(group, member, new, 1)
    for index in range(followers):
        perspective.topics[group.queue[index]] = new
        recount(counts, first_row + perspective.words[group.queue[index]], new, 1)


@inlined
def _weigh_topics(
    perspective: Tokens, counts: Counts, first_row: int, group: Group, member: int, followers: int
) -> None:
    """Put (n + α) · p(followers | topic) in the spare row of the weights. The product needs float64's range."""
    products, width, scale = group.products, len(group.products), 1.0
    for k in range(0, width, LANES):
        store(products, k, convert(load(group.topic_words, (member, k)) + load(group.alphas, k), np.float64))
    for index in range(followers):
        word = perspective.words[group.queue[index]]
        row = first_row + word
        family = counts.family_of_row[row]
        # The followers enter the counts one after another.
        prior, mass = counts.prior_of_row[row], counts.mass_of_family[family] + np.float32(index)
        for earlier in range(index):
            prior += np.float32(perspective.words[group.queue[earlier]] == word)
        total = convert(0, np.float64)
        for k in range(0, width, LANES):
            probability = (floats(counts.table, row, k) + prior) / (floats(counts.totals, family, k) + mass)
            product = load(products, k) * scale * convert(probability, np.float64)
            store(products, k, product)
            total = total + product
        scale = 1 / lane(running_sum(total), LANES - 1)
    for k in range(0, width, LANES):
        store(group.weights, (BATCH, k), convert(load(products, k) * scale, np.float32))
