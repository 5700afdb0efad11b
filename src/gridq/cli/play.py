"""`gridq play`."""

import logging
import os
import signal
import socket
import sys
import webbrowser
from argparse import Namespace
from threading import Thread

from werkzeug.serving import make_server

from gridq.display.progress import say
from gridq.errors import InputError
from gridq.tools.page.app import LOOPBACK, create_app


def run(arguments: Namespace) -> None:
    try:  # bound here, as the server would answer a busy port by ending the process
        listener = socket.create_server((LOOPBACK, arguments.port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {arguments.port}: {os.strerror(error.errno or 0).lower()}. "
            "Choose another with --port N, or any free one with --port 0"
        ) from error
    with listener:
        app = create_app(arguments.device, arguments.network or ())
        port = listener.getsockname()[1]
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # no line for each request
    # A network gives up Python's lock at every operation. Beside a slow count of layouts it would
    # wait 5 ms, the default, to get it back each time.
    sys.setswitchinterval(1e-4)
    # There is nothing to save, and an orderly exit would abort on a thread that is inside torch.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    address = f"http://{LOOPBACK}:{port}/"
    print(address, flush=True)
    say("Play at that address. Ctrl-C stops the server.")
    if not arguments.no_browser:  # a browser that runs in the terminal would block
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    server.serve_forever()
