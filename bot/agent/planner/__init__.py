"""The built-in planner, which answers plain questions by rule when no model is set. It never guesses.

question → `lexer` → tokens → `parser` → `query` → `writer` → pandas code → `wording` → reply
"""
