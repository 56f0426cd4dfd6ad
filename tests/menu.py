def choose(page, section, label):
    """Follow a link of the main menu, first unfolding its section."""
    folder = page.get_by_role("navigation", name="Main").locator("details", has_text=section)
    if folder.get_attribute("open") is None:
        folder.locator("summary").press("Enter")
    folder.get_by_role("link", name=label, exact=True).click()
