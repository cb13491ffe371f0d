"""The list of stored files."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core.actions.uploads import UPLOADERS, delete_upload
from core.models import Upload
from core.web.access import MemberRequest, allow
from core.web.forms import errors_as_messages


@allow(*UPLOADERS)
def uploads(request: MemberRequest) -> HttpResponse:
    visible = Upload.objects.visible_to(request.user).select_related("uploaded_by").order_by("-pk")
    page = Paginator(visible, 50).get_page(request.GET.get("page"))
    return render(request, "core/uploads.html", {"page": page})


@allow(*UPLOADERS)
@require_POST
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.visible_to(request.user), pk=pk)
    with errors_as_messages(request):
        delete_upload(request.user, upload)
        messages.success(request, f"{upload.name} was deleted.")
    return redirect("core:uploads")
