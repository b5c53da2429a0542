"""What surrounds the pages: the main window, the tray icon, notifications and first run."""
