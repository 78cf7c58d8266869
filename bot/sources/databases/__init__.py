"""Databases that the operator names. Only `catalog` is imported for a channel that has none.

catalog     the sources file: which databases there are, and for which channels
schema      their tables and columns
guard       lets one SELECT through, with the functions in `functions`
querying    checks a query, runs it within the limits, and makes a table of the result
drivers     what each kind of database needs: `postgresql`, `mysql`, and `general` for SQLite and the rest
results     rows to a Parquet file
"""
