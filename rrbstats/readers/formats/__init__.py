"""One module a format, with `recognises(file)` and `read(file)`."""
