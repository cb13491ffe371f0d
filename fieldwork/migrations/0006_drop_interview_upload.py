from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("fieldwork", "0005_clusters_by_default"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="interview",
            name="upload",
        ),
    ]
