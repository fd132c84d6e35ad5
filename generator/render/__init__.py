"""Expands a plan through the templates into a program over virtual registers."""

from ..describe.machine import Machine
from ..plan.request import Plan
from .constants import place_constants
from .fuse import fuse
from .program import Program, parse_program
from .templates import Templates


def render(plan: Plan, machine: Machine, templates: Templates) -> Program:
    text = templates.render(plan.template, plan=plan)
    return place_constants(fuse(parse_program(text, machine.isa), machine.isa), machine, templates)
