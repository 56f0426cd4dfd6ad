def choose(page, section, label):
    """Follow a link of the main menu, first unfolding its section."""
    menu = page.get_by_role("navigation", name="Main")
    menu.locator("details:not([open]) > summary", has_text=section).evaluate_all("all => all.forEach(s => s.click())")
    menu.get_by_role("link", name=label, exact=True).click()
