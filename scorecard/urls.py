from django.urls import path

from scorecard.api import cards as cards_api
from scorecard.api import checks as checks_api
from scorecard.api import cutoffs as cutoffs_api
from scorecard.api import scoring as scoring_api
from scorecard.building import urls as building
from scorecard.views import accuracy, adding, cards, checks, cutoffs

app_name = "scorecard"

urlpatterns = [
    *building.urlpatterns,
    path("cards/", cards.card_list, name="cards"),
    path("cards/import/", adding.import_files, name="import"),
    path("cards/import/<int:upload_pk>/", adding.preview, name="preview"),
    path("cards/import/<int:upload_pk>/<int:lookup_pk>/", adding.preview, name="preview_pair"),
    path("cards/type/", adding.type_in, name="type_in"),
    path("cards/<int:pk>/", cards.card_page, name="card"),
    path("cards/<int:pk>/delete/", cards.delete, name="delete_card"),
    path("cards/<int:pk>/card.json", cards.card_file, name="card_file"),
    path("cards/<int:pk>/card.pdf", cards.card_pdf, name="card_pdf"),
    path("cards/<int:pk>/score/", cards.score_file, name="score_file"),
    path("cards/<int:pk>/cutoffs/", cutoffs.cutoffs, name="cutoffs"),
    path("cards/<int:pk>/reword/", adding.new_version, name="reword"),
    path("cards/<int:pk>/accuracy/", accuracy.report, name="accuracy"),
    path("cards/<int:pk>/accuracy/<int:check_pk>/", accuracy.check_report, name="card_check"),
    path("cards/<int:pk>/check/", checks.check_upload, name="check_upload"),
    path("cards/<int:pk>/check/<int:upload_pk>/", checks.check_columns, name="check_columns"),
    path("api/v1/cards/", cards_api.CardList.as_view(), name="api_cards"),
    path("api/v1/cards/import/", cards_api.CardImport.as_view(), name="api_import"),
    path("api/v1/cards/typed/", cards_api.TypedCard.as_view(), name="api_typed"),
    path("api/v1/cards/<int:pk>/", cards_api.CardDetail.as_view(), name="api_card"),
    path("api/v1/cards/<int:pk>/pdf/", cards_api.CardPdf.as_view(), name="api_pdf"),
    path("api/v1/cards/<int:pk>/versions/", cards_api.CardVersions.as_view(), name="api_versions"),
    path("api/v1/cards/<int:pk>/score/", scoring_api.Score.as_view(), name="api_score"),
    path("api/v1/cards/<int:pk>/score-file/", scoring_api.ScoreFile.as_view(), name="api_score_file"),
    path("api/v1/cards/<int:pk>/cutoffs/", cutoffs_api.Cutoffs.as_view(), name="api_cutoffs"),
    path("api/v1/cards/<int:pk>/checks/", checks_api.Checks.as_view(), name="api_checks"),
]
