"""Reads calendars and invitations. Nothing here writes to a calendar: its server might mail the guests."""
