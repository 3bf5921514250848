"""The page of `watch` and `play`, in Chromium."""

import contextlib
import json
import math
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

import scrim
from tests.running import train, wait_for
from tests.viewer.matches import SMALL_WINDOW, TANKS, against, served, versus

PICTURE = "() => document.getElementById('picture').toDataURL()"
# The middle of a canvas's pixels that are close to a colour, as shares of its size.
FIND = """([id, wanted]) => {
  const canvas = document.getElementById(id);
  const { width, height } = canvas;
  const { data } = canvas.getContext('2d').getImageData(0, 0, width, height);
  let [count, x, y] = [0, 0, 0];
  for (let at = 0; at < width * height; at++) {
    if (wanted.every((level, channel) => Math.abs(data[4 * at + channel] - level) < 14)) {
      [count, x, y] = [count + 1, x + (at % width), y + Math.floor(at / width)];
    }
  }
  return count ? [x / count / width, y / count / height] : null;
}"""
GAMEPAD = """
  const buttons = Array.from({ length: 16 }, () => ({ value: 0 }));
  window.pad = { mapping: 'standard', axes: [0, 0, 0, 0], buttons };
  navigator.getGamepads = () => [null, window.pad];
"""
BALL, RED = [241, 244, 248], [255, 0, 0]


@pytest.fixture
def show():
    with contextlib.ExitStack() as stack:
        yield lambda *given, **options: stack.enter_context(served(*given, **options))


@pytest.fixture
def page(page):
    page.set_viewport_size(SMALL_WINDOW)
    return page


def find(page, canvas, colour):
    return page.wait_for_function(FIND, arg=[canvas, colour], polling=200).json_value()


def ask(match, path, message=None):
    body = message and json.dumps(message).encode()
    request = urllib.request.Request(match.url + path, body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def pause(page):
    page.click("#pause")
    expect(page.locator("#status")).to_have_text("Paused")


def test_watching_a_run(run, show, page):
    train(run)
    match = show(versus(run, "chaser"))
    start = match.live.frame()["scene"]
    page.goto(match.url)
    expect(page.locator("#status")).to_have_text("Live")
    expect(page.locator("#players button")).to_contain_text(["run", "chaser"])
    expect(page.locator("#actions > div")).to_have_count(5)
    expect(page.locator("#value")).to_contain_text(".")
    expect(page.locator("#rewards")).to_contain_text("speed_toward_ball")

    page.click("text=Overhead")
    expect(page.locator("#clock")).not_to_have_text("5:00")
    wait_for(lambda: math.dist(find(page, "picture", BALL), (0.5, 0.54)) > 0.05)
    pause(page)
    scene = match.live.frame()["scene"]
    assert scene["cars"][1]["at"] != start["cars"][1]["at"]

    pictures = {page.evaluate(PICTURE)}
    for camera in ("Follow", "Ball"):
        page.click(f"#cameras >> text={camera}")
        pictures.add(wait_for(lambda: {page.evaluate(PICTURE)} - pictures).pop())

    page.click("#players >> text=chaser")
    expect(page.locator("#no-actions")).to_be_visible()
    assert match.live.frame()["scene"] == scene


def test_pause_step_and_speed(show, page):
    match = show(versus("idle", "idle"))
    page.goto(match.url)
    expect(page.locator("#status")).to_have_text("Live")
    pause(page)
    paused_at = match.live.frame()["seconds"]
    page.click("#step")
    page.keyboard.press(".")
    wait_for(lambda: match.live.frame()["seconds"] == pytest.approx(paused_at + 16 / 120))
    page.select_option("#speed", "4")
    assert wait_for(lambda: (now := ask(match, "api/frame"))["speed"] == 4 and now)["paused"]
    page.click("text=Resume")
    wait_for(lambda: match.live.frame()["seconds"] > paused_at + 2)
    for message in ({"speed": 1000}, {"speed": []}, {"paused": "yes"}):
        with pytest.raises(urllib.error.HTTPError, match="400"):
            ask(match, "api/pace", message)


def test_a_frozen_tab_holds_nothing_back_and_then_shows_the_present(show, page):
    match = show(versus("idle", "idle"))
    page.goto(match.url)
    expect(page.locator("#status")).to_have_text("Live")
    ask(match, "api/pace", {"speed": 8})
    debugger = page.context.new_cdp_session(page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    frozen_at = match.live.frame()["seconds"]
    wait_for(lambda: match.live.frame()["seconds"] > frozen_at + 8)
    seen = []
    page.on("response", lambda response: seen.append(response))
    debugger.send("Debugger.resume")
    while len(seen) < 3:  # one or two may have been on their way
        page.wait_for_event("response")
    assert seen[2].json()["seconds"] > frozen_at + 8


def test_a_name_stays_text_and_the_page_fits_a_narrow_window(show, page):
    match = show(versus("chaser", "idle"), mode="3v3")
    match.live.players[0].name = match.live.notice = "<b>x</b>" * 12
    page.set_viewport_size({"width": 340, "height": 640})
    page.goto(match.url)
    for place in ("#blue-name", "#players", "#note"):
        expect(page.locator(place)).to_contain_text("<b>x</b>")
    assert page.locator("b").count() == 0
    assert page.evaluate("() => document.documentElement.scrollWidth") == 340


def test_a_key_and_a_gamepad_drive_the_car(show, page):
    match = show(against("idle", side=1))
    cars = match.live.matches.state.cars
    start = cars.position[0].copy()
    assert wait_for(lambda: ask(match, "api/frame"))["waiting"]
    assert match.live.frame()["seconds"] == 0
    page.add_init_script(GAMEPAD)
    page.goto(match.url)
    expect(page.locator("#status")).to_have_text("Live")
    expect(page.locator("#step")).to_be_hidden()

    page.keyboard.down("w")
    wait_for(lambda: (cars.position[0, 1] - start[1]) @ cars.forward[0, 1] > 200)
    assert math.dist(cars.position[0, 0], start[0]) < 5
    page.keyboard.up("w")
    wait_for(lambda: not cars.controls.any())
    page.keyboard.press("Space")
    wait_for(lambda: cars.has_jumped[0, 1])

    page.evaluate(
        "() => { pad.axes[0] = -1; pad.buttons[7].value = 0.5; pad.buttons[1].value = 1 }"
    )
    wait_for(lambda: cars.controls[0, 1].tolist() == [0.5, -1, 0, -1, 0, 0, 1, 0])
    with pytest.raises(urllib.error.HTTPError, match="400"):
        ask(match, "api/pace", {"speed": 2})


def test_a_tank_is_driven_and_either_sight_is_drawn(show, page):
    settings = TANKS | {"game.observation": "image"}
    scrim.train({"game": {"name": "tanks"}}, "pixels", steps=1, settings=settings)
    match = show(against("pixels"))
    state = match.live.matches.state
    start = state.position[0, 0].copy()
    page.goto(match.url)
    expect(page.locator("#status")).to_have_text("Live")
    page.keyboard.down("s")
    wait_for(lambda: state.position[0, 0, 1] < start[1] - 0.3)
    page.keyboard.up("s")
    box = page.locator("#picture").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 5)
    page.mouse.down()
    wait_for(lambda: match.live.matches.guns.shots[0, 0] and state.aim[0, 0, 1] > 0.3)
    page.mouse.up()
    wait_for(lambda: not state.flying.any())
    pause(page)

    for seat in (0, 1):  # red is the tank itself, and the level is 20 tiles across
        page.locator("#players button").nth(seat).click()
        across = 0.5 + state.position[0, seat, 0] / 20
        wait_for(lambda across=across: abs(find(page, "sight", RED)[0] - across) < 0.05)
    own = match.live.players[0].insights[1]["sight"]
    assert own["shape"] == (36, 60, 3)
    down = 0.5 - state.position[0, 1, 1] / 12.5
    assert find(page, "sight", RED)[1] == pytest.approx(down, abs=0.06)


def test_a_vector_is_drawn_as_the_tanks_that_it_describes(show, page):
    page.goto(show(versus("idle", "aimer")).url)
    assert find(page, "sight", [76, 157, 255])
    assert find(page, "picture", [255, 148, 64])
    expect(page.locator("#orange-score")).not_to_have_text("0")


def test_the_paths_that_a_search_tried_are_drawn(show, page):
    page.goto(show(versus("ace+search=24", "idle")).url + "?camera=follow")
    expect(page.locator("#blue-name")).to_have_text("ace+search=24")
    assert find(page, "picture", [0x4C, 0xF2, 0xA5])
    expect(page.locator("#search-note")).not_to_have_attribute("hidden", "")
