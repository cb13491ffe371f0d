"""Pages where an admin adds sites and arranges them in a tree."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.actions.sites import save_site
from core.models import Site, User
from core.roles import Can
from core.web.access import MemberRequest, allow
from core.web.forms import SheetField, errors_on


def site_choices(user: User) -> list[tuple[Any, str]]:
    """The member's sites for a picker, indented as a tree."""
    return [
        (site.pk, "\u2003" * depth + site.name) for depth, site in Site.objects.visible_to(user).as_tree()
    ]


class SitesField(forms.ModelMultipleChoiceField):
    def __init__(self, user: User) -> None:
        super().__init__(
            Site.objects.visible_to(user),
            required=False,
            label="Limit to these sites",
            help_text="A site includes those below it. With none ticked, they see the whole organisation. "
            "A manager with sites is a supervisor, who changes no programme or cut-off.",
            widget=forms.CheckboxSelectMultiple,
        )
        self.choices = choices = site_choices(user)
        self.has_sites = bool(choices)


class SiteForm(forms.Form):
    code = forms.CharField(max_length=100, help_text="As your spreadsheets and other systems write it.")
    name = forms.CharField(max_length=200, required=False)
    parent = forms.TypedChoiceField(label="Part of", required=False, coerce=int, empty_value=None)

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["parent"].choices = [("", "No other site"), *site_choices(user)]  # type: ignore[attr-defined]


class SiteFileForm(forms.Form):
    file = forms.FileField(
        label="Spreadsheet",
        help_text="With the columns code, name and parent (the code of the site above). Only code is needed.",
    )
    sheet = SheetField()


@allow(Can.ADMINISTER)
def sites(request: MemberRequest) -> HttpResponse:
    form = SiteFileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        from core.actions.site_import import import_sites

        with errors_on(form):
            file = form.cleaned_data["file"]
            count, notes = import_sites(request.user, file.read(), file.name, form.cleaned_data["sheet"])
            messages.success(request, " ".join([f"{count:,} sites are added or updated.", *notes]))
            return redirect("core:sites")
    tree = [("\u2003\u2003" * depth, site) for depth, site in Site.objects.visible_to(request.user).as_tree()]
    to_review = sum(site.needs_review for _, site in tree)
    return render(request, "core/sites.html", {"tree": tree, "to_review": to_review, "form": form})


@allow(Can.ADMINISTER)
def edit_site(request: MemberRequest, pk: int | None = None) -> HttpResponse:
    site = Site(organisation=request.user.organisation)
    if pk is not None:
        site = get_object_or_404(Site.objects.visible_to(request.user), pk=pk)
    initial = {"code": site.code, "name": site.name, "parent": site.parent_id}
    form = SiteForm(request.user, request.POST or None, initial=initial)
    if form.is_valid():
        site.code, site.name, site.parent_id = (
            form.cleaned_data[name] for name in ("code", "name", "parent")
        )
        with errors_on(form):
            save_site(request.user, site)
            messages.success(request, f"{site.name} is saved.")
            return redirect("core:sites")
    return render(request, "core/site.html", {"form": form, "site": site})
