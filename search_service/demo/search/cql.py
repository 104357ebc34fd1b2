"""Parse CQL into a tree of clauses."""

import re
from dataclasses import dataclass
from functools import cache
from typing import cast

from lark import Lark, LarkError, Token, Tree

from search_service.demo.replies import ApiError

_GRAMMAR = r"""
start: expression (_ORDER _BY sort ("," sort)*)?
sort: WORD DIRECTION?
expression: _operand ((AND | OR) _operand | negation)*
_operand: clause | negation | "(" expression ")"
negation: _NOT _operand
clause: WORD OPERATOR _value
      | WORD IN "(" _value ("," _value)* ")"
      | WORD NOT_IN "(" _value ("," _value)* ")"
_value: WORD | STRING | function
function: WORD "(" (WORD | STRING)? ")"

AND.2: /and\b/i
OR.2: /or\b/i
IN.2: /in\b/i
NOT_IN.3: /not\s+in\b/i
_NOT.2: /not\b/i
_ORDER.2: /order\b/i
_BY.2: /by\b/i
DIRECTION.2: /(asc|desc)\b/i
OPERATOR: "!=" | "!~" | ">=" | "<=" | "=" | "~" | ">" | "<"
WORD: /\w[\w.-]*/
STRING: /"(?:[^"\\]|\\[\s\S])*"/ | /'(?:[^'\\]|\\[\s\S])*'/
%ignore /\s+/
"""
_RESERVED = re.compile(
    "after|and|as|avg|before|begin|by|commit|contains|count|distinct|else|empty|end|explain|from|"
    "having|if|in|inner|insert|into|is|isnull|left|like|limit|max|min|not|null|or|order|outer|"
    r"right|select|sum|then|was|where|update|\d+[a-z_]\w*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Function:
    name: str
    argument: str = ""


@dataclass(frozen=True)
class Clause:
    field: str
    operator: str  # in lower case, such as "=" or "not in"
    values: tuple[str | Function, ...]

    @property
    def negative(self) -> bool:
        return self.operator in ("!=", "!~", "not in")


@dataclass(frozen=True)
class Group:
    operator: str  # and, or, not
    parts: tuple["Clause | Group", ...]


@dataclass(frozen=True)
class Cql:
    where: Clause | Group
    order: tuple[tuple[str, bool], ...]  # field, descending


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def parse(cql: str, *, cloud: bool) -> Cql:
    try:
        expression, *sorts = cast("list[Tree[Token]]", _parser().parse(cql).children)
        where = first = _node(expression, cloud)
        while isinstance(first, Group) and first.operator != "not":
            first = first.parts[0]
        if isinstance(first, Group) or first.negative:
            raise LarkError("A query may not start with a negative clause")
    except (LarkError, RecursionError) as error:
        raise ApiError(400, f"Could not parse cql : {cql}") from error
    order = [[str(word).lower() for word in sort.children] for sort in sorts]
    return Cql(where, tuple((words[0], words[1:] == ["desc"]) for words in order))


def _node(tree: Tree[Token], cloud: bool) -> Clause | Group:
    if tree.data == "clause":
        field, operator, *values = tree.children
        if field in ("space", "space.key") and any(_is_bare_number(value) for value in values):
            raise LarkError("A key that starts with a digit needs quotes")
        return Clause(str(field), " ".join(str(operator).lower().split()), (*map(_value, values),))
    alternatives: list[Clause | Group] = []
    joint = "or"
    for child in tree.children:
        if isinstance(child, Token):
            joint = child.lower()
            continue
        part = _node(child, cloud)
        if joint == "or":
            alternatives.append(part)
        else:
            if cloud:  # left to right, where Data Center binds AND tighter
                alternatives = [_join("or", *alternatives)]
            alternatives.append(_join("and", alternatives.pop(), part))
        joint = "and"
    node = _join("or", *alternatives)
    return Group("not", (node,)) if tree.data == "negation" else node


def _join(operator: str, *parts: Clause | Group) -> Clause | Group:
    flat: list[Clause | Group] = []
    for part in parts:
        flat += part.parts if isinstance(part, Group) and part.operator == operator else [part]
    return Group(operator, tuple(flat)) if len(flat) > 1 else flat[0]


def _is_bare_number(value: Token | Tree[Token]) -> bool:
    return isinstance(value, Token) and value[0].isdigit()


def _value(value: Token | Tree[Token]) -> str | Function:
    if isinstance(value, Tree):
        return Function(*(str(_value(child)) for child in value.children))
    if value.type == "STRING":
        return re.sub(r"""\\(["'\\])""", r"\1", value[1:-1])
    if _RESERVED.fullmatch(value):
        raise LarkError("A reserved word needs quotes")
    return str(value)
