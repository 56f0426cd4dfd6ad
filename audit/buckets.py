"""Paths in S3-compatible storage, with as much of `pathlib.Path` as we use. Needs no Django."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, Self

SCHEME = "s3://"
ERRORS = {403: errno.EACCES, 404: errno.ENOENT, 412: errno.EEXIST}
READ_AHEAD_BYTES = 1 << 21


@dataclass(frozen=True)
class S3Server:
    """All four are always given, since boto3 would otherwise look for them on the network."""

    url: str
    region: str
    access_key: str
    secret_key: str = field(repr=False)


def client_config() -> Any:
    from botocore.config import Config

    return Config(
        connect_timeout=5,
        retries={"mode": "standard"},
        s3={"addressing_style": "path"},
        # Not every compatible server takes the checksums that boto3 adds by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )


@cache
def _client(server: S3Server, process_id: int) -> Any:
    """One for each process: a forked worker must not talk over its parent's connections."""
    import boto3

    session = boto3.Session(server.access_key, server.secret_key, region_name=server.region)
    return session.client("s3", endpoint_url=server.url, config=client_config())


@contextmanager
def as_os_errors() -> Iterator[None]:
    """A bucket fails as a disk does. boto3's own messages quote the key, which can name a patient."""
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except ClientError as error:
        number = ERRORS.get(error.response["ResponseMetadata"]["HTTPStatusCode"], errno.EIO)
        raise OSError(number, f"The S3 server answered {error.response['Error']['Code']}") from None
    except (Boto3Error, BotoCoreError) as error:
        raise OSError(errno.EIO, f"The S3 server could not be used ({type(error).__name__})") from None


@dataclass(frozen=True)
class S3Path:
    server: S3Server = field(compare=False)
    bucket: str
    key: str

    @classmethod
    def at(cls, server: S3Server, address: str) -> Self:
        bucket, _, key = address.removeprefix(SCHEME).strip("/").partition("/")
        return cls(server, bucket, key)

    def __str__(self) -> str:
        return f"{SCHEME}{self.bucket}/{self.key}".rstrip("/")

    def __truediv__(self, name: str) -> Self:
        return replace(self, key=self._prefix + name)

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def client(self) -> Any:
        return _client(self.server, os.getpid())

    @property
    def _prefix(self) -> str:
        return self.key and self.key + "/"

    def size(self) -> int:
        with as_os_errors():
            return int(self.client.head_object(Bucket=self.bucket, Key=self.key)["ContentLength"])

    def exists(self) -> bool:
        with suppress(FileNotFoundError):
            return self.size() >= 0
        return False

    is_file = exists

    def read_bytes(self, **request: str) -> bytes:
        with as_os_errors():
            return bytes(self.client.get_object(Bucket=self.bucket, Key=self.key, **request)["Body"].read())

    def write_bytes(self, content: bytes, **request: str) -> None:
        """It appears whole or not at all."""
        with as_os_errors():
            self.client.put_object(Bucket=self.bucket, Key=self.key, Body=content, **request)

    def open(self, mode: str = "rb") -> io.BufferedReader:
        """For reading. Fetches only the parts that are read."""
        return io.BufferedReader(_Ranges(self), READ_AHEAD_BYTES)

    def download(self, to: Path) -> None:
        with as_os_errors():
            self.client.download_file(self.bucket, self.key, str(to))

    def upload(self, file: IO[bytes]) -> None:
        with as_os_errors():
            self.client.upload_fileobj(SimpleNamespace(read=file.read), self.bucket, self.key)  # Read once, in order.

    def objects(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Everything beneath, at any depth: its name from here, and what the listing says of it."""
        with as_os_errors():
            for page in self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self._prefix):
                for listed in page.get("Contents", ()):
                    if not listed["Key"].endswith("/"):
                        yield listed["Key"].removeprefix(self._prefix), listed

    def glob(self, pattern: str) -> list["Place"]:
        return [self / name for name, _ in self.objects() if "/" not in name and fnmatchcase(name, pattern)]


Place = Path | S3Path


class _Ranges(io.RawIOBase):
    def __init__(self, path: S3Path) -> None:
        self._path, self._size, self._at = path, path.size(), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self._size}[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        end = min(self._at + len(buffer), self._size)
        content = self._path.read_bytes(Range=f"bytes={self._at}-{end - 1}") if end > self._at else b""
        buffer[: len(content)] = content
        self._at += len(content)
        return len(content)
