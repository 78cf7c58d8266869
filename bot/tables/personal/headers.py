"""What a column's name says about whether it is personal. It imports nothing slow."""

import re
import unicodedata
from collections.abc import Iterable

EMAIL, PHONE, NAME, BIRTH = "email addresses", "phone numbers", "people's names", "birth dates"
NUMBER, ACCOUNT, ADDRESS, IP = "identity numbers", "card or bank numbers", "street addresses", "IP addresses"

_ROLE = (
    "employee|emp|staff|worker|person|customer|cust|client|patient|student|pupil|member|candidate|applicant|contact|"
    "manager|supervisor|owner|user|guest|passenger|tenant|respondent|recipient|holder|cardholder|driver|donor|parent|"
    "guardian|spouse|salesperson|sales rep|rep|assignee|requester|approver|buyer|billing|shipping|next of kin|"
    "player|athlete|rider|coach|teacher|instructor|doctor|physician|nurse|technician|volunteer|participant|attendee|"
    "mitarbeiter|kunde|employe|salarie|empleado|cliente|funcionario|medewerker"
)
_SAYS = {
    EMAIL: "e ?mail|mail|courriel|correo|邮箱|メール",
    PHONE: "(tele|cell|mobile|home|work)?phone|tel|mobile?|cell|fax|contact|msisdn|ruf ?nummer|"
    "whatsapp|telefo+n[eo]?|handy|movil|celular|电话|手机|電話",
    BIRTH: "dob|birth ?(date|day)|date of birth|born|geburts(datum|tag)|naissance|nacimiento|nascimento|nascita|"
    "geboortedatum|出生日期|生日|生年月日",
    ACCOUNT: "iban|(credit|debit) ?card|(card|cc|bank|account|acct) ?(number|no|num|nr)|bank ?account|kontonummer",
    NUMBER: "ssn|sin|nino|ni|nhs|bsn|cpf|dni|nie|pesel|aadhaa?r|personnummer|passport|social (security|insurance)|"
    "insurance ?(number|no)|national ?(insurance|id|identity)|(tax|taxpayer|personal) ?(id|number|no)|i?tin|"
    "id ?(card|number)|licen[cs]e ?(number|no)|driv(er ?s?|ing) ?licen[cs]e|"
    "codice fiscale|steuer ?id|sozialversicherungsnummer|securite sociale|身份证",
    IP: "ip",
    ADDRESS: "address\\d?|addr|street|adresse|anschrift|strasse|direccion|endereco|indirizzo|adres|住址|住所",
    NAME: f"(first|last|given|family|middle|maiden|full|legal|preferred|{_ROLE})( s)? ?names?|surname|forename|"
    "[fl]name|vorname|nachname|prenom|apellidos?|sobrenome|cognome|voornaam|achternaam|姓名|氏名",
}
_NUMBER = "(?:number|nummer|num|no|nr|id)"
_OFTEN_AMOUNTS = re.compile(r"\b(mobile?|cell|contact|ni|sin|tin|social (security|insurance)|national insurance|card)$")
_PATTERNS = {kind: re.compile(f"(?<![a-z])(?:{words}){_NUMBER}?(?![a-z])") for kind, words in _SAYS.items()}
_IS_ROLE = re.compile(f"(\\w+ )?({_ROLE})|\\w+ by|assigned to|person in charge|reports to")
_IS_ANY_NAME = re.compile("names?|nom|nombre|nome|naam")
_TRAIT = "age|gender|sex|salary|wage|pay|hired?|gehalt|salaire|salario|edad"
_OF_A_PERSON = re.compile(f"\\b({_TRAIT})\\b")
_OF_PEOPLE = re.compile(f"\\b({_ROLE}|{_TRAIT}|department|dept|job|abteilung)\\b")


def words_of(name: str) -> str:
    """The name in lower case, without accents, and with single spaces between its words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no"))
    plain = "".join(char for char in unicodedata.normalize("NFKD", spaced) if not "\u0300" <= char <= "\u036f")
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain).casefold()))


def kinds_named(name: str) -> list[str]:
    """The kinds of personal data that a column of this name may hold."""
    words = words_of(name)
    return [kind for kind, pattern in _PATTERNS.items() if pattern.search(words)]


def fewest_bare_digits(name: str, kind: str) -> int:
    """How many digits a whole number needs to be of the kind that the name says, and no amount.

    A name is about its last word, so `mobile revenue` holds amounts, and `mobile` may hold either.
    """
    words = re.sub(r"( (\d+|home|work|office|primary|secondary|main|other|alt|raw|clean))+$", "", words_of(name))
    if _OFTEN_AMOUNTS.search(words):
        return 12 if kind == ACCOUNT else 9
    rest = _PATTERNS[kind].split(words)[-1] or ""
    return 0 if re.fullmatch(f"( {_NUMBER})?", rest) else 10


def is_about_people(names: Iterable[str]) -> bool:
    """Whether a table with these columns seems to have a row for each person."""
    return any(
        _OF_PEOPLE.search(words_of(name)) or {EMAIL, PHONE, BIRTH, NUMBER} & {*kinds_named(name)} for name in names
    )


def names_each_person(name: str, others: Iterable[str]) -> bool:
    """Whether it is a bare `name` beside what only a person has, so that first names alone are enough."""
    is_bare = _IS_ANY_NAME.fullmatch(words_of(name))
    return bool(is_bare) and any(_OF_A_PERSON.search(words_of(one)) or BIRTH in kinds_named(one) for one in others)


def may_name_people(name: str, *, is_about_people: bool) -> bool:
    """Whether it is a name such as `manager`, which may head people as well as firms or codes."""
    words = words_of(name)
    return bool(_IS_ROLE.fullmatch(words) or (is_about_people and _IS_ANY_NAME.fullmatch(words)))
