"""The `infer` variants from end to end."""

import pytest

from crossview.corpus import prepare
from crossview.storage import Run
from crossview.training import train


@pytest.mark.parametrize("unmatched", ["include", "relegate"])
def test_a_scrambled_fifth_of_the_dictionary_is_restored_and_goes_back_in(synthetic, tmp_path, unmatched):
    inputs, run = synthetic(scrambled=48), Run(tmp_path / "run")
    prepare(output=run.path, **inputs)
    train(run, topics=8, sweeps=200, variant=f"single-infer-{unmatched}", threads=1)
    learned = set(run.table("matches")[["en", "es"]].itertuples(index=False, name=None))
    tokens = run.table("vocabulary").set_index("word")["tokens"]
    frequent = [word for word in range(240) if min(tokens.get(f"na{word}", 0), tokens.get(f"nb{word}", 0)) >= 100]
    restored = [(f"na{word}", f"nb{word}") in learned for word in frequent if word < 48]
    assert len(restored) >= 10 and sum(restored) >= 0.8 * len(restored)
    assert all((f"na{word}", f"nb{word}") in learned for word in frequent if word >= 48)

    changes = run.table("match_changes")
    made, broken = (changes[changes["change"] == change] for change in ("made", "broken"))
    assert len(made) >= sum(restored) and not made["in_dictionary"].any() and broken["in_dictionary"].all()

    again = prepare(output=tmp_path / "again", **inputs | {"dictionaries": [run.file("matches.csv")]})
    words = again.tagged.words["word"].to_numpy()
    assert set(zip(words[again.translations["first"]], words[again.translations["second"]], strict=True)) == learned


def test_the_paper_s_weights_match_most_words_though_half_are_unlisted(synthetic, tmp_path):
    inputs, run = synthetic(documents=100), Run(tmp_path / "run")
    prepare(output=run.path, **inputs | {"dictionaries": [inputs["dictionaries"][0][::2]]})
    train(run, topics=8, sweeps=20, variant="single-infer-include", preset="paper", match_at=[10], threads=1)
    nouns = run.table("vocabulary").query("kind == 'topic'")["language"].value_counts()
    assert len(run.table("matches")) > 0.75 * nouns.min()
