"""Folders that need no manifest. A reader gives no records for a folder that is not its own."""
