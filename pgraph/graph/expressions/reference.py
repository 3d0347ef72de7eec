"""The language in brief, for a model that is to write it."""

REFERENCE = r"""An expression is one Python expression. It changes nothing, and may span lines.
- `a.b` reads a dict's key, as in `rows[0].id`. field("Order ID") reads a fact whose name has spaces.
- A missing fact or key is not false but unknown, and so is a number compared with its text. default(x, fallback) gives the fallback where x is missing or null, as in `default(fraud, false)`. known(x) says whether it is there.
- Literals: numbers, text, f-strings, lists, tuples, dicts, true, false, null. There are no sets. A kept tuple becomes a list.
- + - * / // % **, comparisons, in, is None, and, or, not, `a if c else b`, `x[i]`, `x[i:j]`, `[*a, b]`, `d | e`, comprehensions and generators. No `:=`.
- As in Python: len, sum, min, max, sorted, any, all, next, abs, round, floor, ceil, int, float, str, bool, list, dict, range, enumerate, zip, reversed. A lambda can only be a `key=`.
- find(pattern, text): the first match's first group, or the whole match, or "". find_all(pattern, text): as re.findall. sub(pattern, replacement, text). Flags go inline: "(?i)id". escape(text) makes text literal in a pattern.
- number(text): the first number in it, as 1200.5 in "$1,200.50". It is unknown if there is none, unless you write number(text, fallback).
- unique(items), from_json(text), to_json(value), days_between(start, end) for ISO dates.
- Methods of text: lower, upper, casefold, title, capitalize, swapcase, strip, lstrip, rstrip, removeprefix, removesuffix, replace, split, rsplit, splitlines, partition, rpartition, join, startswith, endswith, find, rfind, index, rindex, count, center, ljust, rjust, zfill, isalnum, isalpha, isascii, isdecimal, isdigit, isnumeric, isspace, islower, isupper, istitle. Of lists: index, count. Of dicts: get, keys, values, items.
- It fails on a wrong type, an index out of range, or after about 100,000 rounds of a loop."""  # noqa: E501
