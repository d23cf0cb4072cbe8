"""Maths is found where Jupyter and GitHub find it, and the text around it stays as typed."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.content.context import LessonContext
from app.content.delimiters import CLOSE, OPEN
from app.content.markdown import render
from tests.lessons import text_of


def outline(rendered):
    """The visible text, with [i] for each inline formula and [d] for each display."""
    html = re.sub(r'<math display="block">.*?</math>', "[d]", rendered.html)
    html = re.sub(r'<span class="punctuated">(.*?)</span>', r"\1", html)
    return text_of(re.sub(r"<math>.*?</math>", "[i]", html))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("So\n$$\na\n$$\nthen.", "So [d] then."),
        ("So $$a$$ then $$b$$.", "So [d] then [d] ."),
        ("So $$a\n+ b\n=\n\n    c\n- d$$ then $e$.", "So [d] then [i]."),
        ("So\n\\begin{align}\na &= b \\\\\n&= c\n\\end{align}\nthen.", "So [d] then."),
        (r"$\begin{align} a \end{align}$", "[d]"),
        ("$$\na\n$$ (label)\n\nNext $b$.\n\n$$c$$", "[d] (label) Next [i]. [d]"),
        ("$$a$$ (1)\n\nNext.", "[d] Next."),
        ("```math\na\n```", "[d]"),
        (r"$`a`$ and \\(b\\) and \\[c\\]", "[i] and [i] and [d]"),
        ("1. So\n   $$\n   a\n   $$\n2. Then", "So [d] Then"),
        ("$ z_i $, $ AB $, $ f(x) = ax + b $, $ 0 $ and $y $.", "[i], [i], [i], [i] and [i]."),
        (r"A 3$\times$3 grid, $\sim$5 m$^2$, the $n$th", "A 3[i]3 grid, [i]5 m[i], the [i]th"),
        (r"$a$$b$ and $\text{if $x$}$", "[i][i] and [i]"),
        ("$a*b$ and $c*d$, **$e$**", "[i] and [i], [i]"),
        ("$2 dx dy$, ${= n }$, ${= n } + {= n }$ and ${= n }^2$", "[i], [i], [i] and [i]"),
        ("From ${= -n } to ${= -n :.2f}, or ${= 1 }-${= 3 }.", "From $2 to $2.00, or $1-$3."),
        ("- $ ls\n- $ cd\n- $5\n- x_1 or 5$", "$ ls $ cd $5 x_1 or 5$"),
        (r"$ \$ $50 and $\begin{matrix} a & b \\ c \end{matrix}$", "[i]50 and [i]"),
        ("See https://example.org/{= -n }.", "See https://example.org/2."),
        ("`$a$` and `$` and $b$", "$a$ and $ and [i]"),
        ("```\n$a$ $$ \\begin{x} {= n }\n```\n$b$", r"$a$ $$ \begin{x} {= n } [i]"),
        ("So:\n\n    echo $a $b_c\n\n$b$", "So: echo $a $b_c [i]"),
        ("[$a$](https://example.org/$a$b) \\$c", "[i] $c"),
    ],
)
def test_maths_is_found_in_every_layout(read, text, shown):
    assert outline(read(text)) == shown


def test_the_marks_of_a_quote_are_not_part_of_its_formula(read):
    assert read("> So\n> $$\n> a\n> > b\n> $$").text == "So a>b"


def test_only_a_formula_that_asks_for_a_number_has_one(read):
    assert read("$$a$$ (1)").text == "a (1)"
    assert "tml-eqn" not in read(r"\begin{align} a &= b \end{align}").html


@pytest.mark.parametrize(
    "money",
    [
        "$5 and $10",
        "$5-$10, or $1,000.50",
        "5$-10$",
        "5 $ or 6 $",
        "$ 5 + $ 6",
        "US$5 or US$6",
        "$5k, $3m or $2bn",
        "cost ($) and price ($)",
        "$/kg or $/lb",
        "revenue ($M)",
        "in $ or in $ per day",
        "$5 for my_file and $6",
        "$5 (in US$)",
        "df$height",
        "df$age and df$height",
        "$name, $my_file, $PYTHON_PATH or $(pwd)",
        "sales ($000s) of $5b",
    ],
)
def test_money_stays_money(read, money):
    assert read(f"Pay {money} now.").text == f"Pay {money} now."
    assert outline(read(f"$a$: {money} if $p_i$ is $2$.")) == f"[i]: {money} if [i] is [i]."


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("So $x is high.", "has no partner"),
        (r"So $\alpha and $b$.", "has no partner"),
        ("So $Var(X) is high.", "has no partner"),
        ("So $2^n is high.", "has no partner"),
        ("So x^2$ is high.", "has no partner"),
        ("$$\na\n\nNext.", "has no partner"),
        (r"\begin{align} a", r"needs its \end"),
        (r"So \[x^2\] is.", "between dollar signs"),
        ("So {= len(x) people", "never closed"),
    ],
)
def test_maths_that_would_show_as_raw_text_is_refused(refusal, text, advice):
    error = refusal(f"$a\n+ b\n+ c$\n\n{text}")
    assert advice in error.message
    assert error.line == 12


def cells(html):
    return [text_of(cell).replace(" ", "") for cell in re.findall(r"<td.*?</td>", html)]


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("| $P(A|B)$ | 0.25 |", ["P(A|B)", "0.25"]),
        (r"| $P(A\|B) P(B\|A)$ | $\Vert x \Vert$ |", ["P(A|B)P(B|A)", "‖x‖"]),
        ("| $5 | $6 |\n| 7$ | 8$ |", ["$5", "$6", "7$", "8$"]),
        ("| $|x|$ | {= (n < 0) | (n > 0) } |", ["|x|", "True"]),
        ("| $5 | $6 |", ["$5", "$6"]),
        ("| 5 $ | in $ |", ["5$", "in$"]),
        ("| $ | $x$ |", ["$", "x"]),
    ],
)
def test_a_table_keeps_every_cell(read, row, shown):
    assert cells(read(f"| a | b |\n| - | - |\n{row}").html) == shown


def test_a_row_that_would_lose_a_cell_is_refused(refusal):
    error = refusal("| a | b |\n| - | - |\n| 1 | 2 |\n| P(A|B) | $x$ |")
    assert "more cells than the heading" in error.message
    assert error.line == 11


@pytest.mark.parametrize(
    "text", ["n*p*q", "2*x + 3*y", "a**2 + b**2", "(a+b)*c*(d)", "x[0]*y*z", "n*(1-p)*q"]
)
def test_a_product_keeps_its_stars(read, text):
    assert read(text).text == text


def test_emphasis_still_works(read):
    html = read("*a*, (**b**), **B**ayes, 这是**重点**内容, {= n }*{= n }*2").html
    assert re.findall(r"<(?:em|strong)>(.*?)<", html) == ["a", "b", "B", "重点"]
    assert "-2*-2*2" in html


def test_part_of_a_word_can_be_emphasised(read):
    html = read("Re**LU**s, demand*s* and suppl*ies*. (a)_b_").html
    assert re.findall(r"<(?:em|strong)>(.*?)<", html) == ["LU", "s", "ies", "b"]


def test_a_formula_is_kept_on_one_line_with_its_punctuation(read):
    rendered = read("So ($a$), then $b$ and $c$. $$d$$.")
    kept = re.findall(r'<span class="punctuated">(.*?)</span>', rendered.html)
    assert [re.sub("<.*?>", "", part) for part in kept] == ["(a),", "c."]
    assert rendered.text == "So (a), then b and c. d ."


def test_an_image_is_described_with_its_maths(read, tmp_path):
    (folder := tmp_path / "lessons/demo").mkdir(parents=True)
    (folder / "a.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    assert 'alt="Plot of x^2 at -2"' in read("![Plot of $x^2$ at {= n }](a.svg)").html


PARTS = ["$", "$$", "x", "5", " ", "\n", "\n\n", "    ", "`", "```", "|", "| - |", "> ", "- ", "*"]
PARTS += ["\\", "{", "}", "^", "{= 1 }", r"\begin{matrix}", r"\end{matrix}", "[", "](", ")", "<"]
PARTS += [OPEN, CLOSE, "https://a.b/", '"', "]: ", ">", "&", "$x$"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.booleans())
def test_any_text_is_shown_without_placeholders_or_is_refused(text, inline):
    with suppress(ValueError):
        html, plain = render(text, inline, LessonContext())
        assert not {OPEN, CLOSE} & {*html, *plain}
        assert "%EF%B7" not in html
