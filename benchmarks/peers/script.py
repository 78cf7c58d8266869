"""The questions, and the code with which the scripted model answers each for each tool."""

import re

FIRST = "Which regions have the highest mean revenue?"
FOLLOW_UP = "And by total revenue?"
RESULT_MARK = "Central"
"""A region's name, which only a reply that holds the computed result contains."""


def code_for(tool: str, prompt: str) -> str:
    how = "sum" if prompt.rfind(FOLLOW_UP) > prompt.rfind(FIRST) else "mean"
    if tool != "pandasai":
        return f"top = df.groupby('region')['revenue'].{how}().nlargest(5)\nprint(top)"
    # PandasAI runs only code that reads its table through SQL.
    table = re.findall(r'table_name="(\w+)"', prompt)[0]
    query = f"SELECT region, {how}(revenue) AS revenue FROM {table} GROUP BY 1 ORDER BY 2 DESC LIMIT 5"
    return f"top = execute_sql_query({query!r})\nresult = {{'type': 'string', 'value': top.to_string()}}"
