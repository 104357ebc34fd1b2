"""A search service that runs as a child of this process."""

import os
import secrets
import subprocess
import sys
from collections.abc import Mapping
from typing import Self

import click

from confluence_search.runtime.wire import DRAIN_SECONDS
from gateway.settings import local_address

# The exit code with which the service says that it has already named a bad setting.
_EXPLAINED = 2


def service_command(mode: str, *, demo: bool) -> list[str]:
    # -P: a folder named search_service in the working directory must not be imported.
    return [sys.executable, "-P", "-m", "search_service", mode, *(["--demo"] if demo else [])]


def private_settings() -> dict[str, str]:
    """Settings for a child that only its parent can call, and that clashes with no other."""
    return {
        "GRPC_HOST": "127.0.0.1",
        "GRPC_PORT": "0",
        "GRPC_AUTH_TOKEN": secrets.token_hex(32),
        "METRICS_PORT": "",
        "GRPC_TLS": "",
        "GRPC_TLS_CA_FILE": "",
        "GRPC_TLS_CERT_FILE": "",
        "GRPC_TLS_KEY_FILE": "",
    }


class LocalService:
    def __init__(self, overrides: Mapping[str, str], *, demo: bool) -> None:
        self._process = subprocess.Popen(
            service_command("--supervised", demo=demo),
            env={**os.environ, **overrides},
            # The child ends when this pipe closes, so it cannot outlive a killed parent.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Ctrl-C must reach the gateway alone, which needs the service while it drains.
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._process as process:
            process.terminate()
            try:
                process.wait(DRAIN_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()

    def wait_for_address(self) -> str:
        assert self._process.stdout
        host, _, port = self._process.stdout.readline().strip().rpartition(":")
        if not host:
            raise self.exit_error()
        return local_address(host, int(port))

    def has_exited(self) -> bool:
        return self._process.poll() is not None

    def exit_error(self) -> Exception:
        code = self._process.wait()
        if code == _EXPLAINED:
            return click.exceptions.Exit(code)
        return click.ClickException(f"The search service ended with exit code {code}.")
