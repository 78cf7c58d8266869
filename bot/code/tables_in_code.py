"""How code uses the variables that hold tables."""

import ast
import re
from collections.abc import Mapping

_TAKE_A_NAME = {"sql", "original"}


def with_names(code: str, names: Mapping[str, str]) -> str:
    """The code with these variables renamed, also where a query or `original` names them."""
    if not names:
        return code
    tree = ast.parse(code)
    in_text = re.compile(rf"(?<![\w'.])({'|'.join(map(re.escape, names))})(?![\w'])")
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) if name in names:
                node.id = names[name]
            case ast.Call(func=ast.Name(id=function), args=[first, *_]) if function in _TAKE_A_NAME:
                for text in (one for one in ast.walk(first) if isinstance(one, ast.Constant)):
                    if isinstance(text.value, str):
                        text.value = in_text.sub(lambda found: names[found[1]], text.value)
    return ast.unparse(tree)
