import pytest

import pgraph
from tests.support.parcels import HELPFUL, all_roles, edges, environment, evolve
from tests.support.scripted import Scripted


@pytest.mark.slow
def test_the_report_shows_what_each_edge_is_worth(visit):
    failing = edges(("track", "End", {"on_error": True, "condition": "<img src=x>"}))
    script = all_roles(HELPFUL | {"add_edges": HELPFUL["add_edges"] + failing})
    evolve(script=script)
    pgraph.ablate("run", env=environment(), model=Scripted(script), prune="pruned.yaml", margin=1, progress=False)
    for folder in ("run", "run/ablation"):
        page = visit(pgraph.report(folder).page)
        assert page.locator(".worth tbody tr").first.locator("td").all_inner_texts()[1:3] == ["helps here", "-0.50"]
        assert page.locator(".worth tbody td").nth(3).inner_text().splitlines()[1] == "0/3/3"
        assert "<img src=x>" in page.inner_text(".worth")
        assert "removed the node apologise" in page.inner_text(".worth")
        assert "[not exercised]" in page.text_content(".canvas")
        page.click(".edges tr:has(.helps-here) .name button")
        assert "score -0.50 (95% interval" in page.inner_text(".chosen")
        page.close()
