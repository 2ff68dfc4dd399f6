"""Labels where there are no submeters: marked intervals, on/off sensors and discovered loads."""
