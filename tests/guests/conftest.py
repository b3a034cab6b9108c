# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Gives the fixture `guest` to tests marked @pytest.mark.guests("6.12", ...).

A test runs once in each guest that it names. Each guest boots once and serves all its tests; a
test finds the module unloaded, and an empty working folder.
"""
import os

import pytest

from debian_cache import Unavailable
from flavours import FLAVOURS, prepare
from harness import BUILD
from machine import Guest

# KCOST_GUESTS=6.12,arm64 leaves out the other guests. "kasan" takes the tests of "6.12".
CHOSEN = os.environ.get("KCOST_GUESTS", ",".join(FLAVOURS.keys() - {"kasan"})).split(",")


def pytest_configure(config):
    config.addinivalue_line("markers", "guests(*names): the guests in which the test runs")


def pytest_generate_tests(metafunc):
    if "guest" in metafunc.fixturenames:
        names = metafunc.definition.get_closest_marker("guests").args
        assert set(names) <= FLAVOURS.keys() and set(CHOSEN) <= FLAVOURS.keys(), "no such guest"
        if "6.12" in names:
            names += ("kasan",)
        metafunc.parametrize("guest", names, indirect=True)


def pytest_collection_modifyitems(config, items):
    left_out = [item for item in items if "guest" in getattr(item, "fixturenames", ())
                and item.callspec.params["guest"] not in CHOSEN]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session")
def running_guests():
    guests = {}
    yield guests
    for guest in guests.values():
        guest.stop()


@pytest.fixture
def guest(request, running_guests, tmp_path_factory):
    name = request.param
    if name not in running_guests:
        try:
            parts = prepare(FLAVOURS[name], BUILD.resolve())
        except Unavailable as reason:
            pytest.skip(str(reason))
        running_guests[name] = Guest(FLAVOURS[name], parts, tmp_path_factory.mktemp("guest"))
    guest = running_guests[name]
    guest.enter_new_folder()
    yield guest
    if guest.qemu:
        guest.unload_module()
