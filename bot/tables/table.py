"""What is recorded about a table. The cells themselves are in an Arrow file."""

from datetime import date

from bot.tables.measures import Profile
from bot.text import counted


class Reading(Profile):
    """One table as it was read from a file."""

    sheet: str | None = None
    notices: tuple[str, ...] = ()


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

    @property
    def key(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def source(self) -> str:
        """Where an answer came from, in a form that a colleague can check."""
        sheet = f", sheet {self.sheet}" if self.sheet else ""
        return f"{self.file_name}{sheet}, uploaded {self.uploaded_on}, {counted(self.rows, 'row')}"
