from surveillance.intake.models import Procedure, Video

DEEPEST_SQLITE_EXPRESSION = 1000


def test_a_long_list_of_recordings_is_exported_and_listed_whole(registry, api_as):
    videos = Video.objects.bulk_create(Video(room=registry.room) for _ in range(DEEPEST_SQLITE_EXPRESSION + 1))
    Procedure.objects.bulk_create(Procedure(video=video, room=registry.room, exclusion="pending") for video in videos)
    api = api_as("auditor")
    assert len(api.get("/api/v1/procedures/", {"page_size": 1000}).json()["results"]) == 1000
    table = api.get("/api/v1/procedures/export/csv/").getvalue()
    assert len(table.splitlines()) == 1 + len(videos)
