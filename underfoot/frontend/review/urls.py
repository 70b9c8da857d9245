from django.urls import path

from underfoot.frontend.review import fieldwork, model_pages, queue, uploading, viewers

urlpatterns = [
    path("nearby/", fieldwork.nearby, name="nearby"),
    path("assets/<int:pk>/review/", queue.review, name="review"),
    path("assets/<int:pk>/spot-check/", queue.spot_check, name="spot-check"),
    path("assets/<int:pk>/upload/", uploading.upload, name="upload"),
    path("findings/<int:pk>/card/", queue.panel, name="review-panel"),
    path("findings/<int:pk>/check/", fieldwork.field_check, name="field-check"),
    path("lines/<int:pk>/radargram/", viewers.radargram, name="radargram"),
    path("models/<int:pk>/", model_pages.candidate, name="candidate"),
    path("photos/<int:pk>/", viewers.photo, name="photo"),
    path("projects/<int:pk>/models/", model_pages.models, name="models"),
    path("surveys/<int:pk>/upload/", uploading.draft, name="draft"),
]
