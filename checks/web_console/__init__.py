"""The console in Chromium, used as people would use it."""
