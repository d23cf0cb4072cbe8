"""The reports on a class's progress and results."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from flask import render_template

from app.charts.bars import Bar, bar_chart
from app.charts.chart import Chart
from app.classes import summary
from app.expressions.display import format_percent
from app.web.services import services
from app.web.teach.area import blueprint, find_class, find_lesson
from app.web.teach.regrade import regrades_due
from app.web.teach.removals import pending_removals


@blueprint.get("/classes/<class_id>/")
def class_page(class_id: str) -> str:
    group, reports = find_class(class_id), services().records.reports
    lessons = [
        (
            lesson,
            summary.overview(lesson, reports.standings(class_id, lesson.id).values()),
            regrades_due(class_id, lesson),
        )
        for lesson in services().library.lessons.values()
    ]
    missing = sum(map(len, pending_removals(class_id).values()))
    return render_template("teach/class.html", group=group, lessons=lessons, missing=missing)


@blueprint.get("/classes/<class_id>/lessons/<lesson_id>/")
def lesson_report(class_id: str, lesson_id: str) -> str:
    group, lesson, records = find_class(class_id), find_lesson(lesson_id), services().records
    # Both queries read every attempt and release the GIL, so they are run in parallel.
    with ThreadPoolExecutor(1) as pool:
        counting = pool.submit(records.reports.wrong_answers, class_id, lesson_id)
        standings = records.reports.standings(class_id, lesson_id)
    begun, wrong = standings.values(), counting.result()
    states = records.reports.states(class_id, lesson_id)
    people = records.classes.people(class_id)
    reach = summary.reach(lesson, begun)
    results = [
        summary.results(block, begun, wrong.get(item, Counter()), states.get(item, []))
        for item, block in lesson.graded.items()
    ]
    return render_template(
        "teach/lesson.html",
        group=group,
        lesson=lesson,
        overview=summary.overview(lesson, begun),
        reach=reach,
        reach_chart=_reach_chart(reach, group.size),
        results=[(result, _success_chart(result)) for result in results],
        people=people,
        names=Counter(person.details.name for person in people),
        standings=standings,
        due=regrades_due(class_id, lesson),
        missing=len(pending_removals(class_id).get(lesson_id, ())),
    )


def _reach_chart(reach: list[summary.SectionReach], size: int) -> Chart:
    bars = [
        Bar(f"{number}. {each.section.title}", each.seen, f"{each.seen:,}")
        for number, each in enumerate(reach, 1)
    ]
    return bar_chart(bars, f"How many of the {size:,} learners have seen each section", size)


def _success_chart(result: summary.QuestionResults) -> Chart:
    tried, first, final = result.tried, result.first_try, result.passed
    bars = [
        Bar("Right first time", first, _share(first, tried), "good", "pale"),
        Bar("Right in the end", final, _share(final, tried), "good"),
    ]
    description = (
        f"Of {tried:,} who tried, {first:,} were right first time and {final:,} in the end"
    )
    return bar_chart(bars, description, tried)


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({format_percent(part / (whole or 1), 0)})"
