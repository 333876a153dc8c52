import re

import numpy as np
import pytest
from playwright.sync_api import expect
from tests.servers import eventually
from tests.web.pages import RIG, button, card, field, picture, stored_frame

from tactlab.episode.reader import EpisodeFile


@pytest.fixture
def episodes(server, evaluation):
    return server.client.episodes(evaluation.id)


def test_keys_move_images_and_plots_together(visit, server, evaluation, episodes):
    episode = episodes[0]
    steps = server.client.steps(episode.id)
    page = visit(server, f"/runs/{evaluation.id}")
    page.get_by_role("link", name="Episode 1:").click()
    expect(field(page, "Step")).to_have_value("0")

    moves = [("ArrowRight", 1), ("Shift+ArrowRight", 11), ("ArrowLeft", 10), ("Home", 0)]
    for key, position in [*moves, ("ArrowLeft", 0), ("End", episode.steps)]:
        page.keyboard.press(key)
        expect(field(page, "Step")).to_have_value(str(position))
        for name, stored in stored_frame(server, episode.id, position).items():
            eventually(lambda n=name, s=stored: np.array_equal(picture(page, f"{n} image"), s))
        if position < episode.steps:
            expect(card(page, "Contact")).to_contain_text(f"SSIM {steps[position].ssim:.3f}")
            expect(card(page, "Action")).to_contain_text(f"{abs(steps[position].action[0]):.2f}")

    page.keyboard.press("]")
    expect(page).to_have_url(re.compile(f"/episodes/{episodes[1].id}$"))
    expect(button(page, "Next episode")).to_be_disabled()


def test_the_address_keeps_the_step_and_play_runs_to_the_end(visit, server, episodes):
    episode = episodes[0]
    page = visit(server, f"/episodes/{episode.id}?step=7")
    expect(field(page, "Step")).to_have_value("7")

    area = card(page, "Reward").locator(".plot-area")
    area.click(position={"x": area.bounding_box()["width"] * 12 / episode.steps, "y": 20})
    expect(page).to_have_url(re.compile(r"\?step=12$"))
    page.reload()
    expect(field(page, "Step")).to_have_value("12")

    page.keyboard.press("Space")
    expect(field(page, "Step")).to_have_value(str(episode.steps))
    expect(button(page, "Play")).to_be_visible()


def test_a_step_in_contact_fits_a_phone(visit, server):
    task = {"hole_diameter_mm": 20.5, "tilt_deg": 4}
    run = server.finish("eval", rig=RIG, policy="scripted", episodes=1, seed=1, task=task)
    (episode,) = server.client.episodes(run.id)
    pressed = max(server.client.steps(episode.id), key=lambda step: step.touch["touch"].area)
    page = visit(server, f"/episodes/{episode.id}?step={pressed.index}")
    expect(card(page, "Touch")).to_contain_text(re.compile(r"Contact · \d+% area"))
    for width in (320, 360, 405, 520):
        page.set_viewport_size({"width": width, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_download_is_the_episodes_file(visit, server, episodes):
    page = visit(server, f"/episodes/{episodes[1].id}")
    with page.expect_download() as download:
        button(page, "MCAP").click()
    assert EpisodeFile(download.value.path()).summary.id == episodes[1].id
