"""Clean a seeded dirty table with Python, by written rules. Code checks the result."""

import csv
import io
import random
import statistics
from collections import Counter
from datetime import date, timedelta
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import Functions
from pgraph.envs import sandbox
from pgraph.envs.loader import Wanted
from pgraph.envs.workshop import Workshop

DESCRIPTION = "You clean a CSV file by the rules given, with Python and its standard library. Save it, then finish."
_RULES = """\
Clean table.csv, a table of {subject}, and save it as cleaned.csv with the same columns.
1. No cell has spaces around it. A cell that holds no real value, however that is marked, is missing.
2. Drop the rows whose {0} is missing. Keep one row for each {0}.
3. {1} is in title case, with single spaces. {2} is in lower case.
4. {3} is written YYYY-MM-DD. In dates with slashes, the {first} comes first.
5. {4} is a plain number. Where it is missing, {gaps}."""
_GAPS = {
    "median": "use the median of its known values, taken after rule 2",
    "zero": "use 0",
    "drop": "drop the row",
}
_SUBJECTS = {
    "customers": (("customer_id", "name", "plan", "joined", "balance"), ("basic", "plus", "premium")),
    "orders": (("order_id", "buyer", "status", "placed", "total"), ("open", "shipped", "returned")),
    "staff": (("staff_id", "employee", "team", "hired", "bonus"), ("sales", "support", "design")),
}
_NAMES = ("Ada", "Bruno", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ivo", "Júlia", "Kofi", "Lena")
_MISSING = ("", "N/A", "null", "-", "?", "unknown")
_SPLIT = (40, 20, 40)


def _table(number: int, seed: int) -> Task:
    """The clean rows come first and are then spoilt, so the answer does not depend on any cleaning code."""
    draw = random.Random(f"data-cleaning:{seed}:{number}")
    subject, gaps, first = (draw.choice(list(options)) for options in (_SUBJECTS, _GAPS, ("day", "month")))
    columns, kinds = _SUBJECTS[subject]
    facts = [
        (key, " ".join(draw.sample(_NAMES, 2)), draw.choice(kinds), date(2020, 1, 1) + timedelta(draw.randrange(1500)))
        for key in draw.sample(range(1000, 10_000), draw.randint(30, 60))
    ]
    amounts = {key: draw.randint(5, 9000) for key, *_ in facts[draw.randint(2, 6) :]}
    filler = statistics.median(amounts.values()) if gaps == "median" else 0
    clean = [
        [str(key), name, kind, day.isoformat(), str(amounts.get(key, filler))]
        for key, name, kind, day in facts
        if key in amounts or gaps != "drop"
    ]

    def spoilt(key: Any, name: str, kind: str, day: date) -> list[str]:
        amount = amounts.get(key)
        spellings = (
            [str(key)] if key else _MISSING,
            [name, name.upper(), name.lower(), name.replace(" ", "  ")],
            [kind, kind.upper(), kind.title()],
            [day.isoformat(), f"{day:%d/%m/%Y}" if first == "day" else f"{day:%m/%d/%Y}", f"{day:%Y.%m.%d}"],
            [str(amount), f"${amount:,}", f"{amount:,}.00", f"{amount} USD"] if amount else _MISSING,
        )
        return [draw.choice(("{}", "{}", " {}", "{} ")).format(draw.choice(options)) for options in spellings]

    keyless = [(None, name, kind, day) for _, name, kind, day in draw.sample(facts, 3)]
    dirty = [spoilt(*row) for row in [*facts, *draw.sample(facts, 5), *keyless]]
    draw.shuffle(dirty)
    text = _RULES.format(*columns, subject=subject, first=first, gaps=_GAPS[gaps])
    return Task(id=f"table-{number}", input=text, data={"dirty": [list(columns), *dirty], "clean": [columns, *clean]})


def _comparable(row: list[str]) -> tuple[str | float, ...]:
    """12 and 12.0 are the same number."""
    return tuple(float(cell) if cell.replace(".", "", 1).isdecimal() else cell for cell in row)


class Cleaning(Workshop):
    name = "data-cleaning"

    def tools(self) -> Functions:
        return [self.read_file, self.run_python, self.finish]

    async def start(self) -> str:
        text = await super().start()
        with (self.workspace.folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(self.task.data["dirty"])
        return text

    def read_file(self, path: str) -> str:
        """Get a file's text."""
        return self._read(path).output

    def finish(self) -> None:
        """Hand in cleaned.csv."""

    def _read(self, path: str, limit: int | None = None) -> sandbox.Ran:
        return self.workspace.run(f"print(open({path!r}, encoding='utf-8-sig').read(), end='')", limit)

    def score(self, episode: Episode) -> Score:
        """F1 over whole rows, in any order."""
        text, failure = self._read("cleaned.csv", 100_000)
        columns, *clean = self.task.data["clean"]
        header, *saved = [row for row in csv.reader(io.StringIO(text, newline=None)) if row] or [[]]
        if failure or header != list(columns):
            return Score(0.0, "cleaned.csv cannot be read." if failure else "cleaned.csv has other columns.")
        given, wanted = (Counter(map(_comparable, rows)) for rows in (saved, clean))
        right = (given & wanted).total()
        by_key = {row[0]: row for row in wanted}
        pairs = [zip(columns, row, by_key[row[0]], strict=False) for row in given if row[0] in by_key]
        wrong = sorted({name for pair in pairs for name, cell, due in pair if cell != due})
        feedback = f"{right} of the {len(saved)} rows are right, and {len(clean)} are due."
        return Score(2 * right / (len(saved) + len(clean)), feedback + f" Wrong in: {', '.join(wrong)}." * bool(wrong))


def missing() -> str | None:
    return sandbox.missing(Cleaning.name)


def environment(wanted: Wanted) -> Environment:
    split = wanted.generated(Cleaning.name, _SPLIT, most=10_000)
    sandbox.require(Cleaning.name)
    train, validation, test = split
    # Each split has its own numbers, so that another training size is tested on the same tables.
    starts = {"train": (10_000, train), "validation": (20_000, validation), "test": (30_000, test)}
    return Environment(
        name=Cleaning.name,
        description=DESCRIPTION,
        tasks={name: [_table(start + n, wanted.seed) for n in range(count)] for name, (start, count) in starts.items()},
        world=Cleaning,
        simulated=True,
        max_steps=10,
        split=split,
    )
