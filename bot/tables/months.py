"""The names of the months, in the languages whose files are read."""

_MONTH_NAMES = (
    "january januar jänner janvier janv enero ene gennaio gen janeiro januari jan",
    "february februar février févr fév febrero febbraio fevereiro fev februari feb",
    "march märz mär mrz mars marzo março maart mrt mar",
    "april avril avr abril abr aprile apr",
    "may mai mayo maggio mag maio mei maj",
    "june juni juin junio giugno giu junho jun",
    "july juli juillet juil julio luglio lug julho jul",
    "august août agosto ago augustus augusti aug",
    "september septembre septiembre settembre set setembro sept sep",
    "october oktober okt octobre octubre ottobre ott outubro out oct",
    "november novembre noviembre novembro nov",
    "december dezember dez décembre déc diciembre dic dicembre dezembro dec",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
SURE_MONTHS = {name: number for name, number in MONTHS.items() if name not in ("set", "out", "ago", "gen", "mag")}
"""Without the short forms that are also English words."""
