"""The words with which people name a column of text. They tell "Fruit" over "Pear" from "Apple" over "Pear"."""

import re

USUAL_NAME = re.compile(
    r"(?i)(\w*_|[a-z]+ )?(id|name|code|date|type|title|description|key|value|country|url|email|sku|category|status|"
    r"address)( line \d)?|(\w*_)?no\.?"
)
"""These few are never values. The words below may be."""
_WORDS = """
account action activity actor address agency agent airline airport album alias animal answer app applicant area article
artist asset assignee attendee attribute author bank book borough branch brand breed building business campaign
candidate capital car category channel character chore city class client club coach code college color colour column
comment company component contact continent contractor country county course currency customer data day definition
department dept description destination device director dish district division doctor document domain drink driver drug
email employee employer entity entry equipment event expense family feature feedback field file filename film firm
firstname flavor flavour folder food forename fruit fullname game gender gene genre grocery group guest handle hashtag
header hobby holiday hospital host hostname hotel id industry ingredient institution issue item job key keyword kind
label language lastname lead level link list location login make manager manufacturer market material meal member
merchant message metric model month movie name nationality nickname note object occupation office option organisation
organization origin owner package page part participant partner patient payee people person pet phrase place plant
platform player position priority product profession program project province publisher query question reason recipient
region rep resource response restaurant result review role room route salesperson school sector segment sentence service
shop site size skill sku song source speaker species sport staff state station status store street student subject
supplier surname symbol tag target task teacher team term territory text thing ticker title tool topic town type unit
university url user username value variable vegetable vehicle vendor venue volunteer warehouse website weekday word zone
after before chinese cons dutch english first french from german italian japanese last portuguese pros russian
spanish to what when where who
abteilung artikel bezeichnung farbe firma kategorie kunde kunden land mitarbeiter nachname namen ort produkt stadt
teilnehmer vorname wort catégorie couleur entreprise mot nom pays prénom produit société ville apellido categoría ciudad
cliente empresa nombre país palabra producto cidade nome produto città cognome paese prodotto naam plaats stad namn navn
nimi imię miasto nazwa nazwisko jméno název ad isim şehir город имя название наименование страна товар фамилия
"""
_KNOWN = {*_WORDS.split()}


def names_a_kind(cell: str) -> bool:
    """Whether its first or last word is one of those, in the singular or plural. A question is a name too."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold())
    forms = ((word, word[:-1], word[:-2], f"{word[:-3]}y") if word.endswith("s") else (word,) for word in words)
    known = [bool(_KNOWN.intersection(own)) for own in forms]
    return cell.endswith(("?", ":")) or any(known[:1] + known[-1:])
