"""Spanish conjugation. Word frequencies show which stem a verb takes, so only the true irregulars are listed."""

import re

ACUTE = str.maketrans("aeiou", "áéíóú")
PLAIN = str.maketrans("áéíóú", "aeiou")
CLITICS = "se lo la le los las les me te nos os selo sela selos selas melo mela telo tela noslo sele"

# ending of the infinitive: first person | rest of the present | preterite stem | future stem. Compounds follow suit.
IRREGULAR = {
    "tener": "tengo|tienes tiene tienen|tuv|tendr",
    "venir": "vengo|vienes viene vienen|vin|vendr",
    "poner": "pongo||pus|pondr",
    "hacer": "hago||hic|har",
    "facer": "fago||fic|far",
    "decir": "digo|dices dice dicen|dij|dir",
    "traer": "traigo||traj|",
    "caer": "caigo|||",
    "salir": "salgo|||saldr",
    "valer": "valgo|||valdr",
    "ducir": "duzco||duj|",
    "querer": "quiero|quieres quiere quieren|quis|querr",
    "saber": "sepo||sup|sabr",
    "caber": "quepo||cup|cabr",
    "poder": "puedo|puedes puede pueden|pud|podr",
    "^andar": "ando||anduv|",
    "^oír": "oigo|oyes oye oyen||oir",
    "^estar": "esto|estás está están|estuv|",
    "^haber": "hayo|has ha han|hub|habr",
}
PARTICIPLES = {
    **{"poner": "puesto", "hacer": "hecho", "facer": "fecho", "decir": "dicho", "olver": "uelto", "brir": "bierto"},
    **{"scribir": "scrito", "morir": "muerto", "^romper": "roto", "^ver": "visto", "^prever": "previsto"},
}
WHOLE = {
    "ser": "soy eres es somos sois son era eras éramos eran fui fuiste fue fuimos fueron sea seas seamos sean fuera "
    "fueran fuese fuesen fuere seré serás será seremos serán sería serías seríamos serían",
    "ir": "voy vas va vamos vais van iba ibas íbamos iban vaya vayas vayamos vayan iré irás irá iremos irán iría "
    "iríamos irían",
    "dar": "doy das da damos dais dan daba dabas dábamos daban di diste dio dimos dieron dé des demos den diera "
    "dieran diese diesen daré darás dará daremos darán daría daríamos darían",
    "ver": "veo ves ve vemos veis ven veía veías veíamos veían vi viste vio vimos vieron vea veas veamos vean viera "
    "vieran viese veré verás verá veremos verán vería veríamos verían",
}
EXTRA = {
    **{"estar": "estoy esté estés estén", "haber": "he hemos hay", "saber": "sé", "hacer": "haz", "tener": "ten"},
    **{"poner": "pon", "prever": "prevé prevén preveía preveían prevea", "reír": "ríe ríen rió rieron"},
    **{"sonreír": "sonríe sonríen sonrió", "oler": "huele huelen"},
}
NEVER = {"sepo", "esto", "hayo", "este", "estes", "esten", "habemos"}
# Roughly what share of a verb's occurrences each person and tense takes.
PERSONS = (0.1, 0.04, 1.0, 0.12, 0.005, 0.4)
TENSES = {"present": 0.25, "subjunctive": 0.04, "preterite": 0.1, "imperfect": 0.02, "future": 0.02, "other": 0.006}


def conjugate(verb, frequency):
    """Yield (form, kind, expected share) with `kind` one of fin, inf, ger and part."""
    stem, is_ar = verb[:-2], verb.endswith("ar")
    gerund = stem + "ando" if is_ar else _attach(_weak_stem(verb, frequency), "iendo")
    gerund = {"ir": "yendo", "poder": "pudiendo"}.get(verb, gerund)
    for form, kind, share in ((verb, "inf", 0.25), (gerund, "ger", 0.03)):
        yield form, kind, share
        for clitic in CLITICS.split():
            stressed = kind == "ger" or len(clitic) > 3
            yield (_stress(form, -4 if kind == "ger" else -2) if stressed else form) + clitic, kind, 0.003
    regular = stem + ("ado" if is_ar else "ído" if stem.endswith(tuple("aeo")) else "ido")
    yield (
        next(
            (re.sub(f"{end}$", form, verb) for end, form in PARTICIPLES.items() if re.search(f"{end}$", verb)), regular
        ),
        "part",
        0.1,
    )
    for form in f"{WHOLE.get(verb, '')} {EXTRA.get(verb, '')}".split():
        yield form, "fin", 0.05
    if verb not in WHOLE:
        for tense, forms in _finite(verb, frequency):
            for form, share in zip(forms, PERSONS, strict=True):
                if form not in NEVER:
                    yield form, "fin", share * TENSES[tense]
            if tense in ("present", "subjunctive"):  # imperatives with a pronoun: dígame, cuéntanos
                vowels = [match.start() for match in re.finditer("[iu]?[aeo]|[iu]", forms[2])]
                if len(vowels) > 1:
                    at = vowels[-2] + (forms[2][vowels[-2] + 1] in "aeo")
                    yield from ((_stress(forms[2], at) + clitic, "fin", 0.0005) for clitic in CLITICS.split())


def _finite(verb, frequency):
    stem, is_ar = verb[:-2], verb.endswith("ar")
    weak, strong = _weak_stem(verb, frequency), _strong_stem(verb, frequency)
    first = _before_other_vowel(strong, is_ar) if not is_ar else strong
    present = [strong + end for end in (("as", "a", "an") if is_ar else ("es", "e", "en"))]
    plural = _before_other_vowel(stem if is_ar else weak + "y" * strong.endswith("uy"), is_ar)
    preterite, future = "", verb.translate(PLAIN)
    for ending, parts in IRREGULAR.items():
        if match := re.search(f"{ending}$", verb):
            prefix = verb[: match.start()]
            own_first, own_present, own_preterite, own_future = parts.split("|")
            first = prefix + own_first[:-1]
            plural = plural if verb in ("querer", "poder") else first
            present = [prefix + form for form in own_present.split()] or present
            preterite = own_preterite and prefix + own_preterite
            future = prefix + own_future if own_future else future
    yield (
        "present",
        [first + "o", *present[:2], verb[:-1] + "mos", stem + {"a": "áis", "e": "éis"}.get(verb[-2], "ís"), present[2]],
    )
    singular, vowel = (_before_other_vowel(strong, True), "e") if is_ar else (first, "a")
    ends = [singular + vowel + end for end in ("", "s", "")]
    yield "subjunctive", [*ends, plural + vowel + "mos", plural + vowel.translate(ACUTE) + "is", singular + vowel + "n"]
    yield "imperfect", _inflect(stem, "aba abas aba ábamos abais aban" if is_ar else "ía ías ía íamos íais ían")
    yield "future", _inflect(future, "é ás á emos éis án")
    yield "other", _inflect(future, "ía ías ía íamos íais ían")
    if preterite:
        past = _inflect(preterite, "e iste o imos isteis " + ("eron" if preterite.endswith("j") else "ieron"))
        past[2] = re.sub("co$", "zo", past[2])
    elif is_ar:
        past = [_before_other_vowel(stem, True) + "é", *_inflect(stem, "aste ó amos asteis aron")]
    else:
        past = [stem + "í", stem + "iste", _attach(weak, "ió"), stem + "imos", stem + "isteis", _attach(weak, "ieron")]
    yield "preterite", past
    base = past[5][:-3]
    for mood in ("ra", "se"):
        forms = _inflect(base + mood, "- s - mos is n")
        forms[3] = _stress(forms[3], len(base) - 1)
        yield "other", forms


def _inflect(stem, endings):
    return [stem + ending.strip("-") for ending in endings.split()]


def _stress(word, at):
    return word[:at] + word[at].translate(ACUTE) + word[at:][1:]


def _attach(stem, ending):
    """leyó, construyendo, tañendo"""
    if re.search("([aeo]|(?<![gq])u)$", stem):
        return stem + "y" + ending[1:]
    return stem + ending[stem.endswith(("ñ", "ll")) :]


def _change_last_vowel(stem, changes):
    match = re.search("[aeiou](?=[^aeiou]*$)", re.sub("(?<=[gq])u$", "", stem))
    return [stem[: match.start()] + new + stem[match.end() :] for new in changes.get(match[0], ())] if match else []


def _strong_stem(verb, frequency):
    """The stem under stress: piens-, cuent-, pid-, enví-, construy-."""
    stem = verb[:-2]
    if re.search("(?<![gq])uir$", verb):
        return stem + "y"
    changes = {"e": ["ie", "i"] if verb.endswith("ir") else ["ie"], "o": ["ue"], "i": ["í", "ie"], "u": ["ú"]}
    options = [stem, *_change_last_vowel(stem, changes), *(["jueg"] if verb == "jugar" else [])]
    return max(options, key=lambda option: frequency[option + ("an" if verb.endswith("ar") else "en")])


def _weak_stem(verb, frequency):
    """The stem before -iendo and -ió: pid-, durm-."""
    options = [verb[:-2], *(_change_last_vowel(verb[:-2], {"e": ["i"], "o": ["u"]}) if verb.endswith("ir") else [])]
    return max(options, key=lambda option: frequency[option + "iendo"] + frequency[option + "ió"])


def _before_other_vowel(stem, is_ar):
    """The spelling that keeps a stem's sound: busqu-e, llegu-e, conozc-a, elij-a."""
    changes = (
        (("gu", "gü"), ("c", "qu"), ("g", "gu"), ("z", "c"))
        if is_ar
        else (("(?<=[aeiou])c", "zc"), ("c", "z"), ("gu", "g"), ("g", "j"))
    )
    return next((re.sub(f"{old}$", new, stem) for old, new in changes if re.search(f"{old}$", stem)), stem)
