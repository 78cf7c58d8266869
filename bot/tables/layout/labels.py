"""The words with which people mark a row as a total, a statistic or a balance."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.grid import TEXT, Grid, Mask, mask, matches
from bot.tables.layout.sums import is_numeric, is_serial, known_floats

_WORDS = (
    "(?:grand |sub[- ]?)?totals?|sum|summe|gesamt(?:summe|ergebnis|betrag|kosten|umsatz|ausgaben|einnahmen)?|insgesamt|"
    "zwischensumme|sous-total|totale|yhteensä|összesen|i alt|kokku|kopā|iš viso|spolu|ukupno|skupaj|jumlah|tổng cộng|"
    "σύνολο|общо|разом|усього|รวม|"
    "totaal|totales|totalt|summa|suma|razem|celkem|toplam|итого?|всего|합계|총계|소계|الإجمالي|المجموع"
)
TOTAL_LABEL = (
    rf"(?:{_WORDS})(?:[ :(].{{0,80}})?|.{{0,60}} \(?(?:{_WORDS})[:)]?|.{{0,8}}[合总小總総][计計].{{0,4}}|all|overall"
)
ONLY_TOTAL = rf"(?:{_WORDS})(?::.*)?|[合总小總総][计計]"
"""A label that is not also the start of a name, as "Total Recall" is."""
WHOLE_LABEL = r"all (?:[a-np-z]|o[^t])[a-z ]{1,30}s|world(?:wide)?|global|welt|monde|mundo"
"""Not "All others". Arrow's patterns cannot look ahead."""
FORWARD_LABEL = r"(?:balance )?(?:brought|carried) forward|balance (?:forward|[bc]/[fd])"
ONLY_BALANCE = (
    r"(?:opening|closing|beginning|starting|ending|previous) balance\b.{0,25}|"
    rf"(?:opening|closing) (?:stock|inventory)|{FORWARD_LABEL}|"
    r"(?:anfangs|end|schluss)saldo|saldo (?:anterior|ini[cz]iale?|finale?)|(?:ancien|nouveau) solde|期[初末]余额"
)
"""A label that is not also a name, as "New Balance" is."""
BALANCE_LABEL = rf"{ONLY_BALANCE}|new balance\b.{{0,25}}|s ?a ?l ?d ?o"
PROFIT_LABEL = r"(?:net|gross|operating) (?:profit|income|loss|result|earnings)\b.{0,30}|ebit(?:da)?"
RESULT_LABEL = (
    rf"{PROFIT_LABEL}|net(?:to)?\b.{{0,40}}|amount due|.{{0,6}}利[润益].{{0,4}}|"
    r"(?:.{0,30} )?\(?(?:profit|loss|surplus|deficit|"
    r"margin|remaining|left ?over|difference|variance|abweichung|differenz|écart|balance|\S*gewinn|\S*ergebnis|"
    r"verlust|résultat|bénéfice|resultado|beneficio|lucro|utile|winst|"
    r"\S*überschuss|\S*resultaa?t|risultato|ganancia|utilidad|\S*tulos|\S*voitto|wynik|zysk|zisk|прибыль|\S*이익|"
    r"contribution|take[ -]home)(?:[ :/()].{0,40})?"
)
"""A row that may be one figure less others. Only the arithmetic can tell."""
PER_SHARE = r"(?:.{0,40} )?(?:per (?:\w+ )?share|eps|je aktie|par action|por acción)\b.{0,40}"
"""A statement's result over the number of its shares. It is in no sum, and not in the statement's thousands."""
EQUITY_LABEL = r"(?:.{0,20} )?equity|eigenkapital|eigen vermogen|capitaux propres|patrim[oô]nio.{0,10}"
"""It is the assets less the debts, and yet an item of its own."""
PART_LABEL = (
    r"\W{0,3}(?:o(?:f which|/w)|thereof|(?-i:davon|dont)|darunter|"
    r"di cui|waarvan|de l[oa]s cuales|в том числе)(?:[ :,].*)?"
)
AGAIN_LABEL = r"(?:represented|financed) by\W*"
"""It heads rows that give the total above it again, in other parts."""
CHARGE_LABEL = (
    r"(?:.{0,30}[ (])?(?:tax(?:es)?|vat|[cisu]?gst|hst|tva|iva|btw|mwst|ust|moms|ндс|ppn|shipping|delivery|freight|"
    r"postage|handling|discount|rabatt|remise|descuento|tip|deposit|paid|payments?|due|round\w*)(?:\W.{0,40})?"
    r"|.*\d ?%.{0,9}"
)
"""What a bill adds to its items, or takes off."""
BALANCE_NAME = re.compile(r"(?i)balance|saldo|solde|kontostand")
"""In the name of a column."""
SUMMARY = re.compile(f"(?i){TOTAL_LABEL}|{BALANCE_LABEL}")
_FEW_TEXTS = 100
EVERY_ROW = 50_000
"""Up to this many rows, each is searched."""
_FIRST_ROWS, _FIRST_COLUMNS, _LAST_COLUMNS = 1000, 10, 2


def labels_in(columns: Sequence[pa.ChunkedArray], body: Grid, pattern: str) -> list[Mask]:
    """For each column that has such a label, the rows that do. `columns` are those of `body`, with their types."""
    worded = [
        # Among numbers or dates, a label is one of the few cells that did not convert.
        cells if column.type == TEXT else pc.if_else(column.is_null(), cells, None)
        for cells, column in zip(body.cells.columns, columns, strict=True)
        if column.type == TEXT or column.null_count > cells.null_count
    ]
    worded = worded[:_FIRST_COLUMNS] + worded[_FIRST_COLUMNS:][-_LAST_COLUMNS:]
    if worded and len(body) > EVERY_ROW:
        telling = _telling_rows(columns, body)
        worded = [cells for cells in worded if _matching(cells.filter(telling), pattern).any()]
    return [rows for cells in worded if (rows := _matching(cells, pattern)).any()]


def totalled(label: str) -> str:
    """What a total's label names, case-folded: "rent" for "Total for Rent"."""
    return re.sub(rf"(?i)^(?:{_WORDS})\b(?: for| of)?|\b(?:{_WORDS})\W*$", "", label).strip(" :-()").casefold()


def _telling_rows(columns: Sequence[pa.ChunkedArray], body: Grid) -> Mask:
    """The rows of a long table that show whether a column has labels: at an end, by a gap or by a largest figure."""
    is_telling = np.ones(len(body), dtype=bool)
    is_telling[_FIRST_ROWS:-30] = False
    for column in (one for one in columns if is_numeric(one) and not is_serial(one)):
        figures = known_floats(column) if column.null_count else column.to_numpy()
        # numpy's own argmax would first copy what Arrow holds.
        is_telling[[(figures == end).argmax() for end in (figures.max(), figures.min())]] = True
    for column in body.cells.columns:
        if 0 < column.null_count < len(body) / 4:
            is_telling |= mask(column.is_null())
    return is_telling


def _matching(cells: pa.ChunkedArray, pattern: str) -> Mask:
    coded = cells.combine_chunks().dictionary_encode()
    if len(coded.dictionary) > _FEW_TEXTS:
        return mask(pa.array(matches(coded.dictionary, pattern)).take(coded.indices))
    # Arrow compiles a pattern at each call, which takes longer than Python does to try a few texts.
    found = [bool(re.fullmatch(pattern, text, re.IGNORECASE)) for text in coded.dictionary.to_pylist()]
    return mask(pa.array(found, pa.bool_()).take(coded.indices))
