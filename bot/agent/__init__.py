"""A channel's agent: one loop, with prompts, middleware and the built-in planner around it."""
