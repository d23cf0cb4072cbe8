"""What every block type must do, tried on its example in the docs."""

import json
import re

import jsonschema
import pytest
from ruamel.yaml import YAML

from app.blocks.base import BlockContext, Interactive, Saved
from app.blocks.registry import block_types
from app.db.models import Progress
from app.loader.schema import schema_text
from app.sandbox import AUTHOR
from app.web.learn.rendering import Renderer
from tests.docs import block_section, fenced
from tests.lessons import Learner, lesson_with
from tests.support import forms_in

INTERACTIVE = [name for name, kind in block_types().items() if issubclass(kind, Interactive)]
ODD_TEXTS = ["", "-1", "9" * 5000, "nan", "1e999", "²", "<script>{{ 7*7 }}</script>"]


def example_of(name):
    return lesson_with("".join(fenced(block_section(name), "yaml")))


@pytest.fixture
def app(make_app, write_lesson, name):
    app = make_app(write_lesson(example_of(name)), rate_limit=0)
    assert not app.extensions["services"].library.errors
    return app


@pytest.fixture
def block(app, name):
    blocks = app.extensions["services"].library.lessons["demo"].sections[0].blocks
    return next(block for block in blocks if block.type == name)


@pytest.mark.parametrize("name", block_types())
def test_the_example_passes_check_fits_the_schema_and_renders(app, name):
    jsonschema.validate(YAML(typ="safe").load(example_of(name)), json.loads(schema_text()))
    assert f'class="block block-{name}"' in Learner(app).page()


@pytest.mark.parametrize("name", INTERACTIVE)
def test_every_action_takes_any_text_and_keeps_it_text(app, block):
    learner = Learner(app)
    forms = forms_in(learner.page())
    names = {field for form in forms for field in form.fields} | set(block.draft_names())
    names |= {field for form in forms for sent in form.buttons.values() for field in sent}
    for action in block.actions:
        for text in ODD_TEXTS:
            data = dict.fromkeys(names, text) | {"action": action}
            response = learner.client.post(
                f"{learner.path}?block={block.id}", data=data, follow_redirects=True
            )
            assert response.status_code == 200
            assert "<script>" not in response.text
            assert re.search(f'id="{block.id}" data-block', response.text)


@pytest.mark.parametrize("name", INTERACTIVE)
def test_a_get_records_nothing(app, block):
    learner = Learner(app)
    learner.page()
    for action in block.actions:
        query = {"block": block.id, "action": action, "step": "2", "code": "x", "answer": "1"}
        assert learner.client.get(learner.path, query_string=query).status_code in (200, 302, 400)
    assert learner.progress(block.id).saved == {}


@pytest.mark.parametrize("name", INTERACTIVE)
def test_a_block_starts_alike_exactly_when_all_learners_see_the_same(app, block):
    """Such a block is rendered once, so a wrong claim would give everyone one learner's draw."""
    lesson = app.extensions["services"].library.lessons["demo"]
    sandbox = app.extensions["services"].sandbox

    def first_view(seed):
        with app.test_request_context():
            view = block.view(Saved(), BlockContext(seed, sandbox, AUTHOR))
            return Renderer(lesson, Progress()).block(block, Saved(), view)

    assert (len({first_view(seed) for seed in range(12)}) == 1) == block.starts_alike
