"""The built book on a phone, in print, and under the Back button."""

from itertools import pairwise

import pytest
from scratch import ROOT

from kernelbook.publish._browser import settle, visit

BOOK = ROOT / "_build" / "html" / "book"
PHONE = {"width": 390, "height": 800}


def open_unfolded(tab, name, size):
    tab.set_viewport_size(size)
    visit(tab, (BOOK / f"{name}.html").as_uri())
    tab.evaluate("document.querySelectorAll('article details').forEach(d => { d.open = true; })")
    tab.evaluate("dispatchEvent(new Event('kb-typeset-all'))")
    settle(tab)


@pytest.mark.parametrize("name", ["applied/kernel-trick", "rvm/sparsity", "svm/regression"])
def test_formulas_break_or_shrink_to_fit_a_phone_and_lose_nothing(tab, name):
    open_unfolded(tab, name, PHONE)
    formulas = tab.locator("article div.math")
    scrolling = formulas.locator(".kb-more-right").count()
    assert scrolling <= formulas.count() / 20
    glyphs = tab.locator(".kb-too-wide > .kb-broken").evaluate_all("""boxes => boxes.map(box =>
        [box, box.previousSibling].map(
            form => [...form.querySelectorAll('use')].map(use => use.dataset.c).join()))""")
    assert glyphs and all(broken == whole for broken, whole in glyphs)
    tab.set_viewport_size({"width": 1280, "height": 800})
    settle(tab)
    assert tab.locator("div.math > .kb-broken:visible").count() == 0


def test_a_wide_table_shows_every_column_on_a_phone_under_its_heading(tab):
    open_unfolded(tab, "reference/using", PHONE)
    table = tab.locator("table.kb-stacked").first
    edges = table.locator("td").evaluate_all("a => a.map(td => td.getBoundingClientRect().right)")
    assert max(edges) <= PHONE["width"]
    heading = table.locator("th").last.text_content()
    assert table.locator(".kb-heading:visible", has_text=heading).count() > 1
    tab.set_viewport_size({"width": 1280, "height": 800})
    assert table.locator("th").last.is_visible() and not tab.locator(".kb-heading:visible").count()


def test_panels_are_stacked_on_a_phone(tab):
    open_unfolded(tab, "svm/logistic", PHONE)
    figure = tab.locator("#fig-logistic-boundaries")
    first, second = (panel.bounding_box() for panel in figure.locator(".kb-panels > div").all())
    assert second["y"] >= first["y"] + first["height"] and first["width"] > 300
    tab.set_viewport_size({"width": 1280, "height": 800})
    assert figure.locator("img:visible").count() == 1


def test_the_stacked_panels_of_a_slider_move_with_it(tab):
    open_unfolded(tab, "svm/smo", PHONE)
    figure = tab.locator("figure:has(.kb-panels + .kb-slider)").first
    first, second = (panel.bounding_box() for panel in figure.locator(".kb-panels > div").all())
    assert second["y"] >= first["y"] + first["height"] and first["width"] > 250
    figure.get_by_role("slider").press("End")
    last = figure.locator(".kb-slider img").last.get_attribute("src")
    assert [part.get_attribute("src") for part in figure.locator("img:visible").all()] == [last] * 2


def test_each_row_of_a_broken_formula_starts_a_line(tab):
    open_unfolded(tab, "svm/regression", PHONE)
    formulas = tab.locator(".kb-too-wide > .kb-broken").evaluate_all("""boxes => boxes.map(box =>
        [...box.children].map(row => row.getBoundingClientRect().toJSON()))""")
    neighbours = [pair for rows in formulas for pair in pairwise(rows)]
    assert neighbours and all(upper["bottom"] <= lower["top"] for upper, lower in neighbours)


@pytest.mark.parametrize("size", [{"width": 1280, "height": 800}, PHONE])
def test_a_mark_within_a_folded_proof_can_be_clicked(tab, size):
    open_unfolded(tab, "background/learning-bounds", size)
    mark = tab.locator(".sd-dropdown .kb-margin > summary").first
    assert mark.evaluate("""mark => {
        scrollBy({ top: mark.getBoundingClientRect().top - 300, behavior: 'instant' });
        const { x, y, width, height } = mark.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === mark;
    }""")


def test_print_is_dark_on_light_with_whole_code_and_only_the_open_solutions(tab):
    tab.emulate_media(color_scheme="dark")
    visit(tab, (BOOK / "svm" / "smo.html").as_uri())
    tab.locator(".kb-solution > summary").first.click()
    tab.evaluate("""addEventListener('beforeprint', () => {
        window.printed = {
            ink: getComputedStyle(document.querySelector('article div.math svg')).color,
            open: document.querySelectorAll('.kb-solution[open]').length,
        };
    })""")
    tab.pdf()
    printed = tab.evaluate("printed")
    assert max(map(int, printed["ink"][4:-1].split(","))) < 90 and printed["open"] == 1
    assert tab.locator(".kb-solution[open]").count() == 1
    assert tab.locator("html").get_attribute("data-theme") == "dark"

    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 560, "height": 800})
    hidden = tab.locator("article pre").evaluate_all(
        "a => a.map(p => p.scrollWidth - p.clientWidth)"
    )
    assert max(hidden) <= 1 and tab.locator(".kb-solution:visible").count() == 1


def test_back_returns_to_where_the_reader_was(tab):
    # Formulas are still being set, as on a slow machine, so the line's offset in the page changes.
    tab.add_init_script("window.requestIdleCallback = work => setTimeout(work, 150)")
    visit(tab, (BOOK / "rvm" / "regression.html").as_uri())
    tab.add_style_tag(content="html { scroll-behavior: auto !important; }")
    links = tab.locator("article a[href^='#equation']:not(.headerlink):visible")
    links.first.click()
    links.last.scroll_into_view_if_needed()
    settle(tab)
    assert links.first.get_attribute("href") != links.last.get_attribute("href")
    top = links.last.evaluate(
        "link => { const { top } = link.getBoundingClientRect(); link.click(); return top; }"
    )
    settle(tab)
    assert abs(links.last.bounding_box()["y"] - top) > 300
    tab.go_back()
    tab.evaluate("dispatchEvent(new Event('kb-typeset-all'))")
    settle(tab)
    assert abs(links.last.bounding_box()["y"] - top) < 5


@pytest.mark.parametrize(
    "address", ["[href^='#']:not(.headerlink)", "[href^='../'][href*='.html']"]
)
def test_back_returns_to_the_same_line_with_the_same_folds_open(tab, address):
    visit(tab, (BOOK / "svm" / "soft-margin.html").as_uri())
    tab.locator(".kb-solution > summary").nth(1).click()
    link = tab.locator(f"article p a{address}:visible").last
    link.evaluate("link => link.scrollIntoView({ block: 'center', behavior: 'instant' })")
    settle(tab)
    folds = "[...document.querySelectorAll('article details')].map(fold => fold.open)"
    top, opened = link.bounding_box()["y"], tab.evaluate(folds)
    link.click()
    tab.wait_for_url(lambda url: not url.endswith("soft-margin.html"))
    tab.go_back()
    tab.wait_for_selector("html.kb-fitted")
    settle(tab)
    assert tab.evaluate(folds) == opened and abs(link.bounding_box()["y"] - top) < 5


def test_a_folded_formula_is_set_when_its_fold_opens(tab):
    visit(tab, (BOOK / "svm" / "smo.html").as_uri())
    fold = tab.locator(".kb-solution:has(.math)").last
    assert not fold.locator("mjx-container").count()
    fold.locator("> summary").click()
    fold.locator(".math > mjx-container").first.wait_for()


def test_inline_formulas_are_no_tab_stops_and_marks_have_names_of_their_own(tab):
    open_unfolded(tab, "linear/duality", {"width": 1280, "height": 800})
    formulas = tab.locator("article span.math > mjx-container")
    assert set(formulas.evaluate_all("all => all.map(each => each.tabIndex)")) == {-1}
    marks = tab.locator(".kb-margin > summary")
    names = marks.evaluate_all("all => all.map(each => each.ariaLabel)")
    assert len(set(names)) == len(names) > 10


def test_the_colour_switch_keeps_the_focus(tab):
    visit(tab, (BOOK / "linear" / "margins.html").as_uri())
    tab.locator(".theme-switch-button:visible").press("Enter")
    tab.wait_for_selector(".theme-switch-button:focus")
    assert tab.locator(":focus").evaluate("b => getComputedStyle(b).outlineStyle") == "solid"


@pytest.mark.parametrize("name", ["svm/smo.ipynb", "reference/glossary.md"])
def test_the_download_button_saves_the_file(tab, name):
    visit(tab, (BOOK / name).with_suffix(".html").as_uri())
    tab.locator(".dropdown-download-buttons > button").click()
    with tab.expect_download() as download:
        tab.locator(".btn-download-source-button").click()
    assert download.value.suggested_filename == name.partition("/")[2]
    source = BOOK.parent / "_sources" / "book" / name
    assert download.value.path().read_bytes() == source.read_bytes()
