"""The model. Topic k, document d, community g and language l:

φ_k ~ Dirichlet(β + s_k) over concepts    θ_d ~ Dirichlet(α)
ψ_gk ~ Dirichlet(β°) over perspective words

topic word:        z ~ θ_d,  c ~ φ_z,  and the word is that of c in the document's language
perspective word:  x ~ n_d / N_d, the shares of the document's z values,  and the word ~ ψ_gx

The seed counts s_k are 0 unless the topic is seeded.

Under RELEGATE a topic word comes instead, with probability σ_l ~ Beta(1, 1), from a background
b_l ~ Dirichlet(β) over the words that are in no concept.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import NDArray

from crossview.models.design import Design, Integers, Words


def declare(design: Design, words: Words | None = None, *, sum_out_x: bool = False) -> pm.Model:
    """The generative model, conditioned on `words` if they are given. It is meant for hundreds of tokens.

    Its variables are `theta`, `phi`, `psi_<community>`, `z`, `x`, `topic_words_<language>` and
    `perspective_words_<community>`, and under RELEGATE `switch_<language>` and `background_<language>`.

    A concept with no word in a language shows a null there, numbered after the language's last word. Real text holds
    no nulls, so conditioning on it also conditions on their absence.

    Args:
        sum_out_x: Leave out `x`; the model of everything else is the same. Use it for `pymc.sample`, which moves one
            variable at a time and so could never take a document's only z away from the x that follow it.
    """
    document, observed = design.document_of_token, _observations(design, words) if words else {}
    coords = {
        "topic": range(design.topics),
        "concept": range(len(design.concepts)),
        "document": range(len(design.topic_lengths)),
        "topic_token": range(len(document.topic)),
        "perspective_token": range(len(document.perspective)),
    }
    one_hot = pt.constant(np.eye(design.topics))

    with pm.Model(coords=coords) as model:
        phi = _dirichlet("phi", design.beta + design.seed_table, "topic", "concept")
        theta = _dirichlet("theta", design.alpha, "document", "topic")
        z = pm.Categorical("z", theta[document.topic], dims="topic_token")

        for language, tokens in _tokens_by(design.language_of_token.topic).items():
            # Multiplying by a table of which word each concept shows sums over c.
            word_given_topic = phi @ _shows(design, language, [concept[language] for concept in design.concepts])
            if relegated := design.relegated(language):
                model.add_coord(f"relegated_word_{language}", relegated)
                switch = pm.Beta(f"switch_{language}", 1, 1)
                background = _dirichlet(f"background_{language}", design.beta, f"relegated_word_{language}")
                word_in_background = background @ _shows(design, language, relegated)
                word_given_topic = (1 - switch) * word_given_topic + switch * word_in_background
            _emit(f"topic_words_{language}", word_given_topic[z[tokens]], tokens, observed)

        is_in_document = document.perspective[:, None] == document.topic
        shares = (is_in_document / is_in_document.sum(axis=1, keepdims=True)) @ one_hot[z]
        topic_weights = shares if sum_out_x else one_hot[pm.Categorical("x", shares, dims="perspective_token")]

        for community, tokens in _tokens_by(design.community_of_token.perspective).items():
            language = design.language_of_community[community]
            model.add_coord(f"perspective_word_{language}", range(design.perspective_vocabulary[language]))
            psi = _dirichlet(f"psi_{community}", design.perspective_beta, "topic", f"perspective_word_{language}")
            _emit(f"perspective_words_{community}", topic_weights[tokens] @ psi, tokens, observed)
    return model


def tokens_of_variables(design: Design) -> dict[str, tuple[int, Integers]]:
    """For each variable that holds words, their kind (an index into `Words`) and their tokens."""
    owners = {"topic": design.language_of_token.topic, "perspective": design.community_of_token.perspective}
    return {
        f"{name}_words_{owner}": (kind, tokens)
        for kind, name in enumerate(Words._fields)
        for owner, tokens in _tokens_by(owners[name]).items()
    }


def _observations(design: Design, words: Words) -> dict[str, Integers]:
    """The words under the names of their variables."""
    return {name: np.asarray(words[kind])[tokens] for name, (kind, tokens) in tokens_of_variables(design).items()}


def _dirichlet(name: str, concentration: float | NDArray[np.floating], *dims: str) -> pt.TensorVariable:
    shape = [len(pm.modelcontext(None).coords[dim]) for dim in dims]
    if shape[-1] == 1:
        return pt.ones(shape)
    return pm.Dirichlet(name, np.full(shape, concentration), dims=dims)


def _emit(name: str, probabilities: pt.TensorVariable, tokens: Integers, observed: dict[str, Integers]) -> None:
    pm.modelcontext(None).add_coord(f"{name}_token", tokens)
    pm.Categorical(name, probabilities, observed=observed.get(name), dims=f"{name}_token")


def _shows(design: Design, language: int, words: list[int]) -> NDArray[np.float64]:
    """A row for each of `words`, with a 1 in its column. NO_WORD takes the last column, which is the null's."""
    return np.eye(design.topic_vocabulary[language] + 1)[words]


def _tokens_by(owner_of_token: Integers) -> dict[int, Integers]:
    return {int(owner): np.flatnonzero(owner_of_token == owner) for owner in np.unique(owner_of_token)}
