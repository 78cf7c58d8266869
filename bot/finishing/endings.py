"""Which files are finished before they go out. The bot itself reads this too, so it imports nothing."""

CHECKED = (
    *(".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xltx", ".xls", ".ods", ".slk", ".dif", ".zip"),
    *(".pptx", ".pptm", ".potx", ".ppsx", ".docx", ".docm", ".dotx"),
)
