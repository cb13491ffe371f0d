from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0002_upload_pieces")]

    operations = [migrations.AddField("token", "expires_at", models.DateTimeField(null=True))]
