from evals.speed.__main__ import PAGE, redrawn, saved, table


def test_the_page_shows_the_saved_figures():
    page = PAGE.read_text("utf-8")
    assert table(saved()) in page
    assert redrawn(page, saved()) == page


def test_a_figure_is_judged_by_the_direction_of_its_target():
    rows = table({"scaling": {"speed_up": 2.9}, "extraction": {"ratio": 2.9}})
    assert "| 2.9× | ≥ 3× | **no** |" in rows
    assert "| 2.9× | ≤ 5× | yes |" in rows
    assert "| not run | ≤ 300 ms |" in rows
