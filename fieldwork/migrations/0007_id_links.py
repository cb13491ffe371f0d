from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("fieldwork", "0006_drop_interview_upload")]

    operations = [
        migrations.RemoveConstraint("KoboSubmission", "one_kobo_submission"),
        migrations.RenameModel("KoboSubmission", "IdLink"),
        migrations.RenameField("IdLink", "first_id", "client_id"),
        migrations.AddConstraint(
            "IdLink", models.UniqueConstraint(fields=("mark", "programme"), name="one_id_link")
        ),
    ]
