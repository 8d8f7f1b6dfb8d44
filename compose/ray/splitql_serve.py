"""A Ray Serve application whose replicas each host one `splitql-proxy worker`.

    serve run splitql_serve:build config=/etc/splitql/splitql.toml max_replicas=20

Ray places, scales and replaces the replicas. A replica only passes bytes: the worker checks the
token, which it takes from SPLITQL_WORKER_TOKEN in the node's environment.
"""

import asyncio
import ctypes
import os
import re
import signal
import sys
from collections.abc import AsyncIterator

import aiohttp
import ray
from pydantic import BaseModel, ConfigDict
from ray import serve
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse

LISTENING = re.compile(rb"listening.*?(127\.0\.0\.1:\d+)")
PR_SET_PDEATHSIG = 1
HINTS_PER_REPLICA = 256
HEALTH_TIMEOUT_S = 10


class Settings(BaseModel):
    """The application's arguments."""

    model_config = ConfigDict(extra="forbid")

    config: str
    """The worker's configuration file, on every node. It must not set a TLS certificate."""
    program: str = "splitql-proxy"
    cpus: int = 2
    """Cores for each replica."""
    min_replicas: int = 1
    max_replicas: int = 8


def die_with_parent() -> None:
    """Keep a replica that is killed from leaving its worker behind."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Worker:
    """One replica."""

    async def __init__(self, settings: Settings) -> None:  # type: ignore[misc]  # Serve awaits it.
        name = f"{ray.get_runtime_context().get_node_id()[:8]}:{os.getpid()}"
        self.process = await asyncio.create_subprocess_exec(
            settings.program,
            "worker",
            "--listen=127.0.0.1:0",
            f"--config={settings.config}",
            f"--name={name}",
            env={**os.environ, "GOMAXPROCS": str(settings.cpus)},
            stderr=asyncio.subprocess.PIPE,
            preexec_fn=die_with_parent,
        )
        address: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.logging = asyncio.create_task(self.relay_log(address))
        self.session = aiohttp.ClientSession(f"http://{await address}", timeout=aiohttp.ClientTimeout(total=None))

    async def relay_log(self, address: asyncio.Future[str]) -> None:
        """Copy the worker's log to the replica's, and find its address there."""
        assert self.process.stderr is not None
        line = b""
        while chunk := await self.process.stderr.read(1 << 16):
            sys.stderr.write(chunk.decode(errors="replace"))
            if not address.done():
                line += chunk
                if line.endswith(b"\n") and (found := LISTENING.search(line)):
                    address.set_result(found[1].decode())
        if not address.done():
            address.set_exception(RuntimeError(f"the worker did not start: {line.decode(errors='replace')}"))

    async def check_health(self) -> None:
        """Have Serve replace a replica whose worker has ended, or has stopped answering."""
        if self.process.returncode is not None:
            raise RuntimeError(f"the worker ended with status {self.process.returncode}")
        async with self.session.get("/health", timeout=aiohttp.ClientTimeout(total=HEALTH_TIMEOUT_S)) as reply:
            reply.raise_for_status()

    @serve.multiplexed(max_num_models_per_replica=HINTS_PER_REPLICA)
    async def claim(self, hint: str) -> str:
        """Have Serve prefer this replica, whose caches will hold the files, for the same hint."""
        return hint

    async def __call__(self, request: Request) -> Response:
        """Forward a request. When the proxy hangs up, Serve cancels this, which stops the fragment."""
        try:
            reply = await self.session.request(
                request.method,
                "/" + request.url.path.rpartition("/")[2],
                data=request.stream(),
                headers={"Authorization": request.headers.get("Authorization", "")},
            )
        except aiohttp.ClientError as error:
            return PlainTextResponse(f"the worker is gone: {error}", status_code=502)
        if reply.ok and (hint := serve.get_multiplexed_model_id()):
            await self.claim(hint)
        return StreamingResponse(body_of(reply), status_code=reply.status, media_type=reply.content_type)


async def body_of(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """Stream a response, and close it however that ends."""
    async with reply:
        async for chunk in reply.content.iter_any():
            yield chunk


def build(arguments: dict[str, object]) -> serve.Application:
    """Return the application, for `serve run` and Serve configuration files."""
    settings = Settings.model_validate(arguments)
    deployment = serve.deployment(
        name="splitql-worker",
        ray_actor_options={"num_cpus": settings.cpus},
        # A fragment uses all of a replica's cores. The second one fetches meanwhile.
        max_ongoing_requests=2,
        # Beyond this Serve answers 503, and the proxy backs off.
        max_queued_requests=1024,
        health_check_period_s=2,
        autoscaling_config={
            "min_replicas": settings.min_replicas,
            "max_replicas": settings.max_replicas,
            "target_ongoing_requests": 1,
            "upscale_delay_s": 2,
            "downscale_delay_s": 600,
        },
    )(Worker)
    return deployment.bind(settings)
