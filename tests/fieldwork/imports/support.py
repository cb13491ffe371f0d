"""Uploading a file, and what its import left in the database."""

from django.core.files.uploadedfile import SimpleUploadedFile

from fieldwork.models import Interview


def upload(client, content):
    posted = {"kind": "interviews", "file": SimpleUploadedFile("round.csv", content)}
    return client.post("/programmes/loans/files/upload/", posted).url


def scores():
    return sorted(Interview.objects.counted().values_list("household__code", "score"))


def days():
    return {str(day) for day in Interview.objects.counted().values_list("date", flat=True)}
