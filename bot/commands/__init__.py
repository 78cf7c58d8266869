"""Chat commands. They work on every platform and call no model. `catalog` lists them."""
