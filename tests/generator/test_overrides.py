"""A macro's override takes effect however the macro is reached."""

from pathlib import Path

import pytest

import asmloom
from asmloom.generator.files import write_files
from asmloom.generator.render.templates import Templates


def macro(name, body):
    return f"% macro {name}()\n{body}\n% endmacro\n"


SHIPPED = {
    "unit/a.jinja": macro("helper", "shipped") + macro("outer", "{{ helper() }}"),
    "other.jinja": '% import "unit/a.jinja" as a\n% set alias = a.helper\n',
}
ROUTES = {
    "idiom": '{{ idiom("unit", "helper") }}',
    "its own file": '{{ idiom("unit", "outer") }}',
    "from": '% from "unit/a.jinja" import helper\n{{ helper() }}',
    "from, renamed": '% from "unit/a.jinja" import helper as h\n{{ h() }}',
    "import": '% import "unit/a.jinja" as a\n{{ a.outer() }}',
    "with context": '% from "unit/a.jinja" import outer with context\n{{ outer() }}',
    "alias": '{{ idiom("other", "alias") }}',
}


def rendered(route, mine):
    write_files(Path("shipped"), SHIPPED | {"main.jinja": ROUTES[route]})
    write_files(Path("mine"), mine)
    return Templates((Path("mine"), Path("shipped")), "").render("main").split()


@pytest.mark.parametrize("file", ["unit.jinja", "unit/a.jinja", "unit/mine.jinja"])
@pytest.mark.parametrize("route", ROUTES)
def test_an_override_takes_effect(route, file):
    assert rendered(route, {}) == ["shipped"]
    assert rendered(route, {file: macro("helper", "mine")}) == ["mine"]


@pytest.mark.parametrize("route", ROUTES)
def test_an_override_can_call_what_it_overrides(route):
    wrapper = '% import "unit/a.jinja" as a\n' + macro("helper", "mine {{ a.helper() }}")
    assert rendered(route, {"unit/mine.jinja": wrapper}) == ["mine", "shipped"]


@pytest.mark.parametrize("file", ["another/a.jinja", "unit/._a.jinja"])
def test_a_namesake_elsewhere_overrides_nothing(file):
    assert rendered("its own file", {file: macro("helper", "mine")}) == ["shipped"]


def test_a_shipped_helper_is_overridden(target, example):
    own = "% macro high_halves(d, even, odd)\nvpshufd {{ even }}, {{ even }}, 0xb1\n"
    own += "vpblendd {{ d }}, {{ even }}, {{ odd }}, 0xaa\n% endmacro\n"
    write_files(Path("templates/avx2/vector"), {"mine.jinja": own})
    (assembly,) = asmloom.generate(target(example))
    assert ", 0xb1" in assembly.read_text()
