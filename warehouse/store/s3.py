"""The store in a bucket of any S3-compatible service."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Callable, Iterator
from typing import Any

import boto3
from botocore import exceptions as boto
from botocore.config import Config

from warehouse.errors import Unreachable, WarehouseError
from warehouse.store.access import Access
from warehouse.store.keys import checked, folder

_CONFIG = Config(
    connect_timeout=5,
    read_timeout=20,
    # A long outage is waited out by the recorder, which can be cancelled while it waits.
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=32,
    # Many compatible services refuse the checksums that boto3 adds by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_REMEDIES = {
    "NoSuchBucket": "Create the bucket, or correct its name in THEORYMILL_STORE",
    "InvalidAccessKeyId": _KEYS,
    "SignatureDoesNotMatch": _KEYS,
    "ExpiredToken": "Renew the AWS credentials",
    "AccessDenied": "Use credentials that may list the bucket, and get and put its objects",
    "NotImplemented": "Use a service that supports conditional writes (If-None-Match, If-Match)",
    "XMinioStorageFull": "Free some space on the server",
}
#: A guarded put may lose to the same run's other puts, or to its own request that timed out.
_TRIES = 20
_PASSING = (408, 409, 429, 500, 502, 503, 504)
_DROPPED = (boto.ConnectionError, boto.HTTPClientError, boto.IncompleteReadError)


def _code(error: boto.ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def _still(etag: str | None) -> dict[str, str]:
    """The condition that an object is still this version, or still absent."""
    return {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}


class S3Store:
    def __init__(self, location: str, access: Access | None = None) -> None:
        access = access or Access()
        self.location = location.rstrip("/")
        self._bucket, _, prefix = location.removeprefix("s3://").partition("/")
        self._prefix = folder(prefix.strip("/"))
        self._etags: dict[str, tuple[str, int]] = {}
        try:
            self._client = boto3.Session().client(
                "s3",
                endpoint_url=access.endpoint_url,
                region_name=access.region,
                aws_access_key_id=access.key_id,
                aws_secret_access_key=access.secret,
                config=_CONFIG,
            )
        except (boto.BotoCoreError, ValueError) as error:
            raise WarehouseError(self._problem(error, "Check the AWS_* variables")) from error

    def _problem(self, cause: object, remedy: str) -> str:
        cause = " ".join(str(cause).split()).rstrip(".")
        return f"Cannot use the store {self.location}: {cause}. {remedy}."

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        away = "Check AWS_ENDPOINT_URL and that the service is up, then run the command again"
        try:
            yield
        except boto.ClientError as error:
            cause = f"{error.response.get('Error', {}).get('Message', '')} ({_code(error)})"
            if error.response["ResponseMetadata"]["HTTPStatusCode"] in _PASSING:
                raise Unreachable(self._problem(cause, away)) from error
            remedy = _REMEDIES.get(_code(error), "Check THEORYMILL_STORE and the AWS_* variables")
            raise WarehouseError(self._problem(cause, remedy)) from error
        except _DROPPED as error:
            raise Unreachable(self._problem(error, away)) from error
        except boto.ParamValidationError as error:
            cause = f"{self._bucket!r} is no bucket name"
            raise WarehouseError(self._problem(cause, "Write s3://bucket/prefix")) from error
        except boto.BotoCoreError as error:
            raise WarehouseError(self._problem(error, _KEYS)) from error

    def _object(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + checked(key)}

    def _put_if(self, key: str, data: bytes, **condition: Any) -> str | None:
        """The new ETag, or `None` if the condition does not hold."""
        try:
            return self._client.put_object(**self._object(key), Body=data, **condition)["ETag"]
        except boto.ClientError as error:
            if _code(error) != "PreconditionFailed":
                raise
            return None

    def _etag(self, key: str) -> str | None:
        try:
            return self._client.head_object(**self._object(key))["ETag"]
        except boto.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] != 404:
                raise
            return None

    def _refuses_if_match(self) -> WarehouseError:
        cause = "it refuses a write whose If-Match holds"
        return WarehouseError(self._problem(cause, _REMEDIES["NotImplemented"]))

    def put(self, key: str, data: bytes, guard: Callable[[], None] | None = None) -> None:
        with self._explained():
            if guard is None:
                self._client.put_object(**self._object(key), Body=data)
                return
            # It replaces only the version that was there before the guard agreed.
            for _ in range(_TRIES):
                etag = self._etag(key)
                guard()
                if self._put_if(key, data, **_still(etag)):
                    return
            raise self._refuses_if_match()

    def create(self, key: str, data: bytes, token: str | None = None) -> bool:
        # A request whose answer was lost is refused when it is repeated. The token tells our
        # own earlier write from a rival's, even from one with the same content.
        token = token or secrets.token_hex(16)
        with self._explained():
            if self._put_if(key, data, IfNoneMatch="*", Metadata={"token": token}):
                return True
            found = self._client.head_object(**self._object(key))["Metadata"]
            return token in found.values()

    def grow(self, key: str, data: bytes) -> None:
        # Conditional, so that a request that timed out cannot land later and undo a newer one.
        etag, size = self._etags.get(key, ("", -1))
        with self._explained():
            while size < len(data):
                if written := self._put_if(key, data, **_still(etag)):
                    etag, size = written, len(data)
                    continue
                found = self._client.head_object(**self._object(key))
                if found["ETag"] == etag:
                    raise self._refuses_if_match()
                etag, size = found["ETag"], found["ContentLength"]
        self._etags[key] = etag, size

    def get(self, key: str) -> bytes | None:
        with self._explained():
            try:
                return self._client.get_object(**self._object(key))["Body"].read()
            except self._client.exceptions.NoSuchKey:
                return None

    def keys(self, prefix: str) -> list[str]:
        return list(self.sizes(prefix))

    def sizes(self, prefix: str) -> dict[str, int]:
        with self._explained():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + folder(prefix)
            )
            found = [item for page in pages for item in page.get("Contents", [])]
        # A key that ends in a slash is a folder made in a web console.
        return dict(
            sorted(
                (item["Key"].removeprefix(self._prefix), item["Size"])
                for item in found
                if not item["Key"].endswith("/")
            )
        )
