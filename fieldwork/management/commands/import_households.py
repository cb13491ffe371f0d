from fieldwork.imports.options import HouseholdImportOptions
from fieldwork.management.base import ImportCommand
from fieldwork.models import ImportKind


class Command(ImportCommand):
    help = "Add or update households by their codes, from a client list. A blank cell erases nothing."
    options = HouseholdImportOptions
    kind = ImportKind.HOUSEHOLDS
