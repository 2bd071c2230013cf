"""An analysis in words, files and a page."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from crossview.behavioural import task
from crossview.pages import format_number, format_p, listing, p_clause, render_page
from crossview.reading.languages import language_name
from crossview.storage import output_folder, write_csv
from crossview.storage.files import StrPath

if TYPE_CHECKING:
    from crossview.behavioural.analysis import Analysis

SYNTHETIC = "These responses are synthetic: they were simulated, and no person gave them."


def results_paragraph(analysis: "Analysis") -> str:
    sentences = _formula_sentences(analysis) if analysis.rates is None else _task_sentences(analysis, analysis.rates)
    return " ".join([SYNTHETIC] * analysis.synthetic + sentences)


def _task_sentences(analysis: "Analysis", rates: pd.DataFrame) -> list[str]:
    people = analysis.trials.groupby("language")["participant"].nunique()
    groups = listing([f"{count:,} {language_name(language)} speakers" for language, count in people.items()])
    excluded = 0 if analysis.participants is None else int((~analysis.participants["included"]).sum())
    exclusion = f", after excluding {excluded:,} who did not give the required native language" if excluded else ""
    sentences = [f"We analysed the judgments of {groups}{exclusion}."]
    openings = ("When the sphere moved right and shrank", "When it moved left and grew")
    for opening, condition in zip(openings, task.CONFLICTS.values(), strict=True):
        shares = [
            f"{row.rate:.0%} for {language_name(row.language)} speakers [{row.lower:.0%}, {row.upper:.0%}]"
            for row in rates[rates["condition"] == condition].itertuples()
        ]
        sentences.append(f'{opening}, the share of "improved" was {listing(shares)}.')

    tests = analysis.wald.set_index(["model", "term"]).sort_index()
    test = tests.loc[("default", task.INTERACTION)]
    verdict = "differed" if test["p"] < 0.05 else "did not differ significantly"
    effects = [
        f"{format_number(row.odds_ratio)} for {language_name(row.level)} speakers "
        f"[{format_number(row.lower)}, {format_number(row.upper)}]"
        for row in analysis.simple_effects.query("model == 'default'").itertuples()
    ]
    sentences += [
        "We fitted a logit mixed model to these conflicting trials, with correlated random intercepts and size slopes "
        f"for participants. The effect of size, as against direction, {verdict} between the languages "
        f"(Type {'I' * analysis.wald_type} Wald {_chi_square(test)}).",
        f'The odds ratio of "improved" for a growing sphere against a shrinking one was {listing(effects)}.',
    ]
    if "paper" in analysis.fits and not analysis.trials["conflict"].all():
        paper = _chi_square(tests.loc[("paper", "language:size")])
        sentences.append(
            "A model of all trials with random intercepts alone, which can overstate the evidence, "
            f"gave {paper} for the language-by-size interaction."
        )
    return [*sentences, "Brackets hold 95% confidence intervals."]


def _formula_sentences(analysis: "Analysis") -> list[str]:
    fit = analysis.fits["formula"]
    model = fit.model
    groups = listing([f"{len(part.groups.categories):,} levels of {part.name}" for part in model.random])
    sentences = [
        f"We fitted the logit mixed model {model.formula_text} to {fit.nobs:,} responses from {groups}, by maximum "
        f'likelihood ({fit.method}). The outcome "{model.rows.success}" counts as 1, and "{model.rows.failure}" as 0.'
    ]
    tests = analysis.wald.query("df > 0 and term != 'Intercept'")
    for opening, rows in [
        ("were significant", tests[tests["p"] < 0.05]),
        ("were not significant", tests[tests["p"] >= 0.05]),
    ]:
        if len(rows):
            terms = listing([f"{row['term']} ({_chi_square(row)})" for _, row in rows.iterrows()])
            sentences.append(f"Type {'I' * analysis.wald_type} Wald tests {opening} for {terms}.")
    return sentences


def _chi_square(test: Any) -> str:
    return f"χ²({test['df']:.0f}) = {test['chisq']:.2f}, {p_clause(test['p'])}"


def write_analysis(analysis: "Analysis", output: StrPath) -> Path:
    from crossview.behavioural import figures

    names = ("coefficients", "wald", "simple_effects", "variances", "rates", "participants", "trials")
    with output_folder(output, "behaviour analyse") as folder:
        for name in names:
            if (table := getattr(analysis, name)) is not None and len(table):
                write_csv(table, folder / f"{name}.csv")
        if analysis.rates is None:
            svg = figures.save(figures.odds_figure(analysis.coefficients, analysis.synthetic), folder / "odds_ratios")
        else:
            svg = figures.save(figures.rates_figure(analysis.rates, analysis.synthetic), folder / "rates")
        summaries = [f"Model: {name}\n{fit.summary()}" for name, fit in analysis.fits.items()]
        text = "\n\n".join([analysis.paragraph, *analysis.notes, *summaries])
        (folder / "summary.txt").write_text(text + "\n", encoding="utf-8")
        formats = {"χ²": "{:.2f}", "p": format_p}
        context = {"analysis": analysis, "svg": svg, "models": task.MODELS, "shown": _for_page, "formats": formats}
        page = render_page("crossview.behavioural", "results.html", **context)
        (folder / "report.html").write_text(page, encoding="utf-8")
    return Path(output) / "report.html"


def _for_page(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """One model's rows, under headings for readers."""
    table = table[table["model"] == model].drop(columns="model")
    headings = {"chisq": "χ²", "se": "SE", "odds_ratio": "odds ratio", "lower": "95% from", "upper": "to"}
    return table.rename(columns=headings)
