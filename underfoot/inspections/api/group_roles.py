"""The roles that groups at the sign-on provider give."""

from django_filters import FilterSet
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.accounts import access, identities
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Project, Role
from underfoot.inspections.models.sign_on import GroupRole


class GroupRoleSerializer(serializers.ModelSerializer):
    project = serializers.IntegerField(source="project_id")

    class Meta:
        model = GroupRole
        fields = ["id", "project", "group", "role"]
        validators = ()  # Naming a group again changes its role.


class GroupRoleFilter(FilterSet):
    project = IdFilter()


class GroupRoles(mixins.ListModelMixin, mixins.DestroyModelMixin, ProjectViewSet):
    queryset = GroupRole.objects.all()
    serializer_class = GroupRoleSerializer
    filterset_class = GroupRoleFilter
    writer = Role.MANAGER

    def create(self, request: Request) -> Response:
        """Give a role to everyone in a group, or change it."""
        given = self.given(GroupRoleSerializer)
        project = access.find(Project, request.user, given.pop("project_id"), self.writer)
        return self.answer(identities.set_group_role(project, **given), 201)

    def perform_destroy(self, instance: GroupRole) -> None:
        identities.remove_group_role(instance)
