"""What can stand between Cairn and a service, on loopback."""

import asyncio
import ssl
import subprocess
from contextlib import asynccontextmanager


def self_signed(folder):
    """Writes `cert.pem` and `key.pem` for 127.0.0.1."""
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@asynccontextmanager
async def untrusted_server(folder):
    """Gives the address of a server whose certificate no client accepts."""
    self_signed(folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    hang_up = asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0, ssl=context)
    async with await hang_up as server:
        yield f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
