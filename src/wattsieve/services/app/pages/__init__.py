"""One router a page. Each module has `router`, and is listed in `server.PAGES`."""
