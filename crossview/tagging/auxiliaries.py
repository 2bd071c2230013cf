"""Lemmas that count as auxiliaries wherever they stand.

Treebanks disagree about copulas and modals: `can` is an auxiliary and `мочь` a verb. Left so, the modal would look
like a word that only one community uses. English `have` and `do` are not listed, because they are also the main
verbs that translate `tener` and `hacer`; the taggers tell the two uses apart.
"""

_LISTS = {
    "bg": "съм бъда мога трябва",
    "ca": "ser ésser estar haver poder",
    "cs": "být moci moct muset",
    "da": "være have blive kunne skulle ville måtte",
    "de": "sein haben werden können müssen sollen dürfen wollen mögen",
    "en": "be",
    "es": "ser estar haber poder deber",
    "fr": "être avoir pouvoir devoir",
    "gl": "ser estar haber poder deber",
    "it": "essere avere stare potere dovere",
    **dict.fromkeys(("nb", "no"), "være ha bli kunne skulle ville måtte"),
    "nl": "zijn hebben worden zullen kunnen moeten mogen",
    "pl": "być móc musieć",
    "pt": "ser estar ter haver poder dever",
    "ro": "fi avea putea trebui",
    "ru": "быть мочь смочь должен должный",
    "sk": "byť môcť musieť",
    "sl": "biti moči morati",
    "sv": "vara ha bli kunna skola måste",
    "uk": "бути могти",
}
AUXILIARIES = {language: frozenset(lemmas.split()) for language, lemmas in _LISTS.items()}
