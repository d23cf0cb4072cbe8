"""Maths as a browser draws it."""

import pytest

from tests.browser.helpers import assert_fits
from tests.lessons import lesson_with
from tests.support import assert_accessible

BLOCKS = r"""
- |
  $\color{red} r$ and $\left(a + b + c + d + e + f + g + h + i + j + k + l + m + n + o\right)$.
  $$\begin{aligned} a + b + c &= 1 \\ d &= 2 + 3 \end{aligned}$$
  $$\begin{bmatrix} 1 \\ 2 \\ 3 \\ 4 \end{bmatrix}^\top \overline{u + v + w}$$
- {type: equation, left: x, steps: ['\frac{7}{8}']}
"""


@pytest.fixture
def maths_page(page, serve, write_lesson):
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto(serve(write_lesson(lesson_with(BLOCKS))).url + "/lessons/demo/one")
    page.evaluate("document.fonts.ready")
    return page


def test_maths_is_drawn_as_it_was_written_and_fits_a_phone(maths_page):
    page = maths_page

    def box(selector, nth=0):
        return page.locator(selector).nth(nth).bounding_box()

    loaded = page.evaluate(
        "[...document.fonts].filter(f => f.status == 'loaded').map(f => f.family)"
    )
    assert [family.strip('"') for family in loaded] == ["Eighty Math"]
    assert page.locator("mi").first.evaluate("e => getComputedStyle(e).color") == "rgb(255, 0, 0)"
    last_of_row_1, last_of_row_2 = box("mtd mi:text-is('c')"), box("mtd mi:text-is('d')")
    assert last_of_row_1["x"] + last_of_row_1["width"] == pytest.approx(
        last_of_row_2["x"] + last_of_row_2["width"], abs=1
    )
    assert box("mo:text-is('[')")["height"] > 0.8 * box("mtable", 1)["height"]
    assert page.locator("menclose").evaluate("e => getComputedStyle(e).borderTopStyle") == "solid"
    equals, fraction = box(".working mo"), box(".working mfrac")
    assert fraction["y"] < equals["y"] < fraction["y"] + fraction["height"]
    assert_fits(page)
    assert_accessible(page)
