import io

import openpyxl
import pytest

from bot.tables.choices import Choices
from bot.tables.reader import read_file
from bot.tables.values import plain
from tests.rig import notices_of


class Read:
    """The first table of a file, as plain values."""

    def __init__(self, data, **choices):
        self.sheets = read_file(data.encode() if isinstance(data, str) else data, Choices(**choices))
        self.table = self.sheets[0].data
        self.names = self.table.column_names
        self.notices = "\n".join(notices_of(self.sheets[0]))

    def __getitem__(self, name):
        return [plain(value) for value in self.table[name].to_pylist()]

    @property
    def rows(self):
        return [list(row) for row in zip(*(self[name] for name in self.names), strict=True)]


@pytest.fixture(scope="session")
def read():
    return Read


@pytest.fixture(scope="session")
def workbook():
    def workbook(edit=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(book)
        book.save(saved := io.BytesIO())
        return saved.getvalue()

    return workbook
