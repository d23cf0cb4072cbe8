"""One learner: everything that they did, their links, and their place on the roster."""

from flask import abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.classes.roster import LABELS, Details, RosterError
from app.web.learn.account import link_address
from app.web.services import services
from app.web.teach.area import blueprint, find_class, find_person, require_confirmation


@blueprint.get("/people/<person_id>")
def person_page(person_id: str, **outcome: object) -> str:
    person = find_person(person_id)
    return render_template(
        "teach/person.html",
        person=person,
        group=find_class(person.class_id),
        history=services().records.learners.history(person.id),
        labels=LABELS,
        lessons=services().library.lessons,
        **outcome,
    )


@blueprint.post("/people/<person_id>")
def edit_person(person_id: str) -> ResponseReturnValue:
    details = Details(*(" ".join(request.form.get(name, "").split()) for name in LABELS))
    try:
        services().records.classes.edit(find_person(person_id), details)
    except RosterError as error:
        return person_page(person_id, error=str(error), typed=details), 400
    return redirect(url_for(".person_page", person_id=person_id, done="saved"), 303)


@blueprint.post("/people/<person_id>/link")
def make_person_link(person_id: str) -> str:
    person = find_person(person_id)
    if person.dropped:
        abort(409, f"{person.details.name} is marked as dropped. Restore them to make a link.")
    [link] = services().records.access.class_links([person.id])
    return person_page(person_id, link=link_address(link))


@blueprint.post("/people/<person_id>/link/revoke")
def revoke_person_links(person_id: str) -> ResponseReturnValue:
    services().records.access.revoke(find_person(person_id).id)
    return redirect(url_for(".person_page", person_id=person_id, done="revoked"), 303)


@blueprint.post("/people/<person_id>/drop")
def drop_person(person_id: str) -> ResponseReturnValue:
    services().records.classes.drop(find_person(person_id))
    return redirect(url_for(".person_page", person_id=person_id, done="dropped"), 303)


@blueprint.post("/people/<person_id>/restore")
def restore_person(person_id: str) -> ResponseReturnValue:
    services().records.classes.restore(find_person(person_id))
    return redirect(url_for(".person_page", person_id=person_id, done="restored"), 303)


@blueprint.post("/people/<person_id>/erase")
def erase_person(person_id: str) -> ResponseReturnValue:
    require_confirmation()
    person = find_person(person_id)
    services().records.classes.remove(person)
    return redirect(url_for(".roster", class_id=person.class_id, done="learner-erased"), 303)
