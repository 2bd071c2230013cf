"""The same analysis on one community split in two, where no finding can be a difference between the communities."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from crossview.contrasts.analysis import find_contrasts
from crossview.contrasts.findings import stack
from crossview.contrasts.result import FINDING_LEVEL, Contrasts, check_test
from crossview.contrasts.splits import WAYS, split_corpus
from crossview.contrasts.stage import stop_words_of
from crossview.corpus.prepared import Corpus
from crossview.corpus.views import select_documents
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.progress import log
from crossview.storage import Run, write_csv
from crossview.storage.files import StrPath
from crossview.training import VARIANTS, fit
from crossview.training.seeds import with_usable_seeds

MAX_SPLITS = 1000
HISTOGRAM_BINS = 20
_COUNTS = ["topic_findings", "overall_findings", "family_findings"]


@dataclass(frozen=True, repr=False)
class Check:
    """What the analysis finds where there is nothing to find.

    Attributes:
        splits: A row a split: its `way`, its tests, its findings of each kind, and its share of p-values under 0.05.
        histogram: For each way, the p-values of its splits from `p_from` to `p_to`.
        findings: The false findings, words and families, with their `split` and `way`.
    """

    community: str
    test: str
    clustered: bool
    splits: pd.DataFrame
    histogram: pd.DataFrame
    findings: pd.DataFrame

    @property
    def failed_ways(self) -> list[str]:
        """A sound test gives a finding or two in about one split of twenty; an unsound one gives many, or often."""
        shares, failed = self.small_p_shares(), []
        for way, found in self.splits[_COUNTS].sum(axis=1).groupby(self.splits["way"], sort=False):
            often = found.any() and bdtrc((found > 0).sum() - 1, len(found), FINDING_LEVEL) < 0.01
            if often or found.mean() > 3 or shares[way] > 0.1:
                failed.append(way)
        return failed

    @property
    def verdict(self) -> str:
        """`passed`, `failed`, or `empty` if no split had enough evidence for a test."""
        return "failed" if self.failed_ways else "passed" if self.splits["tests"].any() else "empty"

    def small_p_shares(self) -> pd.Series:
        """Each way's share of p-values under 0.05; NaN where they are too few to tell."""
        counts = self.histogram.drop(columns=["p_from", "p_to"])
        return (counts.iloc[0] / counts.sum()).where(counts.sum() >= 200)

    def __repr__(self) -> str:
        found = self.splits[_COUNTS].sum(axis=1).groupby(self.splits["way"], sort=False).sum()
        ways = ", ".join(f"{way} {count:,}" for way, count in found.items())
        counts = f"{len(self.findings):,} findings from {self.splits['tests'].sum():,} tests"
        return f"Check {self.verdict}: {counts} on splits of {self.community} ({ways})"


def check(
    run: StrPath,
    *,
    community: str | None = None,
    ways: Iterable[str] = WAYS,
    splits: int = 1,
    share: float = 0.5,
    test: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Check:
    """Split one community in two, train and test with the run's settings, and write check.html and its tables.

    Args:
        community: By default the one with the most documents.
        ways: `random` deals documents or clusters, `source` whole outlets or authors, and `story` whole stories.
            `length` deals at random and joins one side's documents in fives.
        splits: How many times in each way. Each trains one chain afresh.
        share: The part of what is dealt that goes to the first side.
        test: By default the run's own.
    """
    from crossview.contrasts.check_page import check_page

    ways = list(dict.fromkeys([ways] if isinstance(ways, str) else ways))
    if not ways or not set(ways) <= set(WAYS):
        raise InputError(f"--way must be one of {', '.join(WAYS)}; not {', '.join(ways)}.")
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
    name = corpus.tagged.communities[number].name
    own = select_documents(corpus, (corpus.tagged.community_of_document == number) & corpus.document_is_modelled)
    for way in ways:
        for _ in range(splits):
            if (halves := split_corpus(own, way, share, rng)) is None:
                log.info("%s has too few groups for a %s split.", name, way)
                break
            log.info("A %s split: %d against %d documents.", way, *_sizes(halves))
            refitted = fit(halves, replace(with_usable_seeds(halves, settings), seed=int(rng.integers(2**32))), workers)
            results.append((way, find_contrasts(refitted, test=test, stop_words=stop_words_of(run), threads=threads)))
    if not results:
        raise InputError(f"{name} cannot be split: it has fewer than two documents, clusters or sources.")
    result = summarise_splits(name, results)

    record = {"community": name, "ways": ways, "splits": splits, "share": share, "test": test, "seed": seed}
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


def summarise_splits(community: str, results: list[tuple[str, Contrasts]]) -> Check:
    """Count the findings and p-values of the analyses of splits, each given with its way."""
    edges, rows, findings = np.arange(HISTOGRAM_BINS + 1) / HISTOGRAM_BINS, [], []
    histogram = dict.fromkeys((way for way, _ in results), np.zeros(HISTOGRAM_BINS, int))
    for split, (way, result) in enumerate(results, 1):
        counts, p = {name: result.summary[name] for name in ("tests", *_COUNTS)}, result.table["p"].to_numpy(float)
        rows.append({"split": split, "way": way, **counts, "p_under_05": (p < FINDING_LEVEL).sum() / max(len(p), 1)})
        histogram[way] = histogram[way] + np.histogram(p, edges)[0]
        findings += [table.assign(split=split, way=way) for table in (result.findings, result.family_findings)]
    first = results[0][1].summary
    return Check(
        community=community,
        test=first["test"],
        clustered=first["clustered"],
        splits=pd.DataFrame(rows),
        histogram=pd.DataFrame({"p_from": edges[:-1], "p_to": edges[1:], **histogram}),
        findings=stack(findings),
    )
