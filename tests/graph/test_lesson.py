"""The example from which models learn the language."""

import re
from pathlib import Path

import pytest

import pgraph
from pgraph.core.language import language


@pytest.mark.parametrize("advice_only", [False, True])
def test_the_example_is_readable_and_runs(advice_only):
    @pgraph.tool(effect="read")
    def get_loan(loan: str):
        return "offline" if loan == "L20" else {"days_late": int(loan[1:])}

    def resend() -> dict:
        return {"days_late": 20}

    def renew() -> None: ...

    Path("example.yaml").write_text(re.search(r"```yaml\n(.*?)```", language(advice_only), re.DOTALL)[1])
    assert pgraph.check("example.yaml").findings == []
    tools = [get_loan, resend, renew]
    assert pgraph.run("example.yaml", tools, request="Renew L2 and L20.").answer == "You owe 5.5"
    assert pgraph.run("example.yaml", tools, request="Renew L20.").episode.tools == ["get_loan", "resend", "renew"]
