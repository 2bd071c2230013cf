"""The same analysis on one community split at random, where every finding is false."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from crossview.contrasts.analysis import find_contrasts
from crossview.contrasts.result import FINDING_LEVEL, P_VALUES, Contrasts, check_test
from crossview.contrasts.stage import stop_words_of
from crossview.corpus.prepared import Corpus
from crossview.corpus.views import relabel_communities, select_documents
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.progress import log
from crossview.storage import Run, write_csv
from crossview.storage.files import StrPath
from crossview.training import VARIANTS, fit

MAX_SPLITS = 1000
HISTOGRAM_BINS = 20


@dataclass(frozen=True, repr=False)
class Check:
    """What the analysis finds where there is nothing to find.

    Attributes:
        splits: A row a split: its tests, its findings of each kind, and each test's share of p-values under 0.05.
        histogram: For each test, the p-values of all splits from `p_from` to `p_to`.
        findings: The false findings, with their `split`.
    """

    community: str
    test: str
    clustered: bool
    splits: pd.DataFrame
    histogram: pd.DataFrame
    findings: pd.DataFrame

    @property
    def verdict(self) -> str:
        """`passed`, `failed`, or `empty` if no split had enough evidence for a test."""
        if not self.splits["tests"].any():
            return "empty"
        # A sound test gives a finding or two in about one split of twenty; an unsound one gives many, or often.
        found = self.splits["topic_findings"] + self.splits["overall_findings"]
        often = found.any() and bdtrc((found > 0).sum() - 1, len(found), FINDING_LEVEL) < 0.01
        return "failed" if often or found.mean() > 3 or (self.small_p_shares() > 0.1).any() else "passed"

    def small_p_shares(self) -> pd.Series:
        """Each test's share of p-values under 0.05, over all splits; NaN where they are too few to tell."""
        counts = self.histogram.drop(columns=["p_from", "p_to"])
        return (counts.iloc[0] / counts.sum()).where(counts.sum() >= 200)

    def __repr__(self) -> str:
        shares = "".join(
            f"; {share:.1%} of {name} under 0.05" for name, share in self.small_p_shares().dropna().items()
        )
        splits = "a random split" if len(self.splits) == 1 else f"{len(self.splits)} random splits"
        counts = f"{len(self.findings):,} findings from {self.splits['tests'].sum():,} tests"
        return f"Check {self.verdict}: {counts} on {splits} of {self.community}{shares}"


def check(
    run: StrPath,
    *,
    community: str | None = None,
    splits: int = 1,
    share: float = 0.5,
    test: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Check:
    """Split one community at random, train and test with the run's settings, and write check.html and its tables.

    Args:
        community: By default the one with the most documents.
        splits: How many times. Each trains one chain afresh.
        share: The part of the documents, or of the clusters if the run has them, that goes to the first side.
        test: By default the run's own.
    """
    from crossview.contrasts.check_page import check_page

    if not 1 <= splits <= MAX_SPLITS:
        raise InputError(f"--splits must be from 1 to {MAX_SPLITS:,}, not {splits}.")
    if not 0 < share < 1:
        raise InputError(f"--share must be between 0 and 1, as in 0.2; not {share}.")
    if seed < 0:
        raise InputError(f"--seed must not be negative, as {seed} is.")
    run, workers = Run(run), Workers(threads)
    test = test or (run.record("contrasts")["summary"]["test"] if run.has("contrasts") else "documents")
    check_test(test)
    model = run.model()
    # One community has one language, so there are no words to match.
    corpus, settings = model.corpus, replace(model.settings, chains=1, variant=VARIANTS[0], match_at=None)
    del model
    number, rng, results = _choose_community(corpus, community), np.random.default_rng(seed), []
    for split in range(splits):
        halves = random_split(corpus, number, share, rng)
        log.info(f"Split {split + 1} of {splits}: {' against '.join(map(str, _sizes(halves)))} documents.")
        refitted = fit(halves, replace(settings, seed=int(rng.integers(2**32))), workers)
        results.append(find_contrasts(refitted, test=test, stop_words=stop_words_of(run), threads=threads))
    result = summarise_splits(corpus.tagged.communities[number].name, results)

    record = {"community": result.community, "splits": splits, "share": share, "test": test, "seed": seed}
    with run.stage("check", record | {"findings": len(result.findings), "verdict": result.verdict}) as folder:
        write_csv(result.splits, folder / "check.csv")
        write_csv(result.histogram, folder / "check_histogram.csv")
        write_csv(result.findings, folder / "check_findings.csv")
        (folder / "check.html").write_text(check_page(result, settings), encoding="utf-8")
    log.info("%r. See %s", result, run.path / "check.html")
    return result


def _sizes(corpus: Corpus) -> np.ndarray:
    tagged = corpus.tagged
    return np.bincount(tagged.community_of_document[corpus.document_is_modelled], minlength=len(tagged.communities))


def _choose_community(corpus: Corpus, name: str | None) -> int:
    names = [community.name for community in corpus.tagged.communities]
    if name is not None and name not in names:
        raise InputError(f"There is no community {name!r}. Choose from: {', '.join(names)}.")
    return int(_sizes(corpus).argmax()) if name is None else names.index(name)


def random_split(corpus: Corpus, community: int, share: float, rng: np.random.Generator) -> Corpus:
    """One community's modelled documents, dealt at random to the communities `A` and `B`. Clusters stay whole."""
    name = corpus.tagged.communities[community].name
    own = select_documents(corpus, (corpus.tagged.community_of_document == community) & corpus.document_is_modelled)
    units = np.arange(len(own.document_is_modelled)) if own.cluster_of_document is None else own.cluster_of_document
    count = int(units.max(initial=-1)) + 1
    if count < 2:
        kind = "documents" if own.cluster_of_document is None else "clusters"
        raise InputError(f"{name} cannot be split: it has fewer than two {kind}.")
    in_first = np.clip(round(share * count), 1, count - 1)
    return relabel_communities(own, ["A", "B"], (rng.permutation(count) >= in_first)[units])


def summarise_splits(community: str, results: list[Contrasts]) -> Check:
    """Count the findings and p-values of analyses of random splits."""
    first = results[0].summary
    tests = [f"p_{name}" for name in P_VALUES] if first["test"] == "documents" else ["p"]
    counts = ("tests", "topic_findings", "overall_findings")
    rows = [
        {"split": split, **{name: result.summary[name] for name in counts}}
        | {f"{name}_under_05": (result.table[name].dropna() < FINDING_LEVEL).mean() for name in tests}
        for split, result in enumerate(results, 1)
    ]
    edges = np.arange(HISTOGRAM_BINS + 1) / HISTOGRAM_BINS
    histogram = {name: sum(np.histogram(result.table[name].dropna(), edges)[0] for result in results) for name in tests}
    findings = pd.concat([result.findings.assign(split=split) for split, result in enumerate(results, 1)])
    return Check(
        community=community,
        test=first["test"],
        clustered=first["clustered"],
        splits=pd.DataFrame(rows),
        histogram=pd.DataFrame({"p_from": edges[:-1], "p_to": edges[1:], **histogram}),
        findings=findings.reset_index(drop=True),
    )
