"""A methods paragraph from a run's own records, and the works that it cites."""

from collections.abc import Mapping
from typing import Any

from crossview.pages import render_page
from crossview.reading.languages import language_name
from crossview.report.labels import HIDDEN, Labels
from crossview.report.overview import cleaning_steps, dictionary_names, encoder_name, ratios_are_relative
from crossview.report.wording import describe_classes, describe_communities
from crossview.storage import Run
from crossview.training.model import Model

COMMUNITIES_NAMED = 8

# A work is listed when the paragraph holds its key.
_REFERENCES = {
    "Bell and McCaffrey": "Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology, 28(2), 169–181.",
    "Benjamini and Hochberg": "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B, 57(1), 289–300.",
    "Deerwester et al.": "Deerwester, S., Dumais, S. T., Furnas, G. W., Landauer, T. K. and Harshman, R. (1990). "
    "Indexing by latent semantic analysis. Journal of the American Society for Information Science, 41(6), 391–407.",
    "Griffiths and Steyvers": "Griffiths, T. L. and Steyvers, M. (2004). Finding scientific topics. Proceedings of the "
    "National Academy of Sciences, 101(suppl. 1), 5228–5235.",
    "Gutiérrez et al.": "Gutiérrez, E. D., Shutova, E., Lichtenstein, P., de Melo, G. and Gilardi, L. (2016). "
    "Detecting cross-cultural differences using a multilingual topic model. Transactions of the Association for "
    "Computational Linguistics, 4, 47–60.",
    "Li et al.": "Li, F., Morgan, K. L. and Zaslavsky, A. M. (2018). Balancing covariates via propensity score "
    "weighting. Journal of the American Statistical Association, 113(521), 390–400.",
    "Liu and Xie": "Liu, Y. and Xie, J. (2020). Cauchy combination test: a powerful test with analytic p-value "
    "calculation under arbitrary dependency structures. Journal of the American Statistical Association, 115(529), "
    "393–402.",
    "Honnibal et al.": "Honnibal, M., Montani, I., Van Landeghem, S. and Boyd, A. (2020). spaCy: industrial-strength "
    "natural language processing in Python. doi:10.5281/zenodo.1212303.",
}


def write_methods(run: Run, model: Model, summary: Mapping[str, Any], labels: Labels) -> tuple[str, list[str]]:
    """The paragraph and its references."""
    prepared, trained = run.record("prepare"), run.record("train")
    communities = prepared["communities"]
    titles = [community["title"] for community in describe_communities(model.corpus.tagged)]
    sizes = (f"{title}: {row['modelled']:,}" for title, row in zip(titles, communities, strict=False))
    text = render_page(
        "crossview.report",
        "methods.txt",
        synthetic=run.has("demo"),
        prepared=prepared,
        sizes="; ".join(sizes) if len(communities) <= COMMUNITIES_NAMED else "",
        languages=[language_name(code) for code in model.corpus.tagged.languages],
        classes=describe_classes(model.corpus.tagged),
        dictionaries=dictionary_names(run),
        encoder=encoder_name(run),
        # The documents that were left out have a sentence of their own.
        cleaning=[step for step in cleaning_steps(prepared).values() if not step.startswith("left out")],
        relative=ratios_are_relative(summary),
        corrected=bool(run.record("contrasts").get("corrections")),
        merged=list(map(len, labels.merges)),
        hidden=labels.given.count(HIDDEN),
        settings=model.settings,
        version=trained["versions"]["crossview"],
        summary=summary,
        shards=trained.get("shards", model.settings.shards),
    )
    paragraph = " ".join(text.split())
    return paragraph, [reference for key, reference in _REFERENCES.items() if key in paragraph]
