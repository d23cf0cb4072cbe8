import pytest

from tests.lessons import lesson_with

LESSON = lesson_with(
    "- {type: number, id: q, prompt: How many?, answer: 4242, explanation: BECAUSE}"
)
PAGE = "/lessons/demo/one"


@pytest.fixture
def app(make_app, write_lesson):
    return make_app(write_lesson(LESSON), preview_token="opensesame")


@pytest.fixture
def author(app):
    client = app.test_client()
    assert client.get("/?token=opensesame").location == "/lessons/demo/"
    return client


@pytest.mark.parametrize(
    "path", ["/", PAGE, "/_preview/version", "/?token=guess", "/?token=é", "/teach/"]
)
def test_a_preview_is_closed_without_its_token(app, write_lesson, path):
    write_lesson("title: MARKER: x")
    app.extensions["services"].library.refresh()
    response = app.test_client().get(path)
    assert response.status_code == 403
    assert "MARKER" not in response.text


def test_keys_show_only_on_request(author):
    assert "BECAUSE" not in author.get(PAGE).text
    page = author.post("/_preview/keys", data={"back": PAGE}, follow_redirects=True).text
    assert "4242" in page
    assert "BECAUSE" in page


def test_the_keys_switch_leads_back_to_a_path_on_this_site_whatever_is_sent(author):
    assert author.post("/_preview/keys", data={"back": "//a\nb"}).location == "/a%0Ab"


def test_a_removed_section_leads_back_into_the_lesson(app, author, write_lesson):
    write_lesson(LESSON.replace("id: one", "id: renamed"))
    app.extensions["services"].library.refresh()
    assert author.get(PAGE, follow_redirects=True).request.path == "/lessons/demo/renamed"
