"""The process of a Prefect server on loopback: `python embedded.py PORT`."""

import gc
import sys

if __name__ == "__main__":
    # A start makes millions of objects that stay, and looking for garbage among them is slow.
    gc.disable()
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import Settings

    # Only a cache of applications asks for this, at length, and here there is one application.
    Settings.hash_key = lambda self: "embedded"  # type: ignore[method-assign]
    gc.freeze()
    application = create_app()
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    uvicorn.run(application, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
