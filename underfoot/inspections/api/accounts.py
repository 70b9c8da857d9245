"""Tokens, users, projects and memberships."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django_filters import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny, BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from underfoot.inspections.accounts import access, letterhead, second_factor, signing_in
from underfoot.inspections.accounts.own_classes import set_own_classes
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Membership, Project, Role, Token


class CredentialsSerializer(serializers.Serializer):
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(trim_whitespace=False, write_only=True)


class SignInSerializer(CredentialsSerializer):
    name = serializers.CharField(default="", allow_blank=True, max_length=200, help_text="What the token is for")
    code = serializers.CharField(default="", allow_blank=True, max_length=100, help_text="Of a second factor")
    expires_on = serializers.DateField(default=None, allow_null=True, help_text="The last day on which it works")
    is_read_only = serializers.BooleanField(default=False)


class KeySerializer(serializers.Serializer):
    token = serializers.CharField()


class SignIn(APIView):
    authentication_classes = ()
    permission_classes = (AllowAny,)

    @extend_schema(request=SignInSerializer, responses={200: KeySerializer, 429: OpenApiTypes.OBJECT})
    def post(self, request: Request) -> Response:
        """A new token, which cannot be shown again."""
        form = SignInSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        given = form.validated_data
        user = signing_in.sign_in(request, given["username"], given["password"], given["code"])
        return Response({"token": access.issue_token(user, given["name"], given["expires_on"], given["is_read_only"])})


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = Token
        fields = ["id", "name", "created_at", "last_used_on", "expires_on", "is_read_only"]


class Tokens(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """The caller's own tokens. Deleting one revokes it."""

    queryset = Token.objects.none()
    serializer_class = TokenSerializer
    lookup_value_regex = r"\d+"

    def get_queryset(self) -> QuerySet:
        return Token.objects.filter(user=self.request.user.pk)

    def perform_destroy(self, instance: Token) -> None:
        access.revoke_token(instance)


class UserSerializer(CredentialsSerializer):
    id = serializers.IntegerField(read_only=True)
    is_active = serializers.BooleanField(read_only=True)
    email = serializers.EmailField(default="", allow_blank=True, max_length=254)
    is_administrator = serializers.BooleanField(source="is_superuser", default=False)


class UserChangeSerializer(serializers.Serializer):
    email = serializers.EmailField(required=False, allow_blank=True, max_length=254)
    password = serializers.CharField(trim_whitespace=False, required=False)
    is_active = serializers.BooleanField(required=False)
    is_administrator = serializers.BooleanField(required=False)
    remove_second_factor = serializers.BooleanField(required=False, help_text="Of another user, who has lost it")


class PasswordSerializer(serializers.Serializer):
    old_password = serializers.CharField(trim_whitespace=False)
    password = serializers.CharField(trim_whitespace=False)


class Password(APIView):
    @extend_schema(request=PasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Change the caller's own password."""
        given = PasswordSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        access.change_password(request, **given.validated_data)
        return Response(status=204)


class IsAdministrator(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return request.user.is_superuser


class Users(mixins.ListModelMixin, mixins.CreateModelMixin, viewsets.GenericViewSet):
    """The users. For administrators only."""

    queryset = User.objects.order_by("username")
    serializer_class = UserSerializer
    permission_classes = (IsAdministrator,)
    lookup_value_regex = r"\d+"

    def perform_create(self, serializer: UserSerializer) -> None:
        given = serializer.validated_data
        serializer.instance = access.create_user(
            given["username"], given["password"], given["is_superuser"], given["email"]
        )

    @extend_schema(request=UserChangeSerializer)
    @transaction.atomic
    def partial_update(self, request: Request, pk: str) -> Response:
        """Deactivate a user, make them an administrator, or give them a new password, which revokes their tokens."""
        user, given = self.get_object(), UserChangeSerializer(data=request.data, partial=True)
        given.is_valid(raise_exception=True)
        if "email" in given.validated_data:
            access.set_email(user, given.validated_data["email"])
        if "password" in given.validated_data:
            access.reset_password(user, given.validated_data["password"])
        if given.validated_data.get("remove_second_factor"):
            second_factor.remove_lost(user, request.user)
        if "is_active" in given.validated_data:
            access.set_active(user, given.validated_data["is_active"], request.user)
        if "is_administrator" in given.validated_data:
            access.set_administrator(user, given.validated_data["is_administrator"], request.user)
        return Response(UserSerializer(user).data)


class ProjectSerializer(serializers.ModelSerializer):
    datum_shift = fields.Record(
        required=False,
        allow_null=True,
        help_text="To WGS 84: crs, translation_m, accuracy_m; and perhaps rotation_arcsec, convention, scale_ppm",
    )

    own_classes = serializers.ListField(
        child=serializers.CharField(allow_blank=True),
        required=False,
        max_length=100,
        help_text="Titles of classes to mark on photos. The label of each is `own:` and then its title",
    )

    class Meta:
        model = Project
        fields = ["id", "name", "units", "datum_shift", "own_classes", *letterhead.DETAILS, "logo_sha256", "created_at"]
        read_only_fields = ["logo_sha256"]


class LogoSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="PNG, JPEG or WebP, of up to 5 MB")


class Projects(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, ProjectViewSet):
    queryset = Project.objects.all()
    serializer_class = ProjectSerializer
    writer = Role.MANAGER

    @transaction.atomic
    def create(self, request: Request) -> Response:
        """The caller becomes its manager."""
        given = self.given(ProjectSerializer)
        details = {name: given.pop(name) for name in letterhead.DETAILS if name in given}
        titles = given.pop("own_classes", None)
        shift, project = given.pop("datum_shift", None), access.create_project(request.user, **given)
        if details:
            letterhead.set_details(project, **details)
        if titles:
            set_own_classes(project, titles)
        if shift:
            access.set_datum_shift(project, shift)
        return self.answer(project, 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        project, given = self.get_object(), self.given(ProjectSerializer, partial=True)
        if "own_classes" in given:
            set_own_classes(project, given.pop("own_classes"))
        if "datum_shift" in given:
            access.set_datum_shift(project, given.pop("datum_shift"))
        if details := {name: given.pop(name) for name in letterhead.DETAILS if name in given}:
            letterhead.set_details(project, **details)
        if given:
            access.change_project(project, **given)
        return self.answer(project)

    @extend_schema(request={"multipart/form-data": LogoSerializer})
    @action(detail=True, methods=["post"])
    def logo(self, request: Request, pk: str) -> Response:
        """Set the logo that its reports carry."""
        letterhead.set_logo(project := self.get_object(), self.given(LogoSerializer)["file"])
        return self.answer(project)

    @extend_schema(responses={204: None})
    @logo.mapping.delete
    def remove_logo(self, request: Request, pk: str) -> Response:
        letterhead.set_logo(self.get_object(), None)
        return Response(status=204)

    def perform_destroy(self, instance: Project) -> None:
        access.delete_project(instance)


class MembershipSerializer(serializers.ModelSerializer):
    project = serializers.IntegerField(source="project_id")
    username = serializers.CharField(source="user.username")

    class Meta:
        model = Membership
        fields = ["id", "project", "username", "role", "is_by_group"]
        read_only_fields = ["is_by_group"]


class MembershipFilter(FilterSet):
    project = IdFilter()


class Memberships(mixins.ListModelMixin, mixins.DestroyModelMixin, ProjectViewSet):
    queryset = Membership.objects.select_related("user")
    serializer_class = MembershipSerializer
    filterset_class = MembershipFilter
    writer = Role.MANAGER

    def create(self, request: Request) -> Response:
        """Add a user to a project, or change their role."""
        given = self.given(MembershipSerializer)
        project = access.find(Project, request.user, given["project_id"], self.writer)
        return self.answer(access.set_member(project, given["user"]["username"], given["role"]), 201)

    def perform_destroy(self, instance: Membership) -> None:
        access.remove_member(instance)
