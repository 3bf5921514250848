"""The scouting report in a real browser, opened as a file."""

import json
import re
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect

from scrim.games.rocket.drills import DRILLS
from tests.running import train

# A file's name on Windows cannot hold a tag.
NAME = "&lt;b&gt;" if sys.platform == "win32" else "<img src=x onerror=alert(1)><!--<script>"


def picture(page, canvas):
    return page.locator(canvas).first.evaluate("canvas => canvas.toDataURL()")


def test_the_page_shows_the_report_and_replays_its_goals(cli, run, page):
    train(run, 1)
    shutil.copy(run / "policy.safetensors", NAME)
    options = ("--against", "tests.report.bots:striker", "--points", 40, "--out", "r.html")
    result = json.loads(cli("report", NAME, *options, "--json").out)
    page.goto(Path("r.html").resolve().as_uri())
    expect(page.locator("#players .side-0")).to_have_text(NAME)
    assert page.title().startswith(NAME)
    expect(page.locator(".share p").first).to_contain_text(f"conceded {result['open']['goals'][1]}")
    expect(page.locator(".weakness h3")).to_have_text([w["title"] for w in result["weaknesses"]])
    texts = [w["command"] or w["toml"] for w in result["weaknesses"] if w["settings"]]
    expect(page.locator(".weakness pre")).to_have_text(texts)
    expect(page.locator("#drills .pair")).to_have_count(len(DRILLS))
    expect(page.locator("#changes")).to_be_hidden()
    expect(page.locator("#team")).to_be_hidden()
    assert not re.search("NaN|undefined|null", page.inner_text("main"))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.click("nav >> text=Goals")
    causes = page.locator("#causes button:enabled")
    expect(causes).to_have_count(sum(cause["conceded"] > 0 for cause in result["causes"]))
    for cause in causes.all():
        cause.click()
        expect(page.locator("#rule")).to_contain_text(cause.locator("b").first.inner_text())
        page.wait_for_function("() => document.getElementById('time').valueAsNumber > 0.1")
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Play")
    seen = {picture(page, "#picture")}
    for change in (
        lambda: page.press("#time", "End"),
        lambda: page.click("#cameras >> text=Overhead"),
    ):
        change()
        page.evaluate(
            "() => new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))"
        )
        seen.add(picture(page, "#picture"))
    assert len(seen) == 3
    assert len({picture(page, f".map:nth-child({n}) canvas") for n in (1, 2, 3)}) == 3


def test_the_page_shows_team_play_and_what_changed(cli, page):
    options = ("--since", "idle", "--against", "chaser", "--mode", "2v2", "--points", 40)
    result = json.loads(cli("report", "chaser", *options, "--out", "r.html", "--json").out)
    page.goto(Path("r.html").resolve().as_uri())
    expect(page.locator("#team h3")).to_have_text([own["label"] for own in result["team_play"]])
    changes = result["since"]["changes"]
    rows = [row.split("\t") for row in page.locator("#changes tr:has(td)").all_inner_texts()]
    shown = {row[0]: row[-1] or None for row in rows}
    assert shown == {change["label"]: change["verdict"] for change in changes}
    assert not re.search("NaN|undefined|null", page.inner_text("main"))


def test_kickoffs_with_no_goal_have_no_share(cli, page):
    cli("report", "idle", "--against", "idle", "--points", 40, "--out", "r.html")
    page.goto(Path("r.html").resolve().as_uri())
    expect(page.locator("#players")).to_have_text("idle against idle (opponent)")
    expect(page.locator(".share strong").last).to_have_text("\N{EN DASH}")
    expect(page.locator(".map canvas")).to_have_count(3)
