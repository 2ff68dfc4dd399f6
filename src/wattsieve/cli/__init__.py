"""One thin module a command: parse, call, print. Heavy imports stay inside the commands, so --help is quick."""
