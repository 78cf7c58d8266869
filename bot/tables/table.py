"""What is recorded about a table. The cells themselves are in an Arrow file."""

from datetime import date

from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.measures import Profile
from bot.text.shortening import counted

CELLS_POSITION = 10_000
"""After every table of its file, so that a sheet's bare cells never become `df`."""


class Reading(Profile):
    """One table as it was read from a file."""

    sheet: str | None = None
    notices: tuple[str, ...] = ()
    choices: Choices = NO_CHOICES
    """What people had said about how to read it."""
    header_key: str = ""
    """Stands for its header as the file spells it, by which those choices reach later files."""


class Table(Reading):
    """One version of a channel's table. It never changes."""

    id: str = ""
    """Set when the table is stored, as is its version."""
    name: str
    """The variable that holds it in code, made from the file's name and the sheet."""
    version: int = 0
    file_name: str
    position: int = 0
    """Its place among the tables of its file."""
    original: str
    """The digest of the bytes as they were uploaded."""
    arrow: str
    """The digest of the Arrow file."""
    upload_id: str
    """The platform's id of the file."""
    post_id: str = ""
    """The platform's id of the message that carried it."""
    author: str
    uploaded_at: float
    uploaded_on: date
    derived_from: tuple[str, ...] = ()
    """For a table that code made: the sources of the tables that it was made from."""

    @property
    def key(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def is_grid(self) -> bool:
        """It holds the bare cells of a sheet, which `add_grid` stored beside the table that was read from it."""
        return self.position >= CELLS_POSITION

    @property
    def grid_name(self) -> str:
        """The name of the table, from the same upload, that holds the bare cells of this one's sheet."""
        return f"{self.name}_cells"

    @property
    def source(self) -> str:
        """Where an answer came from, in a form that a colleague can check."""
        if self.derived_from:
            origin = f"derived from {' and '.join(self.derived_from)}"
            return f"{self.name}, {origin}, saved {self.uploaded_on}, {counted(self.rows, 'row')}"
        sheet = f", sheet {self.sheet}" if self.sheet else ""
        return f"{self.file_name}{sheet}, uploaded {self.uploaded_on}, {counted(self.rows, 'row')}"
