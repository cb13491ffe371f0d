from django import forms


def test_our_select_gives_the_html_of_djangos():
    choices = [("", "Choose…"), (1000, "<b>"), ("Group <", [('a"', "A"), ("b", "B")])]
    widget = forms.SelectMultiple({"id": "x"}, choices)
    ours = widget.render("site", [1000, "b"])
    assert (
        ours.split() == widget.render("site", [1000, "b"], renderer=forms.renderers.DjangoTemplates()).split()
    )
