"""Every kind of notice, with its level and its words. `wording` lists the fields that a sentence may have.

A kind is stored under its name, so renaming one needs an upgrade. Its words can change freely.
"""

from enum import Enum, StrEnum, auto
from functools import partial
from typing import Any, Self


class Level(Enum):
    DETAIL = auto()
    """It waits behind a button."""
    WARNING = auto()
    """It is shown under an answer that it could change."""
    DOUBT = auto()
    """A figure from its columns cannot be trusted. It comes before every warning."""


def _kind(level: Level, sentence: str, advice: str = "", **options: object) -> Any:
    return auto(), {"level": level, "sentence": sentence, "advice": advice, **options}


_detail, _warning, _doubt = (partial(_kind, level) for level in Level)
_UPLOAD_AGAIN = "Upload it again, or delete its post."
_EITHER_WAY = 'Say "set aside the totals" or "keep the totals".'
_IF_RECORDS = 'Say "set aside the totals", or "keep those rows" if they are records.'


class _Described(StrEnum):
    level: Level
    sentence: str
    advice: str
    """What a person can say to overrule it. The model is not told this."""
    bare: str
    """The sentence for a notice whose values are withheld, where the usual one would read badly."""
    is_for_model: bool
    """False where the model is given the same in another place."""
    affects_all_columns: bool
    """It names the column in which it showed, and is about whole rows."""

    def __new__(cls, name: str, fields: dict[str, object]) -> Self:
        kind = str.__new__(cls, name)
        kind._value_ = name
        vars(kind).update({"bare": "", "is_for_model": True, "affects_all_columns": False} | fields)
        return kind


class NoticeKind(_Described):
    # Opening a file.
    ENCODING = _warning("I read the text as {0}.", 'If its accents look wrong, say "the encoding is" and its name.')
    BAD_BYTES = _warning(
        "Some of the text is not valid {0}, and shows as �.",
        'If the file is in another encoding, say "the encoding is" and its name.',
    )
    QUOTED_ROWS = _detail("Each row was one quoted cell, which I split.")
    LONG_HEADER = _doubt("The first row has more cells than the others, so its names may be shifted.")
    LAST_ROW_CUT = _doubt(
        "The file ends in the middle of {rows}, so it may have been cut off.", "Export it again, and upload that."
    )
    LONG_ROWS = _doubt(
        "There are more cells than usual in {rows}, so values there may be in the wrong column.",
        "Put quotes around any cell that has the separator in it, and upload the file again.",
    )
    NUMBER_CUT = _doubt(
        "A number in {rows} may have been cut in two at the comma between its thousands.",
        "Take that comma out or put quotes around the number, and upload the file again.",
    )
    CELLS_JOINED = _warning("A separator in {rows} has no quotes around it; I read it as part of its cell.")
    ROWS_PARTED = _warning("Another separator is used in {rows}; I read the cells there by that one.")
    SHORT_HEADER = _warning("The header is one name short, so I read the first column as the rows' names.")
    QUOTE_IGNORED = _warning("A quote in {rows} is never closed; I ignored it.")
    QUOTES_IGNORED = _warning("Two stray quotes enclose whole rows, from {rows} on; I ignored them.")
    QUOTE_OPEN = _doubt("A quote in {rows} is never closed; the rows after it may have run together.")
    ROWS_IN_QUOTES = _doubt(
        "In {rows}, text in quotes runs over {0} shaped like rows, and no sum includes those. If the quotes "
        "are stray ones, remove them and upload the file again."
    )
    MEMBER_SKIPPED = _warning("I skipped {0}: {1}")
    MEMBERS_UNREAD = _warning("I read no table from {all_facts}.")
    HIDDEN_SHEETS = _warning(
        "I skipped what is on hidden sheets ({names}).", 'To have it, say "read the hidden sheets".'
    )
    FILTERED_ROWS = _warning("Hidden or filtered rows are included: {rows}.")
    FILTERED_COLUMNS = _warning("Hidden columns are included: {facts}.")
    ERROR_CELLS = _warning("Errors such as #DIV/0! count as missing, in {count:cell}: {0}.")
    UNSAVED_FORMULAS = _doubt(
        "Formulas with no saved value count as missing, in {count:cell}: {0}. Open and save the file in a "
        "spreadsheet program to have them worked out."
    )
    FORMULAS_COMPUTED = _detail("I worked out the formulas that had no saved value, in {count:cell}.")
    MIXED_CURRENCY_FORMATS = _doubt("Currencies are mixed in column {0} ({1}), so a sum of them means nothing.")
    STACKED_FILES = _detail("This is the files {names} as one table: the same rows again.")
    STACKED_SHEETS = _detail("This is the sheets {names} as one table: the same rows again.")
    SUMMARY_SHEET = _warning("I left {names} out of this table as the sum of others, so that no figure counts twice.")
    STACKED_AS_TEXT = _warning("The sheets hold different kinds of value in {columns}, so it is text here.")

    # Documents.
    FROM_DOCUMENT = _warning("I read this table {0}.")
    SCANNED_PAGES = _doubt("I could not read what is only a picture, on page {facts}.")
    SIDEWAYS_PAGES = _doubt("I could not read what runs sideways, on page {facts}.")
    TITLES_JOINED = _warning(
        "The header comes again under another title, on page {facts}, and I read all the rows as one table.",
        "If they are separate tables, upload each one's pages alone.",
    )
    TITLES_DIFFER = _doubt(
        "The title changes on page {facts}, so the rows there may be another table's, or in another unit.",
        "Upload each table's pages alone.",
    )
    STRAY_LINES = _doubt("I left out {count:line} with a date and an amount, in no table.")
    STRAY_ROWS = _doubt(
        "Elsewhere I found {count:row} like this table's own, which I could not join to it.",
        "Upload the table as CSV or xlsx.",
    )
    DATES_FILLED = _warning("Rows that are printed with no date have that of the row above.")
    PRINTED_TOTAL_DIFFERS = _doubt(
        "Rows may be missing or misread: {columns} adds up to {value[0]}, but the printed total is {value[1]}.",
        bare="Rows may be missing or misread: {columns} does not add up to the printed total.",
        affects_all_columns=True,
    )
    PRINTED_TOTAL_AGREES = _detail(
        "Its rows add up to the printed total: {value[0]} in {columns}.",
        bare="Its rows add up to the printed total in {columns}.",
    )
    PRINTED_SIDE_AGREES = _detail("The amounts of one sign in {columns} add up to a printed total.")
    COLUMNS_UNSURE = _doubt(
        "Some columns have no name, so I may have cut the rows in the wrong places.",
        'If the table is right, say "the header is row 1". If not, upload it as CSV or xlsx.',
    )
    HEADER_APART = _doubt(
        "The line above the table may name its columns, but I could not fit it to them.",
        'If the table is right, say "there is no header". If not, upload it as CSV or xlsx.',
    )
    NO_PRINTED_TOTAL = _warning("I found no printed total to check it against.")
    BALANCE_FOLLOWS = _detail("Each figure in {columns} follows from the one before it.")
    BALANCE_BREAKS = _doubt(
        "Rows may be missing or misread: {columns} does not follow from the amounts where it is {figures}.",
        affects_all_columns=True,
    )

    # A sheet's layout.
    AS_TOLD_BEFORE = _warning("As I was told for an earlier file with this header: {0}.")
    HEADER_ROW_EMPTY = _warning("I looked for the header myself, since there is nothing in {rows}.")
    SEVERAL_TABLES = _warning("There are {count:table} here, and each is read by itself.")
    TABLE_IN_PARTS = _doubt(
        "Another table here has nearly the same columns, so this one may hold only some of the rows.",
        'If it is whole, say "keep those rows". If not, upload all the rows under one header.',
    )
    ANOTHER_TABLE = _doubt(
        "Another table may start in {rows}, and its rows are read as part of this one.",
        "Put each table on a sheet or in a file of its own, and upload that.",
    )
    NOT_ONE_TABLE = _doubt(
        "This sheet looks like several blocks and not one table, so a column may hold unlike things.",
        'If it is one table, say where its header is, as in "the header is row 2". If not, upload the part you mean.',
    )
    RECORDS_SPREAD = _doubt(
        "Some records seem to run over several rows, so a count, or a figure by name, may be wrong.",
        'If each row is a record, say where the header is, as in "the header is row 1". If not, give each one row.',
    )
    HEADER_LIKE_DATA = _doubt(
        "I took {rows} for the header, but it looks like data.", 'Say "there is no header" or "the header is {rows}".'
    )
    DATA_LIKE_HEADER = _doubt(
        "I took {rows} for data, but its numbers may name the columns.",
        'Say "the header is {rows}" or "there is no header".',
    )
    HEADER_TOO_SHORT = _doubt(
        "Some cells have no name above them, so values may be in the wrong column, as where a comma cuts 1,50 in two.",
        'If the table is right, say "the header is {rows}". If not, mend it or save it as xlsx, and upload that.',
    )
    ROW_IN_ONE_CELL = _doubt(
        "All of {rows} fell into one cell, so no sum includes those figures.",
        "Mend that, or save the table as xlsx, and upload it again.",
    )
    ROW_SLIPPED = _doubt(
        "A figure in {rows} stands among words, and the last cell is empty, so the cells there may have slipped.",
        "Mend that, and upload the file again.",
    )
    FILLER = _detail("I set aside {rows}, with nothing but unticked boxes, zeros, defaults or a serial number.")
    HEADER_REORDERED = _warning("The header comes again in another order in {rows}, so I matched the columns by name.")
    ROWS_ABOVE = _detail(
        "I set aside {rows} above the table ({values}).", bare="I set aside {rows} above the table.", is_for_model=False
    )
    NOTES_BELOW = _detail(
        "I set aside {rows} below the table ({values}).", bare="I set aside {rows} below the table.", is_for_model=False
    )
    FIGURES_BELOW = _warning(
        "I set aside {rows} below the table ({values}).", bare="I set aside {rows} below the table.", is_for_model=False
    )
    HEADER_JOINED = _detail("I joined {rows} into one header.", is_for_model=False)
    NO_HEADER = _warning(
        "I found no header, so the columns are numbered.", 'If that is wrong, say "the header is {rows}".'
    )
    HEADER_ASSUMED = _warning(
        "I took {rows} for the header, though it looks like the other rows.", 'If it is data, say "there is no header".'
    )
    DESCRIBING_ROWS = _detail("I set aside {rows}, which describe the columns.")
    DASHES = _detail("I set aside {rows}, which holds only dashes.")
    COLUMNS_NUMBERED = _detail("I set aside {rows}, which only numbers the columns.")
    HEADER_REPEATED = _warning("I set aside {rows}, where the header is repeated.")
    COMMENTS = _detail("I set aside the comments in {rows}.")
    NAMES_SHARED = _detail("Some columns share a name, so the later ones are called {columns}.")
    HEADINGS = _detail("I set aside {rows} as {count:a heading|headings} within the table.")
    HEADINGS_UNSURE = _doubt(
        "I set aside {rows} as {count:a heading|headings}, but a record with only its name would look the same.",
        _EITHER_WAY,
    )
    # Only tables that an earlier release stored have this one.
    HEADINGS_KEPT = _warning("I kept the section headings in {rows}. Leave them out of counts.")
    NAMED_ONCE = _doubt(
        "The blanks in {columns} may stand for the name above them.",
        'Say "read {column} filled down", or "read {column} with blanks".',
    )
    FILLED_DOWN = _warning(
        "Only the first row of each group has its {columns}, so I gave it to the others.",
        'To undo that, say "read {column} with blanks".',
    )

    # Totals.
    TOTALS = _warning(
        "I set aside {rows} as {count:a total|subtotals or totals}.", 'To undo that, say "keep the totals".'
    )
    AVERAGE = _warning("I set aside {rows} as an average.", 'To undo that, say "keep the totals".')
    STATISTICS = _warning("I set aside {rows} as statistics of the other rows.", 'To undo that, say "keep the totals".')
    TOTAL_UNPROVEN = _warning("No rows here add up to the total in {rows}, so it may cover more than this table does.")
    LABELLED_TOTAL_KEPT = _warning("I kept {rows}: the label says total, but I found no rows that add up to it.")
    TOTAL_DIFFERS = _doubt(
        "The total in {rows} is not what {columns} adds up to, so rows may be missing or counted twice.",
        'If the rows are right, say "set aside the totals".',
    )
    TOTAL_KEPT = _doubt(
        "I kept {rows}: the label says total, but I found no rows that add up to it, so a sum may count twice.",
        _IF_RECORDS,
    )
    SUM_KEPT = _doubt(
        "I kept {rows}, but the numbers there are made up of other rows, so a sum may count twice.", _IF_RECORDS
    )
    TOTAL_OR_INCOME = _doubt(
        "I set aside {rows} as the sum of the rest, but the last row may be what is left of it, as a profit is.",
        _EITHER_WAY,
    )
    PART_KEPT = _doubt("I kept {rows}, but the label there says “of which”, so a sum may count twice.", _IF_RECORDS)
    UNDER_TOTAL = _doubt(
        "I kept {rows}, outside the other records or their total, so a sum may be too large.", _IF_RECORDS
    )
    STATISTIC_KEPT = _doubt(
        "I kept {rows}, but the label there names a statistic, so leave it out of sums.", _IF_RECORDS
    )
    BALANCE_KEPT = _doubt("I kept the balance in {rows}. It is no transaction, so leave it out of sums.", _IF_RECORDS)

    # Columns' types.
    NOT_ALL_DATES = _warning("I left {columns} as text, since not all of it is dates ({examples}).")
    NOT_ALL_NUMBERS = _warning(
        "I left {columns} as text, since not all of it is numbers ({examples}).",
        'To convert it, say "read {column} as numbers".',
    )
    MOSTLY_NUMBERS = _doubt(
        "I left {columns} as text, since not all of it is numbers ({examples}).",
        'To convert it, say "read {column} as numbers".',
    )
    FIGURES_LOST = _doubt(
        "What is not {0} in {columns} counts as missing ({examples}), though it has digits.",
        'Mend those cells and upload the file again, or say "read {column} as numbers" to go on without them.',
    )
    IDENTIFIERS = _detail(
        "I left {columns} as text, to keep leading zeros and long ids ({examples}).",
        'To convert it, say "read {column} as numbers".',
    )
    TOO_MANY_DIGITS = _warning(
        "I left {columns} as text, since a number would lose some of its digits ({examples}).",
        'To convert it, say "read {column} as numbers".',
    )
    LONG_DECIMALS = _warning("I left {columns} as text, since a number would lose some of its digits.")
    CONTRADICTING_CELLS = _warning(
        "I left {columns} as text, since its cells are written in ways that contradict each other."
    )
    ROUNDED = _warning("Numbers in {columns} are rounded to about {0} digits.")
    BAD_CELLS = _warning("What is not {0} in {columns} counts as missing ({examples}).")
    ERRORS = _warning("Errors in {columns} count as missing ({examples}).")
    MARKERS = _warning(
        "In {columns}, {values} {count:counts|count} as missing.",
        bare='In {columns}, cells that only say "no value" count as missing.',
    )
    TWO_DIGIT_YEARS = _warning("Two-digit years in {columns} are read as {0} to {1}.")
    OFFSETS = _warning("Times in {columns} have different offsets, so they are converted to UTC.")
    SUMMER_TIME = _detail("Times in {columns} keep their local clock, whose offset changes by an hour.")
    SERIAL_DATES = _warning("Plain numbers in {columns} are read as a spreadsheet's dates: 45292 is 2024-01-01.")
    DATE_ORDERS_MIXED = _doubt("Dates in {columns} mix day-first and month-first order; I read them {0} first.")
    DATES_TURNED_BACK = _warning(
        "Dates in {columns} are {0} first. A spreadsheet had swapped some days and months, and I swapped them back."
    )
    DATE_ORDER_PROVEN = _warning("Dates in {columns} can only be {0} first.")
    DATE_ORDER_GUESSED = _warning(
        "Dates in {columns} could be day first or month first; I read them {0} first.",
        'If that is wrong, say "dates are {1} first".',
    )
    IN_MINUTES = _warning(
        "In {columns}, {value[0]} is read as minutes and seconds.",
        bare="In {columns}, a time with one colon is read as minutes and seconds.",
    )
    IN_HOURS = _warning(
        "In {columns}, {value[0]} is read as hours and minutes.",
        bare="In {columns}, a time with one colon is read as hours and minutes.",
    )
    SCALE_LETTERS = _detail("I read K, M and B in {columns} as thousands, millions and billions.")
    BRACKETS = _warning("Numbers in brackets in {columns} are read as negative.")
    BOTH_MARKS = _warning(
        "Both decimal points and decimal commas appear in {columns}; each number is read as it is written."
    )
    MARK_AS_DECIMAL = _warning(
        "In {columns}, a number like 1{0}234 is read as 1.234 (a decimal).", 'If not, say "decimal {1}".'
    )
    MARK_AS_THOUSANDS = _warning("In {columns}, a number like 1{0}234 is read as 1234.", 'If not, say "decimal {1}".')
    PERCENTAGES = _detail("Percentages in {columns} are read as written: 30% is 30.")
    SOME_PERCENTAGES = _doubt(
        "Only some numbers in {columns} have a % sign, so the others may be on another scale.",
        'If they are on one scale, say "read {column} as numbers".',
    )
    FRACTIONS_AS_PERCENTAGES = _warning("In {columns}, numbers with no % sign are read as fractions: 0.4 is 40.")
    PERCENTAGES_AS_BEFORE = _detail("Percentages in {columns} are on the scale of the earlier file: 30% is {0}.")
    STATED_SCALE = _warning("The file says that figures in {columns} are in {0}.")
    CURRENCY = _detail("Amounts in {columns} are in {0}.")
    MIXED_CURRENCIES = _doubt("Currencies are mixed in {columns} ({facts}), so a sum of them means nothing.")
    MIXED_SCALES = _doubt(
        "Its parts state different scales, so a sum over them means nothing.",
        "Ask about one sheet, or upload one part.",
    )
    CURRENCY_BY_SECTION = _doubt(
        "The headings name different currencies, so a sum of {columns} means nothing.",
        "Give each row its currency in a column, and upload the file again.",
    )
    CURRENCY_BY_ROW = _doubt(
        'Currencies are mixed in {columns}, so a sum of them means nothing. Each row has its own in "{0}".',
        "Ask for one currency, or by {0}.",
    )
    SIDE_BY_ROW = _doubt(
        'Money in and money out have the same sign in {columns}, so a sum mixes them. "{0}" says which each row is.',
        'Ask for one of them, or by {0}. To add them as they stand, say "read {column} as numbers".',
    )

    # A message's data, and the posts around it.
    FILE_UNREAD = _warning("{0}")
    EARLIER_FILE_UNREAD = _warning("An earlier file in this thread is not in this answer. {0}")
    FILES_NOT_KEPT = _warning("I did not keep {all_facts}.", "Upload that again if answers are to use it.")
    NEWER_PENDING = _warning("The newer {0} has come, and I have not finished reading it.")
    NEWER_FAILED = _warning("The file {0} came, but I could not read it.", _UPLOAD_AGAIN)
    NEWER_STOPPED = _warning("The file {0} came, but was stopped before I had read it.", _UPLOAD_AGAIN)
    LINK_UNOPENED = _warning(
        "The file that you linked to was not read: in a question I open only Google Sheets. Upload it, or say"
        " “link: ADDRESS” if whoever runs me has listed its host."
    )
    READ_AGAIN = _warning(
        "I read {0} again: {1}. Earlier answers are not corrected. Later files with the same header are read "
        "this way too."
    )
    READ_AGAIN_SAME = _warning(
        "I read {0} again: {1}. It comes out the same. Later files with the same header are read this way too."
    )
    NEW_VERSION = _warning("This is version {0} of {table}: {1}. The one before is still there, as {2}.")
    SAME_VERSION = _warning("This is version {0} of {table}; its rows and columns are the same as in the one before.")
    TABLE_REBUILT = _warning(
        "My stored copy of {table} was damaged, so I read {0} again. It came out differently, and is now "
        "version {1}. Earlier answers are not corrected."
    )
    COLLECTION_REBUILT = _warning("My stored copy of {table} was damaged, so I put it together again from its files.")
    STALE = _warning("{0} This answer uses the version {1}.")
    NOT_RECOMPUTED = _warning("Earlier answers in this thread, and what they worked out, are not recomputed.")
    OLD_QUERIES_SKIPPED = _warning("I ran only the {count} newest queries. Say “refresh: NAME” for an older one.")
    GUIDE_KNOWN = _warning("I have {0} already, as the guide {1}.")
    GUIDE_KEPT = _warning("I kept {0} as a guide for this channel.")
    THEME_KEPT = _warning(
        "This channel's slides now get the look of {0}. I kept none of its own slides.", "“forget: theme” undoes that."
    )
    GUIDE_REPLACED = _warning("I kept {0} as a guide for this channel, in place of your earlier one.")
    GUIDE_LENT = _warning("I have not kept {0}: a guide that comes with a private question is for that question alone.")
    GUIDE_UNUSED = _warning("Applying it takes a language model, and none is connected.")
    GUIDE_READ = _warning("I will read it with every question here.")
    GUIDE_SEARCHED = _warning("It is too long to read whole each time, so I will search it for every question here.")
    FILES_UNSEEN = _warning("I could not see whether your post has a file. If it has, this answer is without it.")
    EARLIER_FILES_UNSEEN = _warning("I could not see whether a post just before yours has a newer file than this.")
    POSTS_UNSEEN = _warning(
        "I can't see the earlier posts of this thread. If you mean something in one of them, send it with "
        "your question."
    )
    NO_FILE_ABOVE = _warning(
        "I can't see a recent upload above this message. If my source is not the file you mean, attach it."
    )
    POSTS_UNREAD = _warning(
        "I couldn't read the earlier posts here. If you mean one of them, quote it in your question."
    )
    POSTS_CUT_OFF = _warning(
        "I don't read posts from before the last removal in this channel. If you mean one, quote it."
    )
    POSTS_UNSAFE = _warning("I left out the earlier posts, which the guard found unsafe ({0}).")

    # Exports, collections and saved tables.
    NEXT_ISSUE = _warning("{0} is the next issue after {1}, so pins on that export now read it.")
    EARLIER_ISSUE = _warning(
        "{0} is an earlier issue of its export. The newest is still {1}, which pins read. "
        "If that is wrong, say “add: {0} as newest”."
    )
    BACK_FILLED = _warning(
        "I didn't use {0}, which came after {1} but is of an earlier period. "
        "To use it, say “add: {0} as newest”. To end this note, say “add: {1} as newest”."
    )
    PART_OF_PERIOD = _warning(
        "I didn't use {0}, which is named for the same period as {1} and has rows that it lacks. "
        "To add the two up, say “collect: {2} as history”, and ask about that."
    )
    OTHER_EXPORT = _warning("{0} is named like {1} but has other columns, so it is not the next issue of that export.")
    MAY_BE_NEXT = _doubt(
        "{table} may lack rows of {0}, which is named like its source but has other columns or sheets. "
        "If that is the next issue, say “add: {1} to {2}”.{3}"
    )
    STACK_OF_ONE = _detail("This is {names} again, in place of the stack of sheets that earlier issues had.")
    SHEET_NOT_STACKED = _doubt("It lacks the rows of {names}, whose columns now differ from the other sheets'.")
    HIDDEN_AS_RENAMED = _warning(
        "I hid {columns} in this export, where it may be a hidden column under another name.",
        'If it is not, say "unhide: {column}".',
    )
    TEXT_AS_BEFORE = _warning(
        "I left {columns} as text, as it was in the issue before.", 'To convert it, say "read {column} as numbers".'
    )
    ZEROS_AS_BEFORE = _warning(
        "I gave {columns} the leading zeros that earlier issues had.", 'To undo that, say "read {column} as numbers".'
    )
    READ_AS_BEFORE = _detail("As this export's other issues showed: {0}.")
    READ_UNLIKE_BEFORE = _warning("This issue can only be read with {0}, unlike the one before it.")
    TYPE_CHANGED = _warning("The issue before had another kind of value in {columns}.")
    WIDTH_CHANGED = _doubt("It has no header and {count:column}, after an issue with {0}, so some may have moved.")
    SAME_AS_OLDER = _warning(
        "{0} is an older issue over again, and now counts as newer than {1}. To undo that, say “forget: table {2}”."
    )
    CURRENCY_CHANGED = _doubt(
        "Its amounts are now in {values}, as {columns} shows, and were in another currency.",
        bare="Its amounts are in another currency than before, as {columns} shows.",
    )
    UNIT_CHANGED = _doubt("Numbers in {columns} are now in {0}, and were in {1} in the issue before.")
    FIGURES_LEAPT = _warning(
        "All numbers in {columns} have another sign or size than in the issue before. Check their unit."
    )
    COLUMN_RENAMED = _warning("I read the column {names} as {columns}, which is its name in the issue before.")
    COLLECTED = _warning("Into {table}, from {0}: {1} added, {2} changed and {3} repeated. It has {count:row}.{4}")
    COLLECTED_ANEW = _warning("I put {table} together again, from the {0} that it now has. It has {count:row}.{1}")
    COLLECTION_STUCK = _doubt("{table} lacks {0}, which I could not add. To see why, say “collect: {1} as {table}”.")
    NOT_COLLECTED = _doubt("I did not add {0} to {table}. {1}")
    KEY_REPEATED = _warning("Several rows of {0} have the same {columns}, and I kept them all.")
    KEY_RESPELT = _doubt(
        "It repeats {count:row} of earlier files with another {0}, so they may be counted twice.",
        "Spell those as before and upload the file again, or collect by the date alone.",
    )
    KEY_RENUMBERED = _doubt(
        "Its {0} starts again with other rows, which took the place of earlier ones.",
        "To keep them all, collect {1} again by file.",
    )
    COLUMN_ADDED = _warning("The earlier files have no column {columns}, so it is empty in their rows.")
    COLUMN_DROPPED = _doubt("There is no column {columns}, so it is empty in those rows.")
    COLLECTED_AS_TEXT = _doubt("The files hold different kinds of value in {columns}, so it is text here.")
    HISTORY_STARTS = _warning("Older files have expired, so the history in {table} now starts with {0}.")
    HISTORY_HAS_GAP = _warning("A file that came after {0} has expired, so the history in {table} has a gap there.")
    MADE_AGAIN = _warning("I made {table} again from {facts}, with the code that it was saved with.")
    TYPED_VALUES_STAY = _warning("The code that makes {table} has {facts} typed in, the same for each new file.")
    TOTAL_LOST = _doubt("The total of {columns} was that of its source until now, so rows are lost or doubled.")
    TOTAL_FILTERED = _warning("Its code now leaves out some of its source's {columns}, which it did not before.")
    VALUES_BLANKED = _doubt("Its code could not convert some values of {columns}, and left them blank.")
    NOT_BROUGHT_BACK = _warning("The rows of {table} are gone, and I could not make it again from {0}: {1}")
    NOT_MADE_AGAIN = _doubt("{table} still has the rows of an older file. I could not make it again from {0}: {1}")
    SOURCE_MOVED_ON = _warning("This version of {table} was made before {facts} came, and has none of that data.")
    DATA_THINNED = _warning(
        "I no longer have the data behind the posts above, or their variables. This answer uses the newest."
    )

    # Hiding and private answers.
    HIDDEN = _warning(
        "Hidden here: {columns}. Those values are tokens, which can be counted, grouped and joined, but not "
        "looked up, sorted or added up."
    )
    PARTLY_HIDDEN = _warning("Cells of {columns} that have a hidden value in them are tokens.")
    OWN_TOKENS = _warning("The tokens of {all_facts} may match no other table's, so do not join by them.")
    ANSWERS_LOST = _warning(
        "Earlier answers in this thread were removed when a column was hidden or unhidden, with their filters"
        " and variables. If this question builds on them, ask it in full."
    )
    PRIVATE_NOT_KEPT = _warning(
        "Only you got this answer, and I don't keep it. To follow up, use private: in the channel again."
    )
    USE_ENDED = _warning("You sent data, so I'm back to this conversation's own tables. “use:” returns to a channel.")
    ASKED_BY_OUTSIDER = _warning(
        "The asker is not known to be a member of this workspace, so databases, private links and workspace notes are "
        "left out unless they are open to guests. So are the tables, pins and answers that were made from them."
    )
    WORKSPACE_NOTES_UNUSED = _warning(
        "The workspace's notes are not used here, since another organisation is in this channel, or may be.",
        "“teach:” keeps a definition for this channel.",
    )
    PRIVATE_NO_QUERIES = _warning(
        "A private answer cannot query a database, since the result would be the whole channel's."
    )

    # Cells and tools.
    CONDITION_UNUSED = _doubt(
        "The question names {facts}, but the code does not keep to that, so this may cover other rows too."
    )
    OTHER_STATISTIC = _doubt("The question seems to ask for a {facts}, but the code may work out something else.")
    RANKED_BY_ONE_ROW = _doubt("This ranks the groups by their single highest or lowest row, not by their totals.")
    NO_STEP = _doubt("No code was run for this answer, so it rests on a summary and a few sample rows.")
    FILE_READ_DIRECTLY = _doubt(
        "The code opened {0} itself. The file has totals or other rows that are no data, in {rows}, and a sum or a "
        "count may include them."
    )
    MODEL_UNUSED = _warning("The language model was not used. {0}")
    PERSONA_UNUSED = _warning("No language model is connected, and the built-in planner does not follow a persona.")
    VARIABLES_LOST = _warning(
        "The variables of earlier cells could not be rebuilt and are gone. The tables are as they were uploaded."
    )
    REBUILD_DIFFERS = _warning(
        "Earlier cells were run again to rebuild the variables, and one gave a different result this time."
    )
    ROWS_POLICED = _doubt("Row-level security may hide rows of {facts} from me, so this counts only those that I see.")
    TAB_UNKNOWN = _doubt("I can't tell which tab the address points at. Name the one that you mean: {names}.")
    UNSURE_END = _warning("The download may be cut short: its server gave no length, and its last line is not ended.")
    SOURCE_DOWN = _warning("{0}")
    RESEARCH_FAILED = _warning("{0}")
    OUTSIDE_SOURCE = _warning("Outside source [{0}]: {1}")
    VISION_FAILED = _warning("The vision model could not look at a chart. {0}")
    SOME_FILES_SEEN = _warning("The command saw only {count} of the channel's files.")
    SEARCHED_IN_PART = _warning("Only the first {count} different texts of {0} were searched.")
    EMBEDDINGS_OFF = _warning("The search was by words alone, not by meaning. THREADSHEET_EMBEDDINGS turns that on.")
    TOO_MANY_TO_EMBED = _warning(
        "The search was by words alone, not by meaning. That is done for tables of up to {count} different texts."
    )
    EMBEDDINGS_FAILED = _warning("The search was by words alone, not by meaning. {0}")
    LABELLED = _warning("A language model chose the labels in {table}, so counts of them are estimates.")
    UNLABELLED = _warning("{count:different text} got no label, and {column} is empty there.")
    LABELLED_IN_PART = _warning(
        "{count:long text} {count:was|were} labelled by {count:its|their} first {0} characters."
    )
    SAVED = _warning("Saved as the table {0} ({count:row}), for every thread of this channel.")
    SAVED_TOTAL_AGREES = _warning("In {0}, {column} adds up to {value[0]}, the same as {1}.")
    SAVED_TOTAL_DIFFERS = _warning(
        "In {0}, {column} adds up to {value[0]}. In its source, {1}, the total is {value[1]}."
    )
    SAVED_TOTAL_UNMATCHED = _warning("In {0}, {column} adds up to {value[0]}, which matches no total in {1}.")
    SAVED_IN_PART_CHECKED = _warning("In {0}, the columns after {1} were not checked.")
    SAVED_FROM_NO_TABLE = _warning("In {0}, no value comes from a table, so no total was checked.")
    SAVED_TOO_LARGE = _warning("In {0}, no total was checked, because a table is too large for that.")
    SAVED_WITHOUT_AMOUNTS = _warning("In {0}, there is no column of amounts, so no total was checked.")

    # Charts and files that go out.
    FONT_MISSING = _warning(
        "A font is missing on the bot's machine, so some characters are boxes. “threadsheet doctor” says how "
        "to mend it."
    )
    TOO_MANY_CHARTS = _warning("The code made {count} charts, and only the last {0} are sent.")
    TOO_MANY_FILES = _warning("Not sent, because a cell can send {0} files, of {1} MB in all: {2}")
    TOO_MANY_ATTACHED = _warning("An answer carries at most {0} charts and files, so {count} more were left out.")
    ATTACHMENTS_LOST = _warning("This answer's charts and files were left out. {0}")
    CUT_DOWN = _warning("I couldn't post this answer's steps, charts or files. The bot's log has the details.")
    FILE_UNCHECKED = _warning("{0} was left out, because I couldn't check it for formulas and links.")
    PLAIN_HEADINGS = _warning("The model could not write its title and summary, so it has plain headings.")
    TABLE_CUT = _warning("The table has only the first {count} and the last few of its {0} rows.")
    FORMULAS_QUOTED = _warning("Cells that would be taken for formulas start with ', to keep them text.")
    FORMULAS_AS_TEXT = _warning("{0} {count:is|are} text and not a formula, because {1}.")
    FORMULAS_AS_VALUES = _warning("{0} {count:is|are} the upload's last value and not a formula, because {1}.")
    LINKS_REMOVED = _warning("I took out its {all_facts}.")
    FORMULAS_CIRCULAR = _warning(
        "Its formulas have no results yet, because some refer to themselves. A spreadsheet program works them out."
    )
    FORMULAS_UNSUPPORTED = _warning(
        "Some formulas have no results yet, because my calculator could get them wrong. A spreadsheet program works "
        "them out when it opens the file."
    )
    FORMULA_ERRORS = _warning("Some formulas give errors: {0}.")
    PARTS_LOST = _warning("Not all of the upload could be kept. It has lost: {all_facts}.")
    PIVOTS_OUTDATED = _warning("Its pivot tables show the old figures until a spreadsheet program refreshes them.")
    CHARTS_REWRITTEN = _warning("The upload's charts were written anew, and may look a little different.")
    TOO_LARGE_TO_SEND = _warning(
        "{0} is too large to send, so put your own copy beside the notebook. DuckDB reads it there without my"
        " reading rules, so compare the results with the saved ones."
    )
    EXPORTED_TABLE_GONE = _warning(
        "A table that this thread used has been removed, so the cells that read it will not run."
    )

    # Pins, alerts and reports.
    EARLIER_ANSWER_PINNED = _warning("The latest question has no answer from code, so I pinned the last one that has.")
    OTHER_TOOLS = _warning("The answer also used {facts}. A run repeats only its code.")
    READS_SAVED_TABLE = _warning("The code reads the saved table {table}, which new uploads do not change.")
    READS_CELLS = _warning(
        "The code reads a sheet's cells by their place, so each file must be laid out like the first."
    )
    OPENS_FILE = _warning(
        "The code opens the uploaded file itself, so each file must have the first one's format and layout."
    )
    FILE_UNUSED = _warning("I didn't use {0}.")
    WHOLE_COLLECTION = _warning("The pin reads {table}, so this figure is of all its files and not of {0} alone.")
    ISSUES_COMPARED = _warning("It read {facts}, and none of the export's other issues.")
    PASSED_OVER = _warning("I passed over the newer {0}, {1}, which has other columns.")
    VALUE_GONE = _warning(
        "The code filters on what {0} no longer has: “{value[0]}” in {column}.",
        bare="The code filters on a value that {0} no longer has in {column}.",
    )
    VALUE_RESPELT = _doubt(
        "The code filters on “{value[0]}” in {column}, which now also has the spelling “{value[1]}”.",
        bare="The code filters on a value that {column} now spells differently.",
    )
    VALUE_REPLACED = _doubt(
        "The code filters on “{value[0]}” in {column}. That has gone, and “{value[1]}” is new.",
        bare="The code filters on a value that has gone from {column}, and another is new.",
    )
    CAME_EMPTY = _doubt("The column {columns} has come empty.")
    NEW_BLANKS = _warning("{columns} had no blanks when pinned. It is blank in {count:row}, which may be left out.")
    NO_ROWS = _doubt("It has no rows.")
    PERIODS_DIFFER = _doubt("It is for an earlier period than {0}, and the code was written for files of one period.")
    ISSUE_SKIPPED = _doubt(
        "The code stacks only the newest issue on {2}, so the rows of {0} would be left out.",
        "For a running total, say “collect: {1} as history” and “add: {2} to history”, and ask about that.",
    )
    TAUGHT_SINCE = _warning(
        "This pin is older than {1}, which may bear on it.",
        "Ask its question again and pin the answer, or say “confirm: {0}” if it is still right.",
    )
    TAUGHT_AT_HOME = _warning("This pin is older than a note or a guide in its own channel, which may bear on it.")
    PINS_AFFECTED = _warning("This may bear on the pins {names}, whose code stays as it is. Each run will say so.")
    NO_COMMENTARY = _warning("I left out the commentary. {0}")
    SCHEDULE_FAILED = _warning("I will keep trying, less often, and post again only when it works.")
    ROWS_GREW = _warning("The row count changed sharply: {0} has {count:row}, after {1}.")
    ROWS_SHRANK = _warning("The row count changed sharply: {0} has {count:row}, after {1}.")
    COLUMNS_MOVED = _doubt("The code picks columns by their place, and {0} has others, or another order.")
    ROWS_MOVED = _doubt("The code picks rows by their place, and {0} has {count:row} where there were {1}.")
    SERIES_GREW = _doubt("The code names each period's column, and {0} has a new one: {columns}.")
    LOOKUP_MISSES = _doubt("Some values of {columns} are not in {0}, as all were before, so their rows may be lost.")
    LOOKUP_DOUBLES = _doubt("{0} now has a value of {columns} twice, so the rows that are joined to it may be doubled.")
    LOOKUP_BLANK = _doubt("It now has blanks in {columns}, so the rows that are joined to those may be left out.")
    VALUE_UNMAPPED = _doubt(
        "The code lists the values of {columns}, and lacks {values}, whose rows may be left out.",
        bare="The code lists the values of {columns}, and lacks one, whose rows may be left out.",
    )
    FIGURES_ADDED = _doubt("The code takes in every column of figures, and {0} has a new one: {columns}.")
    COLUMNS_CHANGED = _warning("The code also reads columns that it does not name. In {0}, {1}.")
    TABLE_UNLIKE = _warning("{0} has the columns that the code needs, but is otherwise unlike {1}.")
    OTHER_SHEET = _warning("It was pinned on the sheet {0}, and now reads {1}.")
    TESTS_HIDDEN = _doubt("The code uses {columns}, which is hidden, so a test of its values matches no row.")
    VARIABLES_TAKEN_OVER = _warning("From here on this thread has the pin's variables, in place of its earlier ones.")
    SECTION_FAILED = _warning("{0} could not be run. Its section says why.")
    PIN_MISSING = _warning("There is no pin “{0}” here, so the report is without it.")

    # Sentences that an earlier release stored. Only its upgrade makes these.
    TEXT = _warning("{0}")
    TEXT_WITH_VALUES = _warning(
        "{value[0]}",
        bare="A notice from an earlier release is withheld here, since it may quote a hidden or personal value.",
    )


BY_ROW = NoticeKind.CURRENCY_BY_ROW, NoticeKind.SIDE_BY_ROW
"""The doubts about amounts that must be kept apart by the column in their first fact."""
