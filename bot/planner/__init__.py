"""The built-in planner, which answers plain questions by rule when no model is set. It never guesses.

question → `lexing` → tokens → `grammar` → `query` → `writing` → pandas code → `replying` → reply

`answering` runs these in order. `schema` is what they know about the table.
"""
