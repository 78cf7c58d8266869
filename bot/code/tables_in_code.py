"""How code uses the variables that hold tables."""

import ast
import re
from collections.abc import Collection, Mapping

_TAKE_A_NAME = {"sql", "original"}


def stacks(code: str, variables: Collection[str]) -> bool:
    """Whether it puts the rows of two of these tables together, with nothing that tells them apart."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(func=ast.Attribute(attr="concat"), args=[ast.List(elts=parts) | ast.Tuple(elts=parts), *_]):
                is_told_apart = any(keyword.arg in ("axis", "keys") for keyword in node.keywords)
                if not is_told_apart and sum(isinstance(one, ast.Name) and one.id in variables for one in parts) > 1:
                    return True
            case ast.Constant(value=str(text)) if re.search(r"(?i)\bunion\b", text):
                if len({*re.findall(r"(?i)select\s+\*\s+from\s+(\w+)", text)} & {*variables}) > 1:
                    return True
    return False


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
