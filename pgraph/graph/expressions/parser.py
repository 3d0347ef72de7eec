"""Text to Python's syntax tree, with line breaks allowed anywhere and names spelt as they were written."""

import ast
import io
import re
import tokenize
import unicodedata
import warnings

MAX_LENGTH = 100_000
_DATE = re.compile(rb"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}")

PLAIN = (
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
    *(ast.Constant, ast.List, ast.Tuple, ast.Name, ast.Attribute, ast.Load),
)
"""Expressions that compute nothing. In these, a line break between quotes is a space."""


def syntax(text: str) -> ast.expr:
    """Raises ValueError with the cause. Columns count the UTF-8 bytes of the stripped text, as if it were one line."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
    text = text.strip()
    line = re.sub("[\r\n]", " ", text)
    tree = _parse(line)
    if "#" in line and any(t.type == tokenize.COMMENT for t in tokenize.generate_tokens(io.StringIO(line).readline)):
        raise ValueError("all that follows a # outside quotes would be ignored")
    _refuse_bare_dates(tree, line)
    if line != text:
        _read_quoted_line_breaks(tree, text)
    if not line.isascii():
        _keep_spelling(tree, line.encode())
    return tree


def _parse(line: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of the unknown escape in "\d"
            return ast.parse(line, mode="eval").body
    except SyntaxError as error:
        place = max((error.offset or 0) - 1, 0)
        near = f" near {line[max(place - 20, 0) : place + 20]!r}" if len(line) > 80 and place else ""
        raise ValueError(f"{error.msg}{near}") from None
    except (RecursionError, MemoryError):
        raise ValueError("it is nested too deeply") from None


def _refuse_bare_dates(tree: ast.expr, line: str) -> None:
    """To Python, 2024-12-25 is 1987."""
    raw = line.encode()
    for node in ast.walk(tree) if _DATE.search(raw) else ():
        if isinstance(node, ast.BinOp) and (date := _DATE.fullmatch(raw, node.col_offset, node.end_col_offset or 0)):
            raise ValueError(f'a date is text, so write "{date[0].decode()}" with its quotes')


def _read_quoted_line_breaks(tree: ast.expr, text: str) -> None:
    r"""Inside JSON, `split('\n')` arrives with a real line break, which Python would refuse."""

    def quoted(root: ast.expr) -> list[ast.Constant]:
        return [node for node in ast.walk(root) if isinstance(node, ast.Constant) and isinstance(node.value, str)]

    def reread(pattern: str, space: str) -> list[str]:
        return [str(node.value) for node in quoted(_parse(re.sub(pattern, space, text)))]

    if all(isinstance(node, PLAIN) for node in ast.walk(tree)):
        values = reread("[\r\n]+", " ")
    else:  # A form feed is white space too, so the two readings differ just where a line broke.
        readings = zip(reread("\r\n?|\n", " "), reread("\r\n?|\n", "\f"), strict=True)
        values = ["".join(a if a == b else "\n" for a, b in zip(*pair, strict=True)) for pair in readings]
    for node, value in zip(quoted(tree), values, strict=True):
        node.value = value


def _keep_spelling(tree: ast.expr, line: bytes) -> None:
    """Python rewrites some letters in names, such as the one in dose_µg, which would then match no fact."""

    def spelling(name: str, start: int, end: int | None) -> str:
        written = line[start:end].decode(errors="replace").strip(" \t\f.)")
        return written if unicodedata.normalize("NFKC", written) == name else name

    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = spelling(node.id, node.col_offset, node.end_col_offset)
        elif isinstance(node, ast.Attribute):
            node.attr = spelling(node.attr, node.value.end_col_offset or 0, node.end_col_offset)
        elif isinstance(node, ast.arg | ast.keyword) and node.arg:
            end = node.end_col_offset if isinstance(node, ast.arg) else line.find(b"=", node.col_offset)
            node.arg = spelling(node.arg, node.col_offset, end)
