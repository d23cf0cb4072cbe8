"""A formula is typeset as it was meant, or refused with advice."""

import multiprocessing
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.content.context import LessonContext
from app.content.errors import LessonError
from app.content.linear import linear
from app.content.maths import render_latex
from app.loader.load import load_lesson
from tests.docs import fenced
from tests.docs import read as read_page
from tests.lessons import lesson_with


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\boldsymbol{\theta} \mathbf{Wx} \mathbb R \mathcal L", "𝜽𝐖𝐱ℝℒ"),
        (r"\mathop{\mathrm{argmax}}_x \mathop{ab} \stackrel{c}{de}", "argmax_x ab de^c"),
        (r"x^2 y + \frac{1}{2} z", "x^2 y+1/2 z"),
        (r"a \not= b", "a≠b"),
        (r"\text{if $x>0$}", "if x>0"),
        (r"\text{R&D, #heads, a_b}", "R&D, #heads, a_b"),
        (r"\arg\max_x f'(x) g’", "arg max_x f′(x)g′"),
        (r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}^\top", "[1 2; 3 4]^⊤"),
        (r"\begin{pmatrix} a \end{pmatrix}^{-1}", "(a)^(−1)"),
        (r"\binom{n}{k} \hat y \bar x", "(n; k)y\u0302x\u0304"),
        (r"\overline{ab} \cancel{c} \phantom{d}", "a\u0305b\u0305c\u0336"),
        (r"\begin{eqnarray} a & = & b \end{eqnarray}", "a = b"),
        (r"\begin{equation} a \label{eq:a} \end{equation}", "a"),
        (r"\red{a} \mbox{b c} 80\%", "ab c80%"),
        (r"\newcommand{\R}[1]{#1^2} \R{x}", "x^2"),
        ("a % a comment\n+ b", "a+b"),
    ],
)
def test_a_formula_keeps_its_meaning(read, latex, shown):
    assert read(f"$${latex}$$").text == shown


@pytest.mark.parametrize(
    ("latex", "advice"),
    [
        (r"\foo", r"\foo is not a known command"),
        ("x^", "lacks an argument"),
        ("a & b", "aligned"),
        (r"\left( a", r"\right"),
        ("a\n= 80% b", r"Write \%"),
        ("{= n }% b", r"Write \%"),
        (r"\eqref{a}", r"\tag{1}"),
        (r"\href{https://example.org}{a}", r"\href"),
        (r"\style{position:fixed}{a}", "not allowed"),
        (r"\class{button}{a}", "not allowed"),
        (r"\includegraphics{a.png}", "not allowed"),
        (r"\newcommand{\E}{e}", "move them to “macros”"),
        (r"\newcommand{\E}[1][x]{e} \E", "optional argument"),
        (r"\color{gren} a", "Did you mean “green”"),
        (r"\colorbox{yelow}{a}", "not a known colour"),
        (r"\fcolorbox{rde}{yellow}{a}", "not a known colour"),
        (r"\underbrace{a}_{= 0}", "Write {=0}"),
        (r"\def\a{\a} \a", "a macro that uses itself"),
        (r"\def\a#1{\a{#1#1}} \a{x}", "a macro that uses itself"),
        pytest.param("{" * 1900 + "x" + "}" * 1900, "nested too deeply", id="nested"),
        pytest.param("x" * 4001, "4,000 characters", id="long"),
    ],
)
def test_a_mistake_is_refused_and_leaves_the_engine_working(read, refusal, latex, advice):
    error = refusal(f"Fine.\n\n$${latex}$$")
    assert advice in error.message
    assert error.line == 10
    assert read(f"$y_{{{len(latex)}}}$").text == f"y_{len(latex)}"


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        ("{= n }^2", "(−2)^2"),
        ("{{= n }}^2 + {= n }!", "(−2)^2+(−2)!"),
        (r"\textcolor{red}{{= n }}^2 \mathrm{{= n }}^2", "(−2)^2(−2)^2"),
        ("({= n })^2", "(−2)^2"),
        ("y = {= n } < {= n }, {= n }", "y=−2<−2,−2"),
        ("{= n } x", "−2x"),
        ("3 - {= n } + {= n }", "3−(−2)+(−2)"),
        (r"3 {= n } \cdot {= n }", "3(−2)⋅(−2)"),
        (r"(a) {= n } \exp {= n }", "(a)(−2) exp (−2)"),
        (r"|{= n }| = [{= n }, 0] \quad {= n }", "|−2|=[−2,0] −2"),
        (r"\text{so {= n } is} {= n }", "so -2 is−2"),
        ("{= -n }^2", "2^2"),
        ("{= x :sum}", "2+(−1)"),
        ("1 + {= x :sum} = 2", "1+2+(−1)=2"),
        (r"{= x :sum} / 2 - {= x :sum}", "(2+(−1))/2−(2+(−1))"),
        ("{= small }^2", "(1×10^(−5))^2"),
        ("1 - {= small } + 1 / {= small }", "1−1×10^(−5)+1/(1×10^(−5))"),
    ],
)
def test_a_computed_value_is_bracketed_where_it_would_be_misread(read, latex, shown):
    for signs in ("$", "$$"):
        assert read(signs + latex + signs).text.replace(" ", "") == shown.replace(" ", "")


def test_a_value_that_stands_alone_in_a_fraction_or_an_exponent_has_no_brackets(read):
    assert "(" not in read(r"$\frac{= n }{= n } e^{= n } \sqrt{= n }$").html


@pytest.mark.parametrize("macros", fenced(read_page("maths.md"), "yaml"), ids=["names", "preamble"])
def test_the_documented_macros_work_everywhere_in_their_lesson_only(write_lesson, refusal, macros):
    blocks = r"""
    - $\E \norm{x}$
    - {type: equation, left: \E, steps: ['1']}
    - {type: number, id: q, draw: {k: 'rng.integers(1, 9)'}, prompt: '$\E {= k }$', answer: k}
    """
    text = lesson_with(blocks).replace("Demo", r"$\E$") + macros
    lesson = load_lesson(write_lesson(text) / "demo")
    prose, equation, question = lesson.sections[0].blocks
    assert (lesson.title, prose.text.text, linear(equation.left)) == ("𝔼", "𝔼‖x‖", "𝔼")
    assert question.prompt.given({"k": 77}).text == "𝔼77"
    assert "not a known command" in refusal(r"$\E \norm{x}$").message


def test_a_macro_may_replace_a_command_and_use_macros_and_values(read):
    head = r"macros: {\vec: '\mathbf{#1}', sq: '#1^2', both: '\sq{{= n }} \vec x'}" + "\n"
    assert read(r"$\both$", head).text == "(−2)^2 𝐱"


def test_a_definition_in_one_formula_does_not_reach_the_next(refusal):
    assert r"\leak is not" in refusal(r"$\gdef\leak{1} \leak$ and $\leak + 1$").message


@pytest.mark.parametrize(
    ("macros", "advice"),
    [
        ("[a]", "each macro on its own line"),
        ("{my_name: x}", "letters only"),
        ("{a: [x, 1]}", "must stand for LaTeX"),
        ("{a: '{x'}", "do not pair up"),
        (r"'\usepackage{bm}'", r"\usepackage is not a known command"),
        ("'E = x'", "only definitions"),
    ],
)
def test_a_bad_macro_is_refused_where_it_is_defined(refusal, macros, advice):
    error = refusal("$x$", f"macros: {macros}\n")
    assert advice in error.message
    assert error.line == 3


@pytest.mark.parametrize(
    "macros", [r"{E: '\mathbb{E'}", r"'\newcommand{\F}{f} \usepackage{bm} \newcommand{\E}{e}'"]
)
def test_a_bad_macro_is_not_reported_again_where_it_is_used(refusal, read, macros):
    head = f"macros: {macros}\n"
    assert refusal("$\\E$\n\n$\\E x$", head).line == 3
    with pytest.raises(LessonError, match=r"\\alhpa is not"):
        read(r"$\alhpa$", head)


def test_short_names_from_katex_and_plain_tex_are_known(read):
    latex = r"$x \isin \R^n \rarr \empty \mbox{ if } \pmatrix{a & b} \mspace{3mu} \strut$"
    assert read(latex).text.replace(" ", "") == "x∈ℝ^n→∅if(ab)"


def test_only_known_markup_comes_out(read):
    html = read(r'$$\colorbox{red}{<b>"} \color{blue} a \tag{<i>} \label{main}$$').html
    assert set(re.findall(r"<(?!m)(\w+)", html)) == {"p", "span"}
    assert "&lt;i&gt;" in html
    assert "id=" not in html


def _typeset_number(number):
    return linear(render_latex(f"z^{{{number}}}", LessonContext()))


def test_many_threads_can_typeset_at_once():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(_typeset_number, range(80))) == [f"z^{i}" for i in range(80)]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_worker_started_after_the_first_formula_can_typeset():
    _typeset_number(100)
    with multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn").Pool(1) as pool:
        assert pool.apply_async(_typeset_number, [101]).get(120) == "z^101"
