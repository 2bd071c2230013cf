"""An analysis in words, files and a page."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from crossview.behavioural import task
from crossview.behavioural.columns import SUCCESSES
from crossview.behavioural.participants import NOT_NATIVE, TOOK_PART_BEFORE, optional
from crossview.pages import format_number, format_p, listing, p_clause, render_page
from crossview.reading.languages import language_name
from crossview.storage import output_folder, write_csv
from crossview.storage.files import StrPath

if TYPE_CHECKING:
    from crossview.behavioural.analysis import Analysis


def results_paragraph(analysis: "Analysis") -> str:
    sentences = _formula_sentences(analysis) if analysis.rates is None else _task_sentences(analysis, analysis.rates)
    if analysis.synthetic_participants == analysis.analysed_participants:
        sentences.insert(0, "These responses are synthetic: they were simulated, and no person gave them.")
    elif analysis.synthetic:
        counts = (
            f"{analysis.analysed_participants:,} participants, {analysis.synthetic_participants:,} of them synthetic"
        )
        sentences.insert(0, f"These results mix people's responses with simulated ones: there are {counts}.")
    return " ".join(sentences)


def _synthetic_label(analysis: "Analysis") -> str:
    partly = analysis.synthetic_participants < analysis.analysed_participants
    return ("partly " * partly + "synthetic data") * analysis.synthetic


def _counted_answer(analysis: "Analysis") -> str:
    """The answer that counts as 1, in the participants' words if the files have them."""
    if analysis.wording is not None and len(analysis.wording):
        return " or ".join(f'"{answer}"' for answer in analysis.wording["one"].unique())
    if analysis.success[0].isalpha() and analysis.success.casefold() not in SUCCESSES:
        return f'"{analysis.success}"'
    positive = analysis.success != "0"
    if optional(analysis.trials, "study").notna().any():  # from a page whose wording may have been edited
        return "the positive answer" if positive else "the negative answer"
    return '"improved"' if positive else '"worsened"'


def _question_sentences(analysis: "Analysis") -> list[str]:
    if analysis.wording is None or analysis.wording.empty:
        return []
    asked = analysis.wording.drop_duplicates(["language", "question"]).itertuples()
    questions = listing(f'"{row.question}" in {language_name(row.language)}' for row in asked)
    return [f"The question was {questions}."]


def _task_sentences(analysis: "Analysis", rates: pd.DataFrame) -> list[str]:
    people = analysis.trials.groupby("language")["participant"].nunique()
    groups = listing([f"{count:,} {language_name(language)} speakers" for language, count in people.items()])
    reasons = Counter(() if analysis.participants is None else analysis.participants["reason"])
    phrases = {
        NOT_NATIVE: "who did not give the required native language",
        TOOK_PART_BEFORE: f"repeated sitting{'s' * (reasons[TOOK_PART_BEFORE] > 1)}",
    }
    excluded = listing(f"{reasons[reason]:,} {phrase}" for reason, phrase in phrases.items() if reasons[reason])
    sentences = [f"We analysed the judgments of {groups}{f', after excluding {excluded}' if excluded else ''}."]
    sentences += _question_sentences(analysis)
    answer = _counted_answer(analysis)
    openings = ("When the sphere moved right and shrank", "When it moved left and grew")
    for opening, condition in zip(openings, task.CONFLICTS.values(), strict=True):
        shares = [
            f"{row.rate:.0%} for {language_name(row.language)} speakers [{row.lower:.0%}, {row.upper:.0%}]"
            for row in rates[rates["condition"] == condition].itertuples()
        ]
        sentences.append(f"{opening}, the share of {answer} was {listing(shares)}.")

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
        f"The odds ratio of {answer} for a growing sphere against a shrinking one was {listing(effects)}.",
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
        f"We fitted the logit mixed model {model.formula_text} to {model.rows.trials.sum():,.0f} responses "
        f"from {groups}, by maximum likelihood ({fit.method})."
    ]
    if asked := _question_sentences(analysis):
        sentences += [*asked, f"The answer {_counted_answer(analysis)} counts as 1."]
    elif not model.terms.counts:
        sentences.append(f'The outcome "{model.rows.success}" counts as 1, and "{model.rows.failure}" as 0.')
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
    label = _synthetic_label(analysis)
    with output_folder(output, "behaviour analyse") as folder:
        for name in names:
            if (table := getattr(analysis, name)) is not None and len(table):
                write_csv(table, folder / f"{name}.csv")
        if analysis.rates is None:
            svg = figures.save(figures.odds_figure(analysis.coefficients, label), folder / "odds_ratios")
        else:
            svg = figures.save(figures.rates_figure(analysis.rates, _counted_answer(analysis), label), folder / "rates")
        summaries = [f"Model: {name}\n{fit.summary()}" for name, fit in analysis.fits.items()]
        text = "\n\n".join([analysis.paragraph, *analysis.notes, *summaries])
        (folder / "summary.txt").write_text(text + "\n", encoding="utf-8")
        formats = {"χ²": "{:.2f}", "p": format_p}
        context = {"analysis": analysis, "svg": svg, "models": task.MODELS, "shown": _for_page, "formats": formats}
        page = render_page("crossview.behavioural", "results.html", synthetic=label, **context)
        (folder / "report.html").write_text(page, encoding="utf-8")
    return Path(output) / "report.html"


def _for_page(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """One model's rows, under headings for readers."""
    table = table[table["model"] == model].drop(columns="model")
    table = table[sorted(table.columns, key=lambda name: name in ("odds_ratio", "lower", "upper"))]
    headings = {"chisq": "χ²", "se": "SE", "odds_ratio": "odds ratio", "lower": "95% from", "upper": "to"}
    return table.rename(columns=headings)
