from django.urls import path

from surveillance.accounts import own_views, views

app_name = "accounts"
urlpatterns = [
    path("setup/<str:key>/", own_views.setup, name="setup"),
    path("account/", own_views.me, name="me"),
    path("account/tokens/new/", own_views.new_token, name="new-token"),
    path("account/tokens/<int:pk>/revoke/", own_views.revoke, name="revoke-token"),
    path("people/", views.everyone, name="people"),
    path("people/invite/", views.invite, name="invite"),
    path("people/<int:pk>/", views.person, name="person"),
    path("people/<int:pk>/edit/", views.edit, name="edit"),
    path("people/<int:pk>/link/", views.link, name="link"),
    path("people/<int:pk>/second-factor/", views.second_factor, name="second-factor"),
]
