"""The database's format. A released migration never changes: add another."""

import re

from sqlite_utils import Database, Migrations

migrations = Migrations("pgraph")


@migrations()
def format_1(db: Database) -> None:
    db.executescript("""
        CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE calls (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL, role TEXT NOT NULL, model TEXT NOT NULL,
            task TEXT NOT NULL, repeat INTEGER NOT NULL, position INTEGER NOT NULL, request TEXT,
            reply TEXT, error TEXT, input_tokens INTEGER NOT NULL DEFAULT 0,
            output_tokens INTEGER NOT NULL DEFAULT 0, usd REAL NOT NULL, seconds REAL
        );
        CREATE INDEX calls_by_key ON calls (key);
        CREATE TABLE tool_calls (
            key TEXT PRIMARY KEY, tool TEXT NOT NULL, arguments TEXT NOT NULL, begun INTEGER NOT NULL, outcome TEXT
        );
        CREATE TABLE questions (key TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, question TEXT NOT NULL);
        CREATE TABLE clocks (key TEXT PRIMARY KEY, seconds REAL NOT NULL, replies INTEGER NOT NULL);
        CREATE TABLE episodes (
            id INTEGER PRIMARY KEY, task TEXT NOT NULL, repeat INTEGER NOT NULL, agent TEXT NOT NULL,
            purpose TEXT NOT NULL, input TEXT NOT NULL, given TEXT NOT NULL, status TEXT NOT NULL,
            answer TEXT NOT NULL, score REAL NOT NULL, feedback TEXT NOT NULL, usage TEXT NOT NULL,
            UNIQUE (task, repeat, agent)
        );
        CREATE TABLE steps (
            episode INTEGER NOT NULL REFERENCES episodes (id), position INTEGER NOT NULL, node TEXT,
            advice TEXT NOT NULL, tool TEXT, observation TEXT NOT NULL, detail TEXT NOT NULL,
            PRIMARY KEY (episode, position)
        );
        CREATE TABLE graphs (digest TEXT PRIMARY KEY, graph TEXT NOT NULL);
        CREATE TABLE rounds (number INTEGER PRIMARY KEY, decision TEXT NOT NULL, detail TEXT NOT NULL);
        CREATE TABLE test_looks (subject TEXT PRIMARY KEY, at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
    """)


@migrations()
def format_2(db: Database) -> None:
    """An episode's purpose and cause get columns, and a run can hold the replies of another."""
    for column in ("cause", "phase", "method", "graph", "mode"):
        db.execute(f"ALTER TABLE episodes ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE episodes ADD COLUMN round INTEGER")
    db.execute("UPDATE episodes SET cause = answer, answer = '' WHERE status != 'done'")
    db.execute("UPDATE episodes SET cause = 'The episode reached its step limit.' || cause WHERE status = 'step_limit'")
    for number, label, agent in db.execute("SELECT id, purpose, agent FROM episodes").fetchall():
        db.execute(
            "UPDATE episodes SET phase = ?, round = ?, method = ?, graph = ?, mode = ? WHERE id = ?",
            [*_purpose(label, agent), number],
        )
    # The starting graph may have run on the first few validation tasks only, and that is no validation score.
    db.execute("""
        UPDATE rounds SET detail = json_set(detail, '$.validation_before', NULL)
        WHERE json_extract(detail, '$.parent') = (SELECT digest FROM graphs ORDER BY rowid LIMIT 1)
        AND (SELECT count(*) FROM episodes WHERE purpose = 'validate start')
            < (SELECT json_extract(value, '$.split[1]') FROM run WHERE key = 'settings')
    """)
    db.execute("CREATE TABLE reused_replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")


@migrations()
def format_3(db: Database) -> None:
    db.execute("ALTER TABLE episodes ADD COLUMN measures TEXT NOT NULL DEFAULT '{}'")


@migrations()
def format_4(db: Database) -> None:
    """Replies and episodes keep the duration of their calls, and training has a ledger."""
    db.execute("UPDATE calls SET reply = json_set(reply, '$.seconds', seconds) WHERE json_valid(reply)")
    db.execute("ALTER TABLE episodes ADD COLUMN seconds REAL NOT NULL DEFAULT 0")
    db.execute("""
        CREATE TABLE ledger (
            account TEXT NOT NULL, key TEXT, round INTEGER NOT NULL, calls INTEGER NOT NULL,
            input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, usd REAL NOT NULL, UNIQUE (account, key)
        )
    """)


@migrations()
def format_5(db: Database) -> None:
    """A write names its episode, and an episode the facts that came from observers."""
    db.execute("ALTER TABLE tool_calls ADD COLUMN scope TEXT NOT NULL DEFAULT ''")
    db.execute("CREATE INDEX writes_by_scope ON tool_calls (scope) WHERE begun")
    db.execute("ALTER TABLE episodes ADD COLUMN observed TEXT NOT NULL DEFAULT '{}'")


def _purpose(label: str, agent: str) -> tuple[str, int | None, str, str, str]:
    """Format 1 had these only inside the stage's name and the agent's key."""
    guided = re.match(r"(?:resolved|options|paper|(strict|planned)(?:\+chooser|:outline)?):(\w+)", agent)
    graph, mode = (guided[2], guided[1] or "advised") if guided else ("", "")
    if in_round := re.fullmatch(r"round (\d+): (.+)", label):
        return in_round[2], int(in_round[1]), "", graph, mode
    phase, _, method = label.partition(" ")
    return phase, None, method, graph, mode
