"""What can be tested of the real desktops without a display: coordinates, and the errors before one opens."""

import sys

import pytest

import memw_nb as mw
from memw_nb.desktop.area import Area, choose_box
from memw_nb.errors import DesktopError

MONITORS = [
    {"left": -1920, "top": -200, "width": 3360, "height": 1100},
    {"left": 0, "top": 0, "width": 1440, "height": 900},
    {"left": -1920, "top": -200, "width": 1920, "height": 1080},
]


@pytest.mark.parametrize(
    ("monitor", "region", "pixels", "pixel", "point"),
    [
        (1, None, (2880, 1800), (825, 461), (412, 230)),
        (1, None, (2880, 1800), (2879, 1799), (1439, 899)),
        (1, None, (1800, 1125), (500, 250), (400, 200)),
        (2, None, (1920, 1080), (20, 10), (-1900, -190)),
        (2, (100, 50, 500, 450), (800, 800), (41, 21), (-1800, -140)),
        (0, None, (3360, 1100), (1920, 200), (0, 0)),
    ],
)
def test_a_pixel_maps_to_the_pointer_and_back(monitor, region, pixels, pixel, point):
    area = Area(**choose_box(MONITORS, monitor, region), pixels=pixels)
    assert area.to_pointer(*pixel) == point
    assert area.to_image(*point) == pixel


@pytest.mark.parametrize(
    ("monitor", "region", "why"),
    [(3, None, "no monitor 3"), (1, (0, 0, 1441, 900), "1440x900"), (1, (50, 50, 50, 90), "no box")],
)
def test_a_place_that_does_not_exist_is_refused(monitor, region, why):
    with pytest.raises(DesktopError, match=why):
        choose_box(MONITORS, monitor, region)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would open the real screen")
@pytest.mark.parametrize(
    ("env", "why"), [({}, "no display.*Sandbox"), ({"XDG_SESSION_TYPE": "wayland"}, "Wayland.*Xorg")]
)
def test_no_usable_display_names_the_cause_and_the_way_out(monkeypatch, env, why):
    monkeypatch.setattr("os.environ", env)
    with pytest.raises(DesktopError, match=why):
        mw.LocalDesktop()


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [
        ("LocalDesktop", "region", (1, 2)),
        ("LocalDesktop", "monitor", "left"),
        ("LocalDesktop", "delay", -1),
        ("LocalDesktop", "window", ""),
        ("VirtualDesktop", "size", (0, 800)),
    ],
)
def test_a_bad_option_is_named(kind, option, value):
    with pytest.raises(ValueError, match=f"{option} must be"):
        getattr(mw, kind)(**{option: value})
