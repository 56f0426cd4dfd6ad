from typing import TYPE_CHECKING

from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from surveillance.access.rules import rule_of

if TYPE_CHECKING:
    from rest_framework.views import APIView


class FollowsRule(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        rule = rule_of(request.resolver_match.func) if request.resolver_match else None
        return rule is not None and rule.permits(request.user, request.method)
