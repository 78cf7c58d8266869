"""The reshaper: `sheet_cells` gives a sheet as it stands, and `save_table` keeps what code made for later threads."""
