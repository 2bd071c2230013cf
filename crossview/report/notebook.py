"""A model and its contrasts in a notebook. Notebooks may drop scripts and stylesheets, so these use neither."""

from crossview.contrasts.result import Contrasts
from crossview.pages import render_page
from crossview.report.wording import describe_classes, describe_communities
from crossview.training.model import Model

ROWS_SHOWN = 15
WORDS_SHOWN = 7
COMMUNITIES_SHOWN = 4


def model_html(model: Model) -> str:
    """The largest topics, with each community's share and first words."""
    table = model.topics[(model.topics["rank"] <= WORDS_SHOWN) & (model.topics["topic"] < ROWS_SHOWN)]
    return render_page(
        "crossview.report",
        "notebook_model.html",
        model=model,
        topics=model.summary.head(ROWS_SHOWN).to_dict("records"),
        words=table.groupby(["topic", "community", "kind"])["word"].agg(", ".join).to_dict(),
        communities=describe_communities(model.corpus.tagged)[:COMMUNITIES_SHOWN],
        classes=describe_classes(model.corpus.tagged),
    )


def contrasts_html(contrasts: Contrasts) -> str:
    """The first findings, as ratios with their intervals."""
    shown = contrasts.findings.head(ROWS_SHOWN)
    return render_page(
        "crossview.report", "notebook_contrasts.html", contrasts=contrasts, rows=shown.to_dict("records")
    )
