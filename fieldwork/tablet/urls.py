from django.urls import path

from fieldwork.tablet import api, app_api, views
from fieldwork.tablet.app_files import app_file

app_name = "tablet"

urlpatterns = [
    path("app/", app_file, name="app"),
    path("app/api/enrol/", app_api.enrol, name="enrol"),
    path("app/api/bundle/", app_api.bundle, name="bundle"),
    path("app/api/interviews/", app_api.interviews, name="interviews"),
    path("app/api/lacking/", app_api.lacking, name="lacking"),
    path("app/<path:address>", app_file, name="app_file"),
    path("tablets/", views.tablets, name="tablets"),
    path("tablets/<int:pk>/cut-off/", views.cut_off, name="cut_off"),
    path("tablets/outbox/", views.outbox, name="outbox"),
    path("api/v1/devices/", api.Devices.as_view(), name="api_devices"),
    path("api/v1/devices/<int:pk>/", api.OneDevice.as_view(), name="api_device"),
    path("api/v1/outboxes/", api.Outboxes.as_view(), name="api_outboxes"),
]
