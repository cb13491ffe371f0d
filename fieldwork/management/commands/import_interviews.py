from fieldwork.imports.options import InterviewImportOptions
from fieldwork.management.base import ImportCommand
from fieldwork.models import ImportKind


class Command(ImportCommand):
    help = "Import interviews from a spreadsheet, or from a KoboToolbox, ODK Central or SurveyCTO export."
    options = InterviewImportOptions
    kind = ImportKind.INTERVIEWS
