"""The playground, in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from rewright.runtime.tasks import TASKS

MARKUP = "<img src=x onerror=alert(1)></textarea><script>alert(2)</script>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))


@pytest.fixture
def open_page(browser, served, serve):
    """The page may ask nothing of another host, open no dialog and raise no error."""
    page, faults = browser.new_page(), []

    def start():
        url = serve().url
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        return page

    yield start
    page.close()
    assert faults == []


def run(page, task=None, **fields):
    if task:
        page.get_by_role("navigation").get_by_role("button", name=task).click()
        expect(page.locator("#summary")).to_have_text(TASKS[task].summary)
    for label, value in fields.items():
        page.get_by_role("textbox", name=label, exact=True).fill(value)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#meta, .error")).to_be_visible()
    return page.locator("#result")


def test_a_diff_an_option_a_chain_and_every_example(open_page, served):
    page = open_page()
    served.says("Where did Jensen Huang study?")
    result = run(page)
    assert (result.locator("del").all_inner_texts(), result.locator("ins").all_inner_texts()) == (
        ["he"],
        ["Jensen Huang"],
    )
    expect(page.locator("#meta")).to_contain_text("ok")
    expect(page.locator("#meta")).to_contain_text("s · 1 model call")
    expect(run(page, Question=" ")).to_have_text("question: must not be empty")

    served.says(
        "Verdict: vague\nOptions:\nGrants | List Maria's grants\nVesting | Show Maria's vesting\nAll | Show Maria"
    )
    run(page, "analyze", Question="pull up info on maria")
    served.says("Verdict: clear\nRewritten: Show Maria's vesting\nKind: records, list, medium")
    result.get_by_role("button", name="Vesting").click()
    expect(result.locator(".output")).to_have_text("Show Maria's vesting")
    expect(result).to_contain_text("DETAIL")

    served.says("Kind: diagnosis\nThinking: F1: max_connections = 4 > C1: too few\nAnswer: Raise it.")
    expect(run(page, "answer").locator(".chain li")).to_have_text(["F1max_connections = 4", "C1too few from F1"])

    served.says("")
    for task in TASKS:
        run(page, task)
        for sample in page.locator("#samples button").all():
            sample.click()
            expect(run(page).locator("#meta")).to_contain_text("fallback")

    page.get_by_role("link", name="API docs").click()
    expect(page.get_by_text("/v1/expand")).to_be_visible()


def test_markup_stays_text_and_a_token_is_asked_for(open_page, served, monkeypatch):
    monkeypatch.setenv("REWRIGHT_TOKEN", "s3cret")
    page = open_page()
    expect(run(page)).to_contain_text("needs a token")
    page.get_by_label("Token").fill("s3cret")

    text = f"Billing needs {MARKUP}"
    for task, fields, reply in (
        ("expand", {"Question": f"Did he write {MARKUP}?"}, f"Did Jensen Huang write {MARKUP}?"),
        ("analyze", {"Question": "info"}, f"Verdict: vague\nOptions:\nA {MARKUP} | List a {MARKUP} b"),
        (
            "answer",
            {"Question": text},
            f'Kind: puzzle\nThinking: F1: "{text}" > C1: "{MARKUP}"\nAnswer: So {MARKUP} it is',
        ),
        ("entities", {"Text": text}, f'{MARKUP} | F1: "{text}" > a tag | tag'),
    ):
        served.says(reply)
        result = run(page, task, **fields)
        assert "<img src=x onerror=alert(1)>" in result.inner_text(), task
        assert page.locator("main img, main script").count() == 0


def test_another_packages_task_has_a_tab_and_a_route(own_task, open_page, served):
    page = open_page()
    served.says("Export is empty")
    page.get_by_role("navigation").get_by_role("button", name="title").click()
    expect(page.locator("#summary")).to_contain_text("ticket")
    expect(run(page, Question="the export is empty", product="Reports").locator(".output")).to_have_text(
        "Export is empty"
    )
    assert served.last_prompt() == "Product: Reports\nQuestion: the export is empty"
