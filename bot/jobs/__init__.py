"""From a platform's event to a delivered answer.

inbox      stores a question once, if `admission` lets it in
lanes      where it waits
queue      Docket: tells a worker, and runs the periodic jobs
worker     picks a lane by `fairness`, and takes its `lease`
attempt    takes the turn, stores the answer and delivers it
"""
