"""Finishes charts, workbooks and reports for the people who get them. It runs inside a jail, and is no part of one."""
