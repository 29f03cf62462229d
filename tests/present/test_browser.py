"""The report in a real browser."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import eigenlens as el
from tests.support import A, assert_close

BOXES = """nodes => nodes.filter(node => node.getBoundingClientRect().width).map(node => {
    const {left, right, top, bottom} = node.getBoundingClientRect();
    return {left, right, top, bottom, text: node.textContent};
})"""


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        # The flag allows WebGL where there is no graphics card.
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a fit's report, and fails the test on any error, dialog or request."""
    troubles, page = [], browser.new_page()
    path = tmp_path / "report.html"
    own = (path.as_uri(), "data:", "blob:")
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(own) or troubles.append(request.url))

    def open_report(fit, width=900):
        page.set_viewport_size({"width": width, "height": 700})
        fit.report(path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert troubles == []


def shown(page, name):
    # Without a graphics card the 3-D view is slow, so only the test that draws all keeps it.
    page.locator("figure[data-name=space]").evaluate_all("all => all.forEach(one => one.remove())")
    figure = page.locator(f"figure[data-name={name}]")
    figure.evaluate("figure => figure.scrollIntoView()")
    figure.locator(".main-svg").first.wait_for()
    return figure


def overlap(a, b):
    # A text's box is a little taller than its letters.
    across = min(a["right"], b["right"]) > max(a["left"], b["left"])
    return across and min(a["bottom"], b["bottom"]) - 2 > max(a["top"], b["top"])


def test_a_reader_changes_axes_and_colouring_sorts_and_downloads(opened, penguins):
    page = opened(penguins)
    figure = shown(page, "scores")
    expect(figure.locator(".legendtext")).to_have_text(["Adelie", "Chinstrap", "Gentoo"])
    figure.get_by_role("combobox", name="Colour").select_option("island")
    figure.get_by_role("combobox", name="Axes").select_option("PC2 and PC4")
    expect(figure.locator(".legendtext")).to_have_text(["Biscoe", "Dream", "Torgersen"])
    expect(figure.locator(".xtitle")).to_have_text("PC2 (19.3%)")
    expect(figure.locator(".ytitle")).to_have_text("PC4 (2.7%)")
    drawn = figure.locator(".plot").evaluate(
        "plot => plot._fullData.filter(trace => trace.showlegend).flatMap(trace => [...trace.y])"
    )
    assert_close(sorted(drawn), sorted(penguins.keep(4).observations.scores["PC4"]), 1e-6)

    with page.expect_download() as download:
        figure.get_by_role("button", name="SVG").click()
    assert "PC4 (2.7%)" in download.value.path().read_text()

    table = page.locator("figure.table").first
    table.get_by_role("columnheader", name="mean").click()
    means = table.locator("tbody td:nth-child(3)")
    expect(means).to_have_text(["4,202", "200.9", "43.92", "17.15"])
    table.get_by_role("columnheader", name="mean").click()
    expect(means).to_have_text(["17.15", "43.92", "200.9", "4,202"])


def test_names_stay_text_and_nothing_uploads(opened, awkward, awkward_names):
    page = opened(awkward)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("figure.chart .plot-container")).to_have_count(9)
    assert page.locator("main :is(img, b, i, u, a[href]), svg a").count() == 0
    buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
    assert buttons
    assert not [
        title for title in buttons if {"Share", "Cloud", "Upload"} & {*title.title().split()}
    ]
    expect(page.locator("tbody th").first).to_have_text(awkward_names[0])

    figure = shown(page, "scores")
    expect(figure.locator(".xtitle")).to_contain_text("<u>first</u>")
    assert awkward_names[0] in figure.locator(".legendtext").all_text_contents()
    figure.locator(".plot").evaluate(
        """plot => Plotly.Fx.hover(plot, [{pointNumber: 0,
            curveNumber: plot.data.findIndex(trace => trace.showlegend)}])"""
    )
    expect(figure.locator(".hovertext")).to_contain_text(
        f"{awkward_names[0]}<i>kind</i>: {awkward_names[0]}<u>first</u>"
    )
    ticks = shown(page, "loadings").locator(".ytick").all_text_contents()
    assert {"$x^2$ %{y}", "温度 і тиск", "=1+1"} <= set(ticks)


@pytest.mark.parametrize("width", [900, 390])
def test_ten_nearly_parallel_arrows_are_all_labelled_apart(opened, width):
    random = np.random.default_rng(0)
    values = random.standard_normal((200, 1)) + 0.1 * random.standard_normal((200, 10))
    names = [f"measurement {letter}" for letter in "abcdefghij"]
    page = opened(el.pca(pd.DataFrame(values, columns=names)), width)
    for name in ("circle", "biplot"):
        figure = shown(page, name)
        frame = figure.locator(".plot").evaluate_all(BOXES)[0]
        boxes = figure.locator(".textpoint text").evaluate_all(BOXES)
        assert set(names) <= {box["text"] for box in boxes}
        assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]
        assert all(frame["left"] <= box["left"] < box["right"] <= frame["right"] for box in boxes)


def test_a_phone_needs_no_sideways_scrolling(opened):
    page = opened(el.pca(pd.DataFrame(A, columns=["a_very_long_name_" * 4, "b"])))
    page.set_viewport_size({"width": 360, "height": 700})
    figure = shown(page, "biplot")
    expect(figure).to_have_attribute("data-width", "336")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
