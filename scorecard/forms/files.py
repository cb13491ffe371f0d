"""The files that pages take."""

from django import forms

from core.web.forms import SheetField


class AnswersFileForm(forms.Form):
    file = forms.FileField(label="File of answers", help_text="CSV, Excel, Stata or SPSS. It is not stored.")
    sheet = SheetField()


class SurveyFileForm(forms.Form):
    file = forms.FileField(label="Survey", help_text="CSV, Excel, Stata or SPSS, with one row a household.")
    sheet = SheetField()


class CardFilesForm(forms.Form):
    file = forms.FileField(
        label="Card",
        help_text="An IPA workbook, a Fieldscore card file, "
        "or a table with the columns question, answer and points.",
    )
    lookup = forms.FileField(
        required=False,
        label="Look-up table, if it is a separate file",
        help_text="A column of scores or bands, such as 0-4, "
        "and a column of likelihoods for each poverty line.",
    )
