"""Django's storage in a bucket, failing with OSError as its storage on a disk does."""

from typing import Any

from storages.backends.s3 import S3Storage

from audit.buckets import S3Path, as_os_errors, client_config


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, folder: S3Path) -> None:
        super().__init__(
            endpoint_url=folder.server.url,
            region_name=folder.server.region,
            access_key=folder.server.access_key,
            secret_key=folder.server.secret_key,
            security_token=None,
            session_profile=None,
            bucket_name=folder.bucket,
            location=folder.key,
            client_config=client_config(),
            file_overwrite=False,
            max_memory_size=1 << 23,
        )

    @as_os_errors()
    def _open(self, name: str, mode: str = "rb") -> Any:
        file = super()._open(name, mode)
        file.seek(0)  # Downloads it now, while errors are still translated.
        return file

    _save = as_os_errors()(S3Storage._save)
    delete = as_os_errors()(S3Storage.delete)
    exists = as_os_errors()(S3Storage.exists)
    listdir = as_os_errors()(S3Storage.listdir)
    size = as_os_errors()(S3Storage.size)
