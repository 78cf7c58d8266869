"""`research`: a sub-agent for facts that the tables lack. It is the only built-in tool that leaves the company."""
