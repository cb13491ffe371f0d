from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def keep_choices(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A blank that a manager chose meant no clusters, and would now leave it to the data."""
    database = schema_editor.connection.alias
    changes = apps.get_model("core", "AuditEntry").objects.using(database).filter(action="change_programme")
    chosen = {
        int(programme)
        for programme, details in changes.values_list("subject_id", "details")
        if "cluster_by" in details.get("settings", ())
    }
    programmes = apps.get_model("fieldwork", "Programme").objects.using(database)
    programmes.filter(pk__in=chosen, cluster_by="").update(cluster_by="household")


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
        ("fieldwork", "0004_large_files"),
    ]

    operations = [
        migrations.AlterField(
            model_name="programme",
            name="cluster_by",
            field=models.CharField(
                blank=True,
                default="",
                help_text=(
                    "Where only some villages are visited: “site”, or the attribute that names the village. "
                    "If blank, sites count as clusters where listed ones were not visited; "
                    "with “household”, never."
                ),
                max_length=200,
            ),
        ),
        migrations.RunPython(keep_choices, migrations.RunPython.noop),
    ]
