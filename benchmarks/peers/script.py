"""The questions, and the code with which the scripted model answers each for each tool."""

import re

FIRST = "Which regions have the highest mean revenue?"
FOLLOW_UP = "And by total revenue?"
IN_SQL = "And the total, in SQL?"
RESULT_MARK = "Central"
"""A region's name, which only a reply that holds the computed result contains."""


def query_for(how: str, table: str = "df") -> str:
    return f"SELECT region, {how}(revenue) AS revenue FROM {table} GROUP BY 1 ORDER BY 2 DESC LIMIT 5"


def code_for(tool: str, prompt: str) -> str:
    question = max(FIRST, FOLLOW_UP, IN_SQL, key=prompt.rfind)
    how = "mean" if question == FIRST else "sum"
    if question == IN_SQL or "too large for pandas" in prompt:
        return f"top = sql({query_for(how)!r})\nprint(top)"
    if tool != "pandasai":
        return f"top = df.groupby('region')['revenue'].{how}().nlargest(5)\nprint(top)"
    # PandasAI runs only code that reads its table through SQL.
    table = re.findall(r'table_name="(\w+)"', prompt)[0]
    return (
        f"top = execute_sql_query({query_for(how, table)!r})\nresult = {{'type': 'string', 'value': top.to_string()}}"
    )
