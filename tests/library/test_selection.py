"""The functions that take the parameter set as an argument."""

import pytest
from library.driver import Status

SELECTED = ("keypair_from_seed", "sign_with_rnd", "verify")


def call_selected(scheme, operation, number, **changes):
    _, values = scheme.request(operation, scheme.valid(operation) | changes)
    return values, scheme.library.call(f"asmloom_mldsa_{operation}", values | {"set": number})


@pytest.mark.parametrize("operation", SELECTED)
def test_agrees_with_the_function_of_the_set(scheme, parameters, operation):
    _, reply = call_selected(scheme, operation, parameters.number)
    assert (reply.status, reply.outputs) == (0, scheme.run(operation, scheme.valid(operation)))


def test_refuses_another_message(scheme, parameters):
    _, reply = call_selected(scheme, "verify", parameters.number, msg=b"another")
    assert reply.status == Status.SIGNATURE


@pytest.mark.parametrize("operation", SELECTED)
def test_unknown_set_writes_nothing(scheme, parameters, operation):
    for number in (0, 2, -1, parameters.number + 256):
        values, reply = call_selected(scheme, operation, number)
        assert reply.status == Status.SET
        assert reply.outputs == {name: values[name] for name in reply.outputs}
