"""The dashboard in a real browser."""

import contextlib
import os
import re
import signal

import pytest
from playwright.sync_api import expect

from scrim.viewer.dashboard.server import dashboard_server
from tests.callbacks.steering import Script
from tests.running import flags, metrics, train, wait_for
from tests.servers import OwnServer

NO_DESKTOP = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "BROWSER": ""}


def address(process):
    return wait_for(lambda: re.search(r"Open (\S+)\n", process.output))[1]


def chart(page, metric):
    return page.locator(f'[data-metric="{metric}"]')


def points(canvas):
    return sum(map(int, re.findall(r"(\d+) points", canvas.get_attribute("aria-label") or "")))


def picture(canvas):
    return canvas.evaluate("canvas => canvas.toDataURL()")


@pytest.fixture
def redis(tmp_path):
    with contextlib.closing(OwnServer(tmp_path)) as server:
        yield server


@pytest.fixture
def two_runs(tmp_path):
    change = Script({6: lambda update: update.change({"ppo.entropy": 0.05})})
    train(tmp_path / "solo", 12, callbacks=[change])
    train(tmp_path / "duel", 8, config="duel")
    with dashboard_server([tmp_path / "solo", tmp_path / "duel"], port=0) as server:
        yield server


def test_charts_grow_during_a_run_and_a_workers_name_stays_text(redis, launch, run, page):
    given = ("--out", run, "--redis", redis.url, "--dashboard", *flags())
    learner = launch("train", *given, env=os.environ | NO_DESKTOP)
    page.goto(address(learner))
    expect(page.get_by_text("Charts begin with the first update.")).to_be_visible()
    launch("worker", redis.url, "--name", "<b>x</b>", "--workers", 1)
    canvas = chart(page, "value_loss").locator("canvas")
    wait_for(lambda: canvas.count())
    count, drawn = wait_for(lambda: points(canvas)), picture(canvas)
    wait_for(lambda: points(canvas) > count and picture(canvas) != drawn)
    for panel in ("#workers", "#contributors"):
        expect(page.locator(panel)).to_contain_text("<b>x</b>")
    expect(page.locator("b")).to_have_count(0)
    expect(page.locator(".run")).to_contain_text("Training")


def test_runs_and_learners_are_overlaid_and_can_be_explored(two_runs, tmp_path, page):
    page.goto(two_runs.url)
    canvas, lines = chart(page, "value_loss").locator("canvas"), metrics(tmp_path / "solo")
    every = re.compile(r"12 points of solo, \d+ points of duel@blue, \d+ points of duel@orange")
    expect(canvas).to_have_attribute("aria-label", every)
    shown = page.locator(".chart").evaluate_all("all => all.map(card => card.dataset.metric)")
    assert {name for line in lines for name in line} - {*shown} == {
        *("steps", "seconds", "updates", "format")
    }

    page.get_by_role("checkbox", name="blue").uncheck()
    page.get_by_role("checkbox", name="orange").uncheck()
    expect(canvas).to_have_attribute("aria-label", "Value loss: 12 points of solo")
    page.get_by_label("Smooth").fill("0")
    newest = float(chart(page, "value_loss").locator("output").inner_text())
    assert newest == pytest.approx(lines[-1]["value_loss"], rel=0.01)

    expect(page.locator("#changes")).to_contain_text("At 768 steps, the callback Script made")
    tips = (
        canvas.hover(position={"x": x, "y": 50}) or page.locator("#tip").inner_text()
        for x in range(150, 250, 10)
    )
    assert any("ppo.entropy" in tip for tip in tips), "the change is marked halfway along"

    canvas.hover(position={"x": 150, "y": 50})
    expect(page.locator("#tip")).to_contain_text("solo")
    page.mouse.down()
    canvas.hover(position={"x": 220, "y": 50})
    page.mouse.up()
    wait_for(lambda: points(canvas) < 8)
    page.get_by_role("button", name="Show all").click()
    wait_for(lambda: points(canvas) == 12)

    page.get_by_role("button", name="Time").click()
    where = page.locator("#tip > div").first  # the rest may tell of the change, in steps
    wait_for(lambda: canvas.hover() or re.fullmatch(r"(\d+m ?)?(\d+s)?", where.inner_text()))
    page.get_by_label("Find a chart").fill("Reward/ touch")
    expect(page.locator(".chart button")).to_have_text(["Aerial touch", "Touch strength"])


@pytest.mark.posix
def test_the_command_serves_a_page_that_fits_a_phone_until_ctrl_c(launch, run, page):
    train(run, 2)
    server = launch("dashboard", run, "--no-browser", "--port", 0)
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(address(server))
    wait_for(lambda: points(page.locator("canvas").first))
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 340
    expect(page.locator(".run")).to_contain_text("Stopped")
    assert not page.problems
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0
    expect(page.locator("#status")).to_have_text("Not connected")
    page.goto("about:blank")
    page.problems.clear()
