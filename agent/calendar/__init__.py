"""The person's time: calendars, invitations, and what they have agreed to by mail."""
