"""From a platform's event to a delivered answer.

inbox      stores a question once, if `admission` lets it in
lanes      where it waits, in its thread's order
dispatch   Docket gives each waiting lane to a worker, and does so again after a fault or a crash
worker     takes the lane's `lease`, which fences its writes
attempt    takes the turn, stores the answer and delivers it
queue      starts and stops all of these, and the periodic jobs
"""
