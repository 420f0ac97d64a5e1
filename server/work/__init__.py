"""Where and when a call's work runs, so that no session waits for another's."""
