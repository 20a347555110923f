"""`swamp serve`."""

from typing import Annotated

from typer import Option

from swamp_shell.cli.groups import root
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import command


@command(
    root,
    "serve",
    remote=False,
    examples=("swamp serve", "swamp serve --host 0.0.0.0 --cert-file cert.pem --key-file key.pem"),
)
def serve(
    invocation: Invocation,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Off loopback, TLS is required.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 9090,
    cert_file: Annotated[str | None, Option(metavar="FILE", help="The TLS certificate.")] = None,
    key_file: Annotated[str | None, Option(metavar="FILE", help="Its private key.")] = None,
) -> None:
    """Serve this repository to `--server` clients, to swamp's own, and as a dashboard."""
    from swamp_shell.serve.server import Listening, serve
    from swamp_shell.serve.settings import server_settings

    def announce(listening: Listening) -> None:
        if invocation.is_json:
            invocation.out.json(listening, indent=-1)
            return
        invocation.out.say(f"Listening on {listening.url}")
        invocation.out.say(f"The dashboard is at {listening.dashboard}")
        if listening.token_file:
            invocation.out.say(f"The token is in {listening.token_file}")

    layout = invocation.layout()
    settings = invocation.accept(server_settings(host, port, cert_file, key_file))
    invocation.accept(serve(layout, settings, announce))
