"""The process of a Prefect server on loopback: `python embedded.py PORT`."""

import gc
import sys

#: FastAPI builds a router when a request first passes it, so those that a run asks go first.
_USED = ("/admin", "/csrf-token", "/flows", "/flow_runs", "/events", "/logs", "/artifacts")

if __name__ == "__main__":
    # A start makes millions of objects that stay, and looking for garbage among them is slow.
    gc.disable()
    import uvicorn
    from prefect.server.api import server
    from prefect.settings import Settings

    # Only a cache of applications asks for this, at length, and here there is one application.
    Settings.hash_key = lambda self: "embedded"  # type: ignore[method-assign]
    places = {prefix: place for place, prefix in enumerate(_USED)}
    routers = sorted(server.API_ROUTERS, key=lambda it: places.get(it.prefix, len(places)))
    server.API_ROUTERS = tuple(routers)  # type: ignore[assignment]
    gc.freeze()
    application = server.create_app()
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    uvicorn.run(application, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
