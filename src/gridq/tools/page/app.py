"""The web application: the page's files, its API, and the guards round both."""

import mimetypes
from collections.abc import Sequence
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from gridq.display.progress import say
from gridq.display.render import SHADES
from gridq.errors import InputError
from gridq.minesweeper.rules import NAMED_BOARDS
from gridq.sudoku.grid import SYMBOLS
from gridq.sudoku.puzzles.grading import LEVELS
from gridq.tools.page import minesweeper, sudoku
from gridq.tools.page.minesweeper_turns import MOST_SIDE
from gridq.tools.page.roster import Roster
from gridq.tools.page.sudoku_finishing import FILLER

LOOPBACK = "127.0.0.1"
MOST_BYTES = 200_000  # in a request
POLICY = "default-src 'self'; frame-ancestors 'none'"

Refusal = tuple[dict[str, str], int]


def create_app(device: str | None = None, networks: Sequence[str | type] = ()) -> Flask:
    """`networks` are the user's own classes. The runs that need one of them are listed too."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app = Flask(__name__)
    # Checking Host keeps out a site that points its own name at this machine.
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=MOST_BYTES)
    roster = Roster(device, networks)
    for network in roster.unused_networks():
        say(f"No run under checkpoints/ fits your network {network.__name__} yet.")
    app.register_blueprint(minesweeper.api(roster), url_prefix="/api/minesweeper")
    app.register_blueprint(sudoku.api(roster), url_prefix="/api/sudoku")

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/setup")
    def setup() -> dict[str, Any]:
        return {
            "agents": [entry._asdict() for entry in roster.refresh()],
            "boards": list(NAMED_BOARDS.items()),
            "most_side": MOST_SIDE,
            "levels": LEVELS,
            "shades": SHADES,
            "grids": sudoku.grids(),
            "filler": FILLER,
            "symbols": SYMBOLS,
        }

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "requests from other sites are refused")

    @app.after_request
    def confine_the_page(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> Refusal:
        return {"error": str(error)}, 400

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Refusal:
        too_long = f"that is too long: the page takes {MOST_BYTES:,} bytes at most"
        return {
            "error": too_long if error.code == 413 else str(error.description)
        }, error.code or 500

    return app
