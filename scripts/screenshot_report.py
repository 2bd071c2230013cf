"""Retake the pictures in docs/images from the synthetic demo. Needs `chromium` on PATH."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from crossview.demo import demo

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        run = demo(Path(folder) / "demo")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1000}, device_scale_factor=1.5)
        page.goto(run.file("report.html").as_uri())
        page.locator("#topic-table a", has_text="economy").first.click()
        plot = page.locator("#topic-view .plot").first.bounding_box()
        page.mouse.move(0, 0)
        clip = {"x": 0, "y": 0, "width": 1200, "height": plot["y"] + plot["height"] + 20}
        page.screenshot(path=IMAGES / "report.png", clip=clip, full_page=True)
        row = page.locator("#topic-view .contrast").first
        row.locator("summary").click()
        row.locator("mark").first.wait_for()
        row.screenshot(path=IMAGES / "report-evidence.png")


if __name__ == "__main__":
    main()
