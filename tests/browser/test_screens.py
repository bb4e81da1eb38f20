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


def test_no_row_of_a_table_hides_that_it_scrolls(tab):
    open_unfolded(tab, "reference/using", PHONE)
    colours = tab.locator(".kb-more-right :is(tr, th, td)").evaluate_all(
        "parts => parts.map(part => getComputedStyle(part).backgroundColor)"
    )
    assert colours and not any(colour.startswith("rgb(") for colour in colours)  # opaque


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
    visit(tab, (BOOK / "rvm" / "regression.html").as_uri())
    tab.add_style_tag(content="html { scroll-behavior: auto !important; }")
    links = tab.locator("article a[href^='#equation']:not(.headerlink):visible")
    links.first.click()
    links.last.scroll_into_view_if_needed()
    settle(tab)
    place = tab.evaluate("scrollY")
    assert links.first.get_attribute("href") != links.last.get_attribute("href")
    links.last.click()
    settle(tab)
    assert abs(tab.evaluate("scrollY") - place) > 300
    tab.go_back()
    settle(tab)
    assert abs(tab.evaluate("scrollY") - place) < 5


@pytest.mark.parametrize("name", ["svm/smo.ipynb", "reference/glossary.md"])
def test_the_download_button_saves_the_file(tab, name):
    visit(tab, (BOOK / name).with_suffix(".html").as_uri())
    tab.locator(".dropdown-download-buttons > button").click()
    with tab.expect_download() as download:
        tab.locator(".btn-download-source-button").click()
    assert download.value.suggested_filename == name.partition("/")[2]
    source = BOOK.parent / "_sources" / "book" / name
    assert download.value.path().read_bytes() == source.read_bytes()
