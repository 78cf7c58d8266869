"""Databases that the operator names. Only `catalog` is imported for a channel that has none.

catalog     the sources file: which databases there are, and for which channels
schema      their tables and columns
syntax      reads SQL, and edits it in place
guard       lets one SELECT through, with the functions in `functions`
reading     which columns a query may read
querying    checks a query, runs it within the limits, and makes a table of the result
drivers     opens a `connection`: one module for each kind of database, and `general` for the rest
clocks      edits a query for a server that cannot take the bot's time zone; SQLite's is in `sqlite_clock`
grouping    whether MariaDB may run a query that selects more than it groups by
results     rows to a Parquet file
values      the common values that the model is shown
lineage     which columns a result's names stand for
periods     whether the rows end before a pin's period, and `filters` whether its filters still match
"""
