from django import forms
from django.forms.renderers import DjangoTemplates
from pytest_django.asserts import assertHTMLEqual

from surveillance.pages.forms import Renderer


def test_a_choice_is_drawn_as_django_draws_it():
    choices = [("", "All"), (1000, "<b>Room</b> & hall"), ('a"b', "Quoted")]
    grouped = [("North", choices)]
    for widget in (forms.Select(choices=choices), forms.SelectMultiple(choices=choices), forms.Select(choices=grouped)):
        drawn = ("room", 1000, {"id": "room", "required": True, "disabled": False, "title": '"'})
        assertHTMLEqual(widget.render(*drawn, Renderer()), widget.render(*drawn, DjangoTemplates()))
