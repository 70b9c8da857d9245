from typing import Any

from django.db.models import QuerySet
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_gis.pagination import GeoJsonPagination

from underfoot.inspections.browsing.listing import MOST_COUNTED, Listing


class Pages(PageNumberPagination):
    page_size = 500
    page_size_query_param = "page_size"
    max_page_size = 5000


class GeoJsonPages(Pages, GeoJsonPagination):
    """Pages of lists that may hold millions. A view that knows how many match says so in `total`."""

    last_page_strings = ()

    def paginate_queryset(self, queryset: QuerySet, request: Request, view: Any = None) -> list | None:
        page = request.query_params.get(self.page_query_param)
        listing = Listing(queryset, page, self.get_page_size(request), getattr(view, "total", lambda: None)())
        return super().paginate_queryset(listing, request, view)

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        if not self.page.paginator.object_list.is_counted:
            response.data["count"] = None
        return response

    def get_paginated_response_schema(self, schema: dict) -> dict:
        whole = super().get_paginated_response_schema(schema)
        whole["properties"]["count"] |= {"nullable": True, "description": f"May be null if over {MOST_COUNTED:,}"}
        return whole
