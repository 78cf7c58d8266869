"""Which of a table's doubts bear on a figure."""

from collections.abc import Collection

from bot.notices.kinds import BY_ROW, Level, NoticeKind
from bot.notices.notice import Notice
from bot.tables.table import Reading


def doubts_about(table: Reading, columns: Collection[str]) -> list[Notice]:
    """The doubts about these columns or about whole rows. To go by the currency or the side settles one of those."""
    # Rows that hold only a name change a count of all rows, though no sum.
    is_count = not any(column.name in columns for column in table.columns)
    return [
        notice
        for notice in table.notices
        if notice.kind.level == Level.DOUBT
        and (
            notice.kind.affects_all_columns
            or not notice.columns
            or any(name in columns for name in notice.columns)
            or (is_count and notice.kind == NoticeKind.HEADINGS_UNSURE)
        )
        and not (notice.kind in BY_ROW and notice.facts[0] in columns)
    ]


def is_mostly_numbers(table: Reading, column: str) -> bool:
    """Whether a column of text is mostly numbers. A figure can be asked of it, and is refused with its doubt."""
    return any(one.kind == NoticeKind.MOSTLY_NUMBERS and column in one.columns for one in table.notices)


def scale_said(table: Reading, columns: Collection[str]) -> str:
    """A paragraph on the scale that the file states for any of these columns, if it does."""
    stated = (one for one in table.notices if one.kind == NoticeKind.STATED_SCALE and {*one.columns} & {*columns})
    return next((f"\n\nThe file gives its figures in **{one.facts[0]}**." for one in stated), "")
