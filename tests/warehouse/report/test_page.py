"""The report and the transcript page, in headless Chromium without a network."""

import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.warehouse.samples import record, run, theorem
from tests.warehouse.showcase import MARKUP, PROOF, fill
from warehouse.db.database import open_warehouse
from warehouse.report.overview import report
from warehouse.report.transcript import find_transcript
from warehouse.store.store import open_store

expect.set_options(timeout=60_000)
VISIBLE_MARKUP = MARKUP.partition("\x1b")[0]


@pytest.fixture(scope="module")
async def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("chromium is not on PATH")
    env = {"PATH": os.defpath, "HOME": str(tmp_path_factory.mktemp("chromium"))}
    async with async_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-gpu"]
        yield await playwright.chromium.launch(executable_path=program, env=env, args=arguments)


@pytest.fixture(scope="module")
async def show(browser, tmp_path_factory):
    """Opens a page. None may log an error, load anything, or obey what a model wrote."""
    context = await browser.new_context(offline=True)
    trouble = []

    async def opened(text):
        file = tmp_path_factory.mktemp("page") / "page.html"
        file.write_text(text, encoding="utf-8")
        page = await context.new_page()
        page.on("pageerror", trouble.append)
        page.on("console", lambda line: line.type == "error" and trouble.append(line.text))
        page.on("request", lambda sent: sent.url != file.as_uri() and trouble.append(sent.url))
        await page.goto(file.as_uri(), timeout=120_000)
        return page

    yield opened
    await context.close()
    assert trouble == []


@pytest.fixture(scope="module")
async def pages(tmp_path_factory):
    home = tmp_path_factory.mktemp("showcase")
    store = open_store(str(home / "store"))
    await fill(store, home)
    with open_warehouse(store, home) as warehouse:
        return report(warehouse, store), find_transcript(warehouse, store, "Cantor-claude-1").page()


@pytest.fixture(scope="module")
async def page(show, pages):
    return await show(pages[0])


def plotted(place, what):
    return place.locator(".chart").first.evaluate(f"chart => chart.data.map(line => {what})")


async def test_a_sweep_shows_its_leaderboard_and_its_curves(page):
    best = page.locator(".leaderboard tr").nth(1).locator("td")
    await expect(best).to_have_text(
        ["claude", "2 / 2", "", "$2.75", "39m 10s", "10", "$7.75", "faults: 1, unfinished: 1"]
    )
    await expect(page.locator(".leaderboard tr").nth(2)).to_contain_text("≥ $0.50")
    curves = await plotted(page.locator("section.sweep"), "[line.x.slice(0, -1), line.y]")
    assert curves == [[[0, 1.5, 4], [0, 1, 2, 2]], [[0, 0.5], [0, 1, 1]]]
    await expect(page.locator("section.sweep .scatterlayer .js-line")).to_have_count(4)


async def test_a_mark_in_the_matrix_opens_the_proof_verdict_blueprint_and_transcript(page):
    await page.locator(".matrix tr", has_text="Cantor").locator("a").first.click()
    attempt = page.locator(".attempt:target")
    for text in [PROOF, "axioms: propext", "other rulings: 1 build_failed", "Take the diagonal."]:
        await expect(attempt.get_by_text(text)).to_be_visible()
    await expect(attempt.locator(".chart .scatterlayer .point")).to_have_count(3)


async def test_a_ruling_on_a_lemma_is_not_shown_as_the_verdict_on_an_unfinished_attempt(page):
    unfinished = page.locator(".attempt", has_text="Tarski")
    await expect(unfinished.locator(".badge")).to_have_text(["unfinished"])


async def test_a_theory_shows_its_graph_growth_and_problems(page):
    theory = page.locator("section.theory")
    _edges, lemmas, mains = await plotted(theory, "[line.text, line.x, line.marker?.symbol]")
    assert lemmas == [["mul_inv", "mul_one"], [0, 1], None]
    assert mains == [["inv_mul_rev"], [2], "star"]
    assert await theory.locator(".chart").nth(1).evaluate("chart => chart.data[0].y") == [1, 2, 3]
    for status, name in [("open", "inv_inv"), ("refuted", "mul_comm"), ("dropped", "hard")]:
        await expect(theory.locator(f".{status}-problems .name")).to_have_text([name])


async def test_a_click_on_a_node_opens_its_theorem(page):
    node = page.locator("section.theory .scatterlayer .point").nth(2)
    await node.hover(force=True)
    await expect(page.locator(".hovertext")).to_contain_text("inv_mul_rev")
    await node.click(force=True)
    await expect(page.get_by_text("theorem inv_mul_rev : 1 = 1 := rfl")).to_be_visible()


async def test_text_of_models_and_users_stays_text(page, show, pages):
    await expect(page.locator("section.sweep .legendtext").nth(1)).to_contain_text(VISIBLE_MARKUP)
    for each in [page, await show(pages[1])]:
        await each.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        await expect(each.locator(".chart > script")).to_have_count(0)
        await expect(each.locator(".step.tool_call pre")).to_contain_text(VISIBLE_MARKUP)
        await expect(each.locator("img, svg a, a[href='#z']")).to_have_count(0)
        assert await each.evaluate("window.obeyed") is None


async def test_the_page_does_not_scroll_sideways_on_a_phone(page):
    await page.set_viewport_size({"width": 390, "height": 800})
    await page.wait_for_function("() => document.documentElement.scrollWidth <= 390")


async def test_a_large_theory_and_runs_without_results_are_drawn(folder, home, show):
    chain = [theorem(f"t{n}", n, uses=(f"t{n // 2}", f"t{n - 7}")) for n in range(1, 401)]
    await record(folder, run("construct"), *chain, subject="large")
    for kind in ["construct", "sweep", "prove"]:
        await record(folder, run(kind), subject=kind)
    with open_warehouse(folder, home) as warehouse:
        page = await show(report(warehouse, folder))
    await expect(page.locator("section")).to_have_count(4)
    await expect(page.locator(".chart").first.locator(".scatterlayer .point")).to_have_count(400)
