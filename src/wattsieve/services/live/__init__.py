"""One home, split as its readings arrive over MQTT."""
