from argparse import Namespace
from typing import Any

from core.commands import Output
from fieldwork.exports.options import PersonalOptions
from fieldwork.management.base import ExportCommand


class Command(ExportCommand):
    help = "Write a programme's household list to a file that can be imported again."
    options = PersonalOptions

    def run(self, args: Namespace, options: dict[str, Any]) -> Output:
        from core.tables import write_table
        from fieldwork.exports.households import HouseholdList

        export = HouseholdList.whole(None, self.programme(args), options["personal"])
        write_table(export.blocks(), args.out)
        return Output(
            {"households": len(export), "out": args.out}, f"Households written to {args.out}: {len(export):,}"
        )
